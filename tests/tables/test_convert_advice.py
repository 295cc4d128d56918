"""What `convert` says to a name or an input that it cannot take."""

import subprocess
import sys

import pytest

import tfwire
from tfwire.protobuf.type_pb2 import EnumValue


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "ods", "avro", "orc"])
def test_a_message_is_not_written_under_the_name_of_another_table(tmp_path, suffix):
    source, target = tmp_path / "one.pb", tmp_path / f"out.{suffix}"
    tfwire.save(EnumValue(name="RED"), source)
    with pytest.raises(ValueError, match=r"must end in \.parquet"):
        tfwire.convert(source, target, EnumValue)
    with pytest.raises(ValueError, match="that of a table"):
        tfwire.save(EnumValue(name="RED"), target)
    assert not target.exists()


def test_a_folder_of_messages_asks_for_their_type(tmp_path):
    tfwire.save(EnumValue(name="RED"), tmp_path / "one.pb")
    with pytest.raises(tfwire.Error, match="folder of other messages, pass their class"):
        tfwire.convert(tmp_path, tmp_path / "out.jsonl")


def test_an_onnx_model_asks_for_its_schema(tmp_path):
    # ir_version: 8, graph { node { op_type: "Relu" } }
    (tmp_path / "model.onnx").write_bytes(b"\x08\x08\x3a\x08\x0a\x06\x22\x04Relu")
    command = [sys.executable, "-m", "tfwire", "convert", tmp_path / "model.onnx", "-"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert "pass --proto onnx.proto --type onnx.ModelProto" in done.stderr


@pytest.mark.parametrize("name", ["one.csv", "one.csv.gz"])
def test_a_table_that_is_opened_as_a_message_names_convert(tmp_path, name):
    tfwire.save(EnumValue(name="RED"), tmp_path / "one.pb")
    tfwire.convert(tmp_path / "one.pb", tmp_path / name, EnumValue)
    with pytest.raises(tfwire.Error, match="CSV table into messages with `tfwire convert"):
        tfwire.load(tmp_path / name, EnumValue)
