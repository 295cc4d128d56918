"""`tfwire weights`."""

import os
import random
import re
import shutil
import sys
import zipfile

import ml_dtypes
import numpy as np
import pytest
import safetensors.numpy

import tfwire
from tests.support import bundles, corpus
from tests.support.command import document, error, output, run
from tests.support.small_models import EXAMPLE, B, W, add_constant, frozen_graph, tensor


def read(path):
    if path.suffix == ".safetensors":
        return safetensors.numpy.load_file(path)
    with np.load(path) as archive:
        return dict(archive)


def graph_file(folder, tensors):
    graph = tfwire.GraphDef()
    for name, value in tensors.items():
        add_constant(graph, name, value)
    tfwire.save(graph, folder / "g.pb")
    return folder / "g.pb"


@pytest.fixture(params=["w.npz", "w.safetensors"])
def target(request, tmp_path):
    return tmp_path / request.param


def test_the_list():
    assert re.search(
        r"hidden/kernel +float32 +\[4, 8\] +128 B +layers/0", output("weights", EXAMPLE)
    )
    assert document("weights", EXAMPLE, "--match", "logits/b*") == {
        "tensors": [
            {
                "key": "layers/1/bias/.ATTRIBUTES/VARIABLE_VALUE",
                "name": "logits/bias",
                "path": "logits/bias",
                "optimizer": False,
                "copy_of": None,
                "dtype": "float32",
                "shape": [3],
                "bytes": 12,
            }
        ],
        "parameters": {"count": 3, "bytes": 12, "tensors": 1},
    }
    assert "no tensor matches" in error("weights", EXAMPLE, "--match", "nothing")


def test_a_frozen_graph(tmp_path, target):
    tfwire.save(frozen_graph(), tmp_path / "g.pb")
    assert "8 parameters (32 B)" in output("weights", tmp_path / "g.pb", "-o", target)
    np.testing.assert_equal(read(target), {"w": W, "b": B})


def test_a_checkpoint(tmp_path, target):
    arrays = {"a/w": W, "file": B, "step": np.array(7), "void": np.zeros((0, 2))}
    output("weights", bundles.write(tmp_path / "c", arrays), "-o", target)
    found = read(target)
    assert found.keys() == arrays.keys()
    for key, array in arrays.items():
        np.testing.assert_array_equal(found[key], array, strict=True)


def test_own_names(target):
    output("weights", EXAMPLE, "-o", target, "--own-names")
    assert sorted(read(target)) == ["hidden/bias", "hidden/kernel", "logits/bias", "logits/kernel"]


def test_types_that_a_format_lacks_are_widened_or_left_out_with_a_warning(tmp_path, target):
    values = {name: tfwire.to_tensor([1, -2], name) for name in ("bfloat16", "int4", "qint8")}
    path = graph_file(tmp_path, values | {"words": tfwire.to_tensor("a")})
    status, _, warnings = run("weights", path, "-o", target)
    assert status == 0 and "int4 as int8" in warnings and "not numeric: words" in warnings
    found = read(target)
    assert [array.tolist() for array in found.values()] == [[1, -2]] * 3
    assert found["bfloat16"].dtype == (
        np.float32 if target.suffix == ".npz" else ml_dtypes.bfloat16
    )


def test_names_cannot_escape_the_folder_that_an_archive_is_unpacked_in(tmp_path):
    names = ["../up", "/root", "a/../../b", "C:x", "a\\b", "nul\0", "..%2Fup"]
    path = graph_file(tmp_path, {name: tfwire.to_tensor(n) for n, name in enumerate(names)})
    status, _, warnings = run("weights", path, "-o", tmp_path / "w.npz")
    assert status == 0 and "../up as ..%2Fup" in warnings
    with zipfile.ZipFile(tmp_path / "w.npz") as archive:
        assert not any(re.search(r"[/\\:\0]", name) for name in archive.namelist())
    assert sorted(map(int, read(tmp_path / "w.npz").values())) == list(range(len(names)))


@pytest.mark.parametrize("seed", range(8))
def test_a_name_never_leads_to_another_tensor(tmp_path, target, seed):
    stems = ["a", "", "../a", "..%2Fa", "__metadata__", "__metadata__~1", "a%2Enpy", "\xe9/"]
    names = [stem + ".npy" * times for stem in stems for times in range(3)]
    names = random.Random(seed).sample(names, 18)
    prefix = bundles.write(tmp_path / "c", {name: n for n, name in enumerate(names) if name})
    assert run("weights", prefix, "-o", target)[0] == 0
    found = {label: names[array] for label, array in read(target).items()}
    assert sorted(found.values()) == sorted(filter(None, names))
    assert all(label == name for label, name in found.items() if label in names)


def test_repeated_values_are_limited_in_all(tmp_path, target):
    path = graph_file(tmp_path, dict.fromkeys("ab", tensor(1, [1000], float_val=[1])))
    assert "--max-expanded-bytes" in error(
        "weights", path, "-o", target, "--max-expanded-bytes", 7999
    )
    output("weights", path, "-o", target, "--max-expanded-bytes", 8000)
    path = graph_file(tmp_path, {"huge": tensor(1, [1 << 40])})
    assert "4.0 TiB" in output("weights", path)
    assert "limit of 1073741824" in error("weights", path, "-o", target)


def test_a_failed_export_keeps_the_old_file(tmp_path, target):
    prefix = bundles.write(tmp_path / "c", {"a": W, "b": B}, 2)
    (tmp_path / "c.data-00001-of-00002").unlink()
    target.write_text("old")
    assert "tensor 'b'" in error("weights", prefix, "-o", target)
    assert target.read_text() == "old" and len(list(tmp_path.iterdir())) == 3


@pytest.mark.parametrize("kind", ["graph", "single file", "data file"])
def test_an_export_never_replaces_its_input(tmp_path, target, kind):
    if kind == "graph":
        tfwire.save(frozen_graph(), target)
    elif kind == "single file":
        bundles.write_single_file(target, bundles.single_file_items({"w": W}))
    else:
        os.link(bundles.write(tmp_path / "c", {"w": W}) + ".data-00000-of-00001", target)
    before = target.read_bytes()
    path = target if kind == "graph" else tmp_path
    assert "name another output" in error("weights", path, "-o", target)
    assert target.read_bytes() == before


def test_constants_are_not_passed_off_as_the_weights_of_a_model_without_its_variables(tmp_path):
    shutil.copy(EXAMPLE / "saved_model.pb", tmp_path)
    assert "checkpoint is not beside it" in error("weights", tmp_path)
    assert "@__inference" in output("weights", tmp_path, "--constants")


def test_a_wrong_suffix_and_a_missing_extra(tmp_path, monkeypatch):
    assert ".npz or .safetensors" in error("weights", EXAMPLE, "-o", tmp_path / "w.h5")
    monkeypatch.setitem(sys.modules, "safetensors", None)
    output("weights", EXAMPLE, "-o", values := tmp_path / "w.safetensors")
    advice = error("weights", EXAMPLE, "--set", values, "-o", tmp_path / "copy")
    assert "pip install safetensors" in advice


@corpus.each("saved_model")
def test_real_models_list_the_variables_that_they_have(entry):
    path = corpus.path(entry["path"])
    stored = entry.get("variables", {}).get("tensors", 0)
    if stored > 1:  # one alone may be the object graph of a model with no variables
        assert len(document("weights", path)["tensors"]) == stored
    else:
        assert document("weights", path, "--constants")["tensors"]
