"""`tfwire show`."""

import re
import shutil

import numpy as np

import tfwire
from tests.support import bundles
from tests.support.command import document, error, output, run
from tests.support.small_models import EXAMPLE, B, W, frozen_graph, meta_graph


def test_a_saved_model_by_its_folder_or_its_file():
    summary = document("show", EXAMPLE)
    assert summary == document("show", EXAMPLE / "saved_model.pb")
    assert summary["kind"] == "SavedModel"
    assert summary["parameters"] == {
        "source": "checkpoint",
        "count": 67,
        "bytes": 268,
        "tensors": 4,
    }
    [graph] = summary["graphs"]
    assert (graph["tags"], graph["tensorflow_version"]) == (["serve"], "2.22.0")
    assert list(graph["signatures"]) == ["serving_default"]
    assert graph["signatures"]["serving_default"]["inputs"] == {
        "features": {"dtype": "float32", "shape": [-1, 4], "tensor": "serving_default_features:0"}
    }
    assert graph["ops"]["MatMul"] == 2  # both lie in a library function


def test_the_tables_for_a_person():
    brief, full = output("show", EXAMPLE), output("show", EXAMPLE, "--all")
    assert re.search(r"Parameters +67 \(268 B\) in 4 tensors", brief)
    assert re.search(r"output +probabilities +float32 +\[\?, 3\]", brief)
    assert "--all lists them" in brief and "Softmax" not in brief
    assert "--all lists them" not in full and "Softmax" in full


def test_a_bare_graph_has_inputs_and_likely_outputs(tmp_path):
    tfwire.save(frozen_graph(), tmp_path / "g.pb")
    summary = document("show", tmp_path / "g.pb")
    assert summary["parameters"] == {"source": "constants", "count": 8, "bytes": 32, "tensors": 2}
    [graph] = summary["graphs"]
    assert graph["inputs"] == {"x": {"dtype": "float32", "shape": [-1, 3], "optional": False}}
    assert graph["outputs"] == ["y"]
    assert "Likely outputs\n  name\n  y\n" in output("show", tmp_path / "g.pb")


def test_variables_are_counted_from_the_checkpoint_or_else_the_graph(tmp_path):
    meta = meta_graph()
    node = meta.graph_def.node.add(name="v", op="VariableV2")
    node.attr["dtype"].type = 2
    node.attr["shape"].shape.dim.add(size=5)
    tfwire.save(meta, path := tmp_path / "model.meta")
    assert list(document("show", path)["parameters"].values()) == ["declarations", 5, 40, 1]
    bundles.write(tmp_path / "model", {"w": W})
    assert list(document("show", path)["parameters"].values()) == ["checkpoint", 6, 24, 1]


def test_meta_graphs_that_share_their_constants_count_them_once(tmp_path):
    graphs = [meta_graph("serve"), meta_graph("serve", "gpu")]
    tfwire.save(tfwire.SavedModel(saved_model_schema_version=1, meta_graphs=graphs), tmp_path)
    assert document("show", tmp_path)["parameters"]["count"] == 8
    assert re.search(r"Meta graph 2 of 2\nTags +serve, gpu", output("show", tmp_path))


def test_a_checkpoint_and_its_state_file(tmp_path):
    prefix = bundles.write(tmp_path / "c", {"w": W, "b": B, "step": np.int64(3)}, 2)
    (tmp_path / "checkpoint").write_text('model_checkpoint_path: "c"')
    for path in (tmp_path, prefix, f"{prefix}.index", f"{prefix}.data-00001-of-00002"):
        summary = document("show", path)
        assert (summary["kind"], summary["shards"]) == ("Checkpoint", 2)
        assert summary["dtypes"] == {"float32": 2, "int64": 1}
    assert "2 float32, 1 int64" in output("show", prefix)
    assert re.search(r"CheckpointState\nLatest +c\n", output("show", tmp_path / "checkpoint"))


def test_an_op_list(tmp_path):
    (tmp_path / "ops").write_text('op { name: "A" } op { name: "B" deprecation { version: 3 } }')
    assert document("show", tmp_path / "ops") == {"kind": "OpList", "ops": 2, "deprecated": 1}
    assert re.search(r"Ops +2\n", output("show", tmp_path / "ops"))


def test_damaged_variables_do_not_hide_the_signatures(tmp_path):
    folder = shutil.copytree(EXAMPLE, tmp_path / "model")
    (folder / "variables/variables.index").write_text("version https://git-lfs.github.com/spec/v1")
    status, out, err = run("show", folder)
    assert status == 0 and "serving_default" in out and "warning" in err and "Git LFS" in err
    assert "Git LFS" in error("weights", folder)


def test_a_wrong_file(tmp_path):
    (tmp_path / "m.pb").write_text("<html></html>")
    assert "HTML" in error("show", tmp_path / "m.pb")
    assert "name one of its files: m.pb" in error("show", tmp_path)
