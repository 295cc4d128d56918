"""`tfwire convert`."""

import json
import subprocess
import sys

import pytest

import tfwire
from tests.support.command import error, output
from tests.support.small_models import EXAMPLE, meta_graph
from tfwire.protobuf.descriptor_pb2 import FileDescriptorSet


def test_a_model_survives_text_and_json(tmp_path):
    source = EXAMPLE
    for name in ("m.pbtxt", "m.json", "m.pb"):
        assert output("convert", source, tmp_path / name) == ""
        source = tmp_path / name
    assert source.read_bytes() == (EXAMPLE / "saved_model.pb").read_bytes()


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("ModelFlags", 'output_arrays: "y"', {"outputArrays": ["y"]}),
        (
            "CppShapeInferenceResult",
            "shape { dim { size: 2 } }",
            {"shape": {"dim": [{"size": "2"}]}},
        ),
        (
            "ModelServerConfig",
            'model_config_list { config { name: "m" } }',
            {"modelConfigList": {"config": [{"name": "m"}]}},
        ),
        ("tensorflow.TensorShapeProto.Dim", "size: 2", {"size": "2"}),
    ],
)
def test_any_built_in_type(tmp_path, name, text, expected):
    (tmp_path / "in").write_text(text)
    output("convert", tmp_path / "in", tmp_path / "out.pb", "--type", name)
    printed = output("convert", tmp_path / "out.pb", "-", "--type", name, "--to", "json")
    assert json.loads(printed) == expected


def test_a_type_that_is_misspelt_ambiguous_or_missing(tmp_path):
    (path := tmp_path / "in").write_text('output_arrays: "y"')
    assert "try tensorflow.GraphDef" in error("convert", path, "-", "--type", "GrafDef")
    assert "ambiguous; use one of" in error("convert", path, "-", "--type", "Experimental")
    assert "--type" in error("convert", path, "-")


def test_a_type_of_ones_own(tmp_path):
    files = FileDescriptorSet()
    file = files.file.add(name="job.proto", package="acme", syntax="proto3")
    file.dependency.append("tensorflow/core/framework/tensor.proto")
    job = file.message_type.add(name="Job")
    job.field.add(name="id", number=1, type=5, label=1)
    job.field.add(name="seed", number=2, type=11, label=1, type_name=".tensorflow.TensorProto")
    tfwire.save(files, tmp_path / "set.pb")
    (tmp_path / "job").write_bytes(b"\x08\x07\x12\x02\x08\x01")
    command = ["convert", tmp_path / "job", "-", "--descriptor-set", tmp_path / "set.pb"]
    assert output(*command, "--type", "Job") == "id: 7\nseed {\n  dtype: DT_FLOAT\n}\n"
    assert "needs --type" in error(*command)
    assert "try acme.Job" in error(*command, "--type", "Other")
    file.dependency.append("absent.proto")
    tfwire.save(files, tmp_path / "set.pb")
    assert "--include_imports" in error(*command, "--type", "Job")


def test_unknown_fields_need_consent(tmp_path):
    (binary := tmp_path / "a.pb").write_bytes(bytes.fromhex("0a090a016112044e6f4f70a83807"))
    assert "--drop-unknown" in error("convert", binary, tmp_path / "a.pbtxt")
    assert not (tmp_path / "a.pbtxt").exists()
    assert '"NoOp"' in output("convert", binary, "-", "--drop-unknown")
    (text := tmp_path / "b.pbtxt").write_text('node { name: "a" future: 1 }')
    assert "--allow-unknown-field" in error("convert", text, "-")
    assert output("convert", text, "-", "--allow-unknown-field") == 'node {\n  name: "a"\n}\n'


def test_a_pipeline_spells_out_an_any_whose_module_is_not_yet_imported():
    meta = meta_graph()
    meta.meta_info_def.any_info.type_url = "type.googleapis.com/tensorflow.serving.ModelSpec"
    meta.meta_info_def.any_info.value = b"\x0a\x04demo"
    command = [sys.executable, "-m", "tfwire", "convert", "-", "-"]
    text = subprocess.check_output(command, input=meta.SerializeToString())
    assert b'name: "demo"' in text
    binary = subprocess.check_output([*command, "--to", "binary"], input=text)
    assert tfwire.MetaGraphDef.FromString(binary) == meta


def test_another_tools_suffix_is_not_passed_off_as_a_conversion(tmp_path):
    target = tmp_path / "model.tflite"
    assert "no other kind of model" in error("convert", EXAMPLE, target)
    assert not target.exists()
    output("convert", EXAMPLE, target, "--to", "binary")
    assert tfwire.load(target) == tfwire.load(EXAMPLE)


def test_advice_names_the_option(tmp_path):
    advice = error("convert", EXAMPLE, tmp_path / "out.pb", "--max-depth", 2)
    assert "pass a higher --max-depth" in advice
