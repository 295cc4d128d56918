"""`check` and `diff` of the files beside a SavedModel's graph."""

import contextlib
import gzip
import re
import shutil

import pytest

import tfwire
from tests.support import bundles
from tests.support.command import error, output, run
from tests.support.graphs import STRING, graph, node, placeholder
from tests.support.small_models import EXAMPLE
from tfwire import ops
from tfwire.tensorflow_serving.apis.prediction_log_pb2 import PredictionLog

DATA = "variables/variables.data-00000-of-00001"
INDEX = "variables/variables.index"
KERNEL, BIAS = (f"layers/0/{name}/.ATTRIBUTES/VARIABLE_VALUE" for name in ("kernel", "bias"))
POINTER = b"version https://git-lfs.github.com/spec/v1\n"


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(EXAMPLE, tmp_path / "model")


def flip(path):
    data = path.read_bytes()
    path.write_bytes(bytes([data[0] ^ 1]) + data[1:])


@pytest.mark.parametrize(
    ("name", "damage", "words"),
    [
        (DATA, flip, "checksum mismatch .*1 of 5 tensors"),
        (DATA, lambda path: path.unlink(), "is missing .5 of 5 tensors"),
        (DATA, lambda path: path.write_bytes(POINTER), "Git LFS pointer"),
        (INDEX, flip, "fails its checksum"),
    ],
)
def test_damaged_variables_are_a_finding_and_never_the_same(folder, name, damage, words):
    assert ops.check(folder) == ops.diff(EXAMPLE, folder) == []
    damage(folder / name)
    [finding] = ops.check(folder)
    assert finding.kind == "bad-variables"
    assert re.search(words, finding.message)
    assert str(folder / name) in error("diff", EXAMPLE, folder)


def test_variables_of_another_model(folder):
    kept = {key: array for key, array in tfwire.checkpoint.read(folder).items() if array.ndim}
    del kept[BIAS]
    bundles.write(folder / "variables/variables", kept | {KERNEL: kept[KERNEL].astype("float64")})
    lacking, retyped = ops.check(folder)
    assert (lacking.kind, retyped.kind, lacking.tags) == ("bad-variables",) * 2 + (("serve",),)
    assert "lacks 2 of the 5 tensors" in lacking.message and BIAS in lacking.message
    assert f"{KERNEL!r} is float64 but is restored as float32" in retyped.message


@pytest.mark.tensorflow
@pytest.mark.parametrize(
    ("stored", "refusal"),
    [
        ({"v": 1.0}, None),
        ({"v": 1.0, "spare": 2.0}, None),
        ({"w": 1.0}, "Key v not found"),
        ({"v": 1}, "does not equal original dtype"),
    ],
)
def test_tensorflow_restores_exactly_the_checkpoints_with_no_finding(tmp_path, stored, refusal):
    import tensorflow.compat.v1 as tf

    prefix = str(tmp_path / "model")
    tf.raw_ops.SaveV2(
        prefix=prefix,
        tensor_names=list(stored),
        shape_and_slices=[""] * len(stored),
        tensors=list(stored.values()),
    )
    with tf.Graph().as_default(), tf.Session() as session:
        tf.get_variable("v", initializer=0.0)
        # A warm start reads another checkpoint, and is no part of restoring.
        tf.raw_ops.RestoreV2(prefix="", tensor_names=["w"], shape_and_slices=[""], dtypes=["int8"])
        saver = tf.train.Saver()
        saver.export_meta_graph(f"{prefix}.meta")
        with pytest.raises(Exception, match=refusal) if refusal else contextlib.nullcontext():
            saver.restore(session, prefix)
    assert [found.kind for found in ops.check(f"{prefix}.meta")] == ["bad-variables"] * bool(
        refusal
    )


