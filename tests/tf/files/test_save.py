"""`save` writes by suffix, and never drops data unasked."""

import gzip
import io
import os
import shutil

import pytest
from google.protobuf import json_format, text_format

import tfwire
from tests.support.google import to_google
from tests.support.small_models import EXAMPLE, frozen_graph, meta_graph, saved_model

NEWER = bytes.fromhex("0a0d0a016112044e6f4f70a23801ff")

READERS = {
    "g.pb": lambda data, into: into.MergeFromString(data),
    "g.graphdef": lambda data, into: into.MergeFromString(data),
    "g.pbtxt": text_format.Parse,
    "G.PBTXT": text_format.Parse,
    "models.config": text_format.Parse,
    "checkpoint": text_format.Parse,
    "g.json": json_format.Parse,
    "g.pbtxt.gz": lambda data, into: text_format.Parse(gzip.decompress(data), into),
}


@pytest.mark.parametrize("name", READERS)
def test_google_reads_what_the_suffix_promises(tmp_path, name):
    tfwire.save(frozen_graph(), tmp_path / name)
    found = to_google(tfwire.GraphDef())
    READERS[name]((tmp_path / name).read_bytes(), found)
    assert found == to_google(frozen_graph())
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_a_file_object_gets_binary_unless_its_name_or_the_caller_says(tmp_path):
    graph = frozen_graph()
    tfwire.save(graph, binary := io.BytesIO())
    assert binary.getvalue() == to_google(graph).SerializeToString(deterministic=True)
    tfwire.save(graph, text := io.BytesIO(), format="text")
    with open(tmp_path / "g.pbtxt", "wb") as file:
        tfwire.save(graph, file)
    expected = text_format.MessageToString(to_google(graph)).encode()
    assert text.getvalue() == (tmp_path / "g.pbtxt").read_bytes() == expected


def test_a_saved_model_goes_back_into_its_folder(tmp_path):
    folder = shutil.copytree(EXAMPLE, tmp_path / "model")
    model = tfwire.load(folder)
    model.meta_graphs[0].meta_info_def.tags.append("gpu")
    tfwire.save(model, folder)
    assert tfwire.load(folder / "saved_model.pb") == model


def test_text_is_not_hidden_behind_the_binary_file_of_a_folder(tmp_path):
    tfwire.save(saved_model(), tmp_path, format="text")
    tfwire.save(saved_model(), tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["saved_model.pbtxt"]
    tfwire.save(saved_model(), tmp_path, format="binary")
    with pytest.raises(tfwire.Error, match="would hide"):
        tfwire.save(saved_model(), tmp_path, format="text")


@pytest.mark.parametrize("name", ["g.pbtxt", "g.json"])
def test_unknown_fields_are_dropped_only_on_request(tmp_path, name):
    graph, path = tfwire.GraphDef.FromString(NEWER), tmp_path / name
    path.write_text("old")
    with pytest.raises(tfwire.EncodeError, match=r"field 900 of node\[0\].*drop_unknown"):
        tfwire.save(graph, path)
    assert path.read_text() == "old"
    tfwire.save(graph, path, drop_unknown=True)
    assert tfwire.load(path) == tfwire.GraphDef(node=[{"name": "a", "op": "NoOp"}])
    assert graph.SerializeToString() == NEWER


def test_unknown_fields_inside_an_any_are_found():
    meta = meta_graph()
    meta.collection_def["c"].any_list.value.add(
        type_url="type.googleapis.com/tensorflow.GraphDef", value=NEWER
    )
    with pytest.raises(tfwire.EncodeError, match=r"900 of collection_def\['c'\].*node\[0\]"):
        tfwire.save(meta, io.BytesIO(), format="text")


def test_an_any_of_an_unknown_type_survives_in_text_and_is_refused_in_json(tmp_path):
    meta = meta_graph()
    meta.meta_info_def.any_info.type_url = "type.googleapis.com/gone.Type"
    meta.meta_info_def.any_info.value = NEWER
    tfwire.save(meta, tmp_path / "m.pbtxt")
    assert tfwire.load(tmp_path / "m.pbtxt") == meta
    with pytest.raises(tfwire.EncodeError, match=r"gone\.Type"):
        tfwire.save(meta, tmp_path / "m.json")


def test_wrong_arguments_say_what_to_pass(tmp_path):
    with pytest.raises(TypeError, match=r"tfwire\.cast"):
        tfwire.save(to_google(frozen_graph()), tmp_path / "g.pb")
    with pytest.raises(ValueError, match="'binary', 'text' or 'json'"):
        tfwire.save(frozen_graph(), tmp_path / "g.pb", format="yaml")
    with pytest.raises(TypeError, match="the message comes first"):
        tfwire.save(tmp_path / "g.pb", frozen_graph())
    with pytest.raises(TypeError, match="opened with 'wb'"):
        tfwire.save(frozen_graph(), io.StringIO(), format="text")


def write_record(message, file):
    with tfwire.records.Writer(file) as writer:
        writer.write(message)


@pytest.mark.skipif(not hasattr(os, "set_blocking"), reason="on Windows, needs Python 3.12")
@pytest.mark.parametrize("write", [tfwire.save, write_record])
def test_a_pipe_that_will_not_wait_is_an_error_and_not_a_short_file(write):
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    large = tfwire.TensorProto(tensor_content=bytes(1 << 22))
    with open(reading, "rb"), open(writing, "wb", 0) as file, pytest.raises(BlockingIOError):
        write(large, file)


def test_a_model_is_not_saved_to_a_new_folder_without_its_variables(tmp_path):
    with pytest.raises(FileNotFoundError, match="copy the model's folder first"):
        tfwire.save(saved_model(), f"{tmp_path}/new/")
    assert not os.listdir(tmp_path)
