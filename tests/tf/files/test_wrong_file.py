"""The wrong file gets an error that says what it really is."""

import contextlib
import gzip
import io
import pickle
import tarfile
import zipfile
import zlib

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st

import tfwire
from tests.support.google import to_google
from tests.support.small_models import EXAMPLE, frozen_graph, meta_graph, saved_model

GRAPH = frozen_graph().SerializeToString(deterministic=True)
RECORD = bytes.fromhex("0300000000000000 b099490e 616263 6e57f121")
ONNX = (
    b"\x08\x08\x12\x07pytorch\x3a\x11\x0a\x0c\x0a\x01x\x12\x01y\x22\x04Relu\x12\x01g\x42\x02\x10\r"
)


def zipped(*names):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name in names:
            archive.writestr(name, "{}")
    return file.getvalue()


def tarred():
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w:gz") as archive:
        archive.add(EXAMPLE, "model")
    return file.getvalue()


WRONG = {
    "empty": b"",
    "is empty": b"# only a comment\n",
    "Markdown fence": b'```json\n{"node": [{}]}\n```\n',
    "starts with //, a comment": b'// exported\n{"node": [{}]}',
    "LFS": b"version https://git-lfs.github.com/spec/v1\noid sha256:ab\nsize 4096\n",
    "HTML": b"\n\n<!DOCTYPE html>\n<html><body>Sign in first.</body></html>\n",
    "XML": b'<?xml version="1.0"?><Error><Code>AccessDenied</Code></Error>',
    "Parquet": b"PAR1\x15\x04\x15\x20\x15\x24L\x15\x04",
    "Feather": b"ARROW1\0\0\xff\xff\xff\xff",
    "TFLite": b"\x1c\0\0\0TFL3\x14\0 \0",
    "HDF5": b"\x89HDF\r\n\x1a\n\0\0\0\0",
    "Keras archive": zipped("metadata.json", "config.json", "model.weights.h5"),
    "PyTorch": zipped("archive/data.pkl"),
    "zip archive": zipped("saved_model.pb"),
    "tar archive": tarred(),
    "ONNX": ONNX,
    "an ONNX": ONNX[:20],
    "chunked": bytes.fromhex("83af70d10d884a3f") + bytes(56),
    "safetensors": safetensors.numpy.save({"a": np.zeros(2)}),
    "pickle": pickle.dumps({"a": 1}, 4),
    "TFRecord": RECORD,
    "a TFRecord": gzip.compress(RECORD),
    "is a TFRecord": zlib.compress(RECORD),
    "V1. checkpoint, or an index": (EXAMPLE / "variables/variables.index").read_bytes(),
    "zero bytes": bytes(500),
    "UTF-16": 'node { name: "x" }'.encode("utf-16"),
    "line 2 is not UTF-8": 'node {\n name: "caf\xe9" }'.encode("latin-1"),
    "CRLF": GRAPH.replace(b"\n", b"\r\n"),
    r"ends inside node\[1\].*truncated": GRAPH[:123],
    "gzip stream is truncated": gzip.compress(GRAPH)[:-20],
    "gzip stream is damaged": gzip.compress(GRAPH)[:-8] + bytes(8),
    "2:9.*typographic quote": "node {\n  name: \u201cx\u201d\n}".encode(),
    "TensorProto": tfwire.to_tensor([1.0, 2.0]).SerializeToString(),
    "NodeDef": tfwire.NodeDef(name="a", op="NoOp").SerializeToString(),
    "Example": tfwire.Example(
        features={"feature": {"id": {"int64_list": {"value": [1]}}}}
    ).SerializeToString(),
    "FingerprintDef": (EXAMPLE / "fingerprint.pb").read_bytes(),
    "not a (GraphDef|SavedModel)": tfwire.SignatureDef(method_name="m").SerializeToString(),
    "not a (SavedModel|GraphDef)": b"\xa8\x38\x07",
}


@pytest.mark.parametrize("cls", [None, tfwire.GraphDef])
@pytest.mark.parametrize("cause", WRONG)
def test_the_error_names_the_file_and_the_cause(tmp_path, cause, cls):
    path = tmp_path / "model.pb"
    path.write_bytes(WRONG[cause])
    with pytest.raises(tfwire.DecodeError, match=rf"model\.pb: .*{cause}") as caught:
        tfwire.load(path, cls)
    assert "\n" not in str(caught.value)


def test_other_text_is_quoted():
    with pytest.raises(tfwire.DecodeError, match="text that starts 'Entry not found'"):
        tfwire.load(io.BytesIO(b"Entry not found\n"))


def test_two_strings_are_not_taken_for_a_checkpoint_state():
    with pytest.raises(tfwire.DecodeError, match="pass its class"):
        tfwire.load(io.BytesIO(b"\x0a\x04name\x12\x05value"))


def test_a_truncated_file_keeps_the_place_of_the_fault():
    with pytest.raises(tfwire.DecodeError) as caught:
        tfwire.load(io.BytesIO(GRAPH[:123]))
    assert caught.value.path.startswith("node[1]")
    assert caught.value.offset == 123


def test_every_cut_of_a_saved_model_is_refused():
    data = saved_model().SerializeToString()
    for end in range(len(data)):
        with pytest.raises(tfwire.DecodeError):
            tfwire.load(io.BytesIO(data[:end]))


@pytest.mark.parametrize("cls", [None, tfwire.SavedModel])
def test_a_frozen_graph_renamed_to_be_a_saved_model(tmp_path, cls):
    (tmp_path / "saved_model.pb").write_bytes(GRAPH)
    with pytest.raises(tfwire.DecodeError, match="a GraphDef, not a SavedModel"):
        tfwire.load(tmp_path, cls)
    assert tfwire.load(tmp_path / "saved_model.pb") == frozen_graph()


def test_a_folder_of_versions_lists_them(tmp_path):
    for version in "12":
        (tmp_path / version).mkdir()
        (tmp_path / version / "saved_model.pb").touch()
    with pytest.raises(tfwire.Error, match="SavedModels inside it: 1, 2"):
        tfwire.load(tmp_path)


def test_a_chunked_model_is_named(tmp_path):
    (tmp_path / "saved_model.cpb").write_bytes(WRONG["chunked"])
    with pytest.raises(tfwire.DecodeError, match=r"chunked SavedModel \(\.cpb\)"):
        tfwire.load(tmp_path)


@given(st.binary(max_size=4), st.integers(0, len(GRAPH)), st.sampled_from([None, tfwire.OpList]))
def test_damage_gives_an_error_or_a_message_with_content(junk, at, cls):
    with contextlib.suppress(tfwire.DecodeError):
        assert tfwire.load(io.BytesIO(GRAPH[:at] + junk + GRAPH[at + 1 :]), cls).ListFields()


def test_a_model_that_parses_as_an_example_is_named():
    data = meta_graph().SerializeToString()
    assert type(to_google(tfwire.Example())).FromString(data).HasField("features")
    with pytest.raises(tfwire.DecodeError, match="a MetaGraphDef, not an Example"):
        tfwire.load(io.BytesIO(data), tfwire.Example)