def test_missing_files_are_warnings(folder):
    model = tfwire.load(folder)
    model.meta_graphs[0].asset_file_def.add(
        filename="words.txt", tensor_info={"name": "saver_filename:0"}
    )
    tfwire.save(model, folder)
    shutil.rmtree(folder / "variables")
    status, _, warnings = run("check", folder)
    assert status == 0
    assert warnings.splitlines() == [
        f"tfwire: warning: {folder}: the model uses {name}, which is missing"
        for name in (INDEX, "assets/words.txt")
    ]


def test_a_variable_of_another_shape(folder):
    model = tfwire.load(folder)
    variable = next(
        n.variable for n in model.meta_graphs[0].object_graph_def.nodes if n.variable.shape.dim
    )
    variable.shape.dim[0].size = -1
    tfwire.save(model, folder)
    assert ops.check(folder) == []
    variable.shape.dim[0].size = 99
    tfwire.save(model, folder)
    [finding] = ops.check(folder)
    assert finding.kind == "bad-variables"
    assert "but its variable has shape [99" in finding.message


def test_a_missing_asset_is_a_finding_if_the_init_op_reads_it(tmp_path):
    meta = tfwire.MetaGraphDef(
        graph_def=graph(
            placeholder("early", STRING),
            placeholder("late", STRING),
            node("read", "ReadFile", "early"),
            node("serve", "ReadFile", "late"),
            node("init", "NoOp", "^read", "^late"),
        ),
        asset_file_def=[
            {"filename": n, "tensor_info": {"name": f"{n}:0"}} for n in ("early", "late")
        ],
    )
    meta.collection_def["legacy_init_op"].node_list.value.append("init")
    tfwire.save(tfwire.SavedModel(saved_model_schema_version=1, meta_graphs=[meta]), tmp_path)
    with pytest.warns(UserWarning, match="assets/late, which is missing"):
        [finding] = ops.check(tmp_path)
    assert (finding.kind, finding.node) == ("missing-asset", "early")


REQUEST = PredictionLog(predict_log={"request": {}}).SerializeToString()


@pytest.mark.parametrize(
    ("payloads", "change", "words"),
    [
        ([REQUEST] * 1000, bytes, None),
        ([], bytes, None),
        ([REQUEST] * 1001, bytes, "has 1,001 records"),
        ([REQUEST, b"\xff"], bytes, "record 1 of .* is not a PredictionLog"),
        ([REQUEST], gzip.compress, "must be an uncompressed TFRecord file"),
        ([REQUEST], lambda data: data[:-1], "must be an uncompressed TFRecord file"),
        ([], lambda _: b'{"instances": [[1, 2, 3, 4]]}', "must be an uncompressed TFRecord file"),
    ],
)
def test_a_warm_up_file_that_serving_cannot_read(folder, payloads, change, words):
    (folder / "assets.extra").mkdir()
    path = folder / "assets.extra/tf_serving_warmup_requests"
    with tfwire.records.Writer(path) as writer:
        for payload in payloads:
            writer.write(payload)
    path.write_bytes(change(path.read_bytes()))
    status, _, warnings = run("check", folder)
    assert status == 0
    assert re.search(words, warnings) if words else not warnings


def test_a_checkpoint_has_no_graph_to_check_or_compare(folder):
    tfwire.save(tfwire.load(folder).meta_graphs[0].graph_def, folder / "graph.pb")
    assert "this is a checkpoint, which holds no graph" in error("check", folder / "variables")
    (meta := folder / "variables" / "variables.meta").touch()
    assert f"name its meta graph, {meta}" in error("check", folder / "variables")
    assert "graph.pb has none" in error("diff", folder / "graph.pb", folder / "variables")


@pytest.mark.parametrize("command", ["check", "diff"])
def test_text_of_a_newer_schema(tmp_path, command):
    path = tmp_path / "newer.pbtxt"
    path.write_text('node { name: "x" op: "NoOp" future_hint: 1 }')
    arguments = [command, path, *[path] * (command == "diff")]
    assert "pass --allow-unknown-field" in error(*arguments)
    assert "no " in output(*arguments, "--allow-unknown-field")
