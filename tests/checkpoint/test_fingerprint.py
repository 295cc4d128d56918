"""No way to change a SavedModel leaves the fingerprint of what it was."""

import shutil

import numpy as np
import pytest

import tfwire
from tests.support.command import output
from tests.support.small_models import EXAMPLE
from tfwire import checkpoint

BIAS = {"logits/bias": np.ones(3, "f4")}


@pytest.fixture
def model(tmp_path):
    return shutil.copytree(EXAMPLE, tmp_path / "model")


def through_a_file(model):
    with open(model / "saved_model.pb", "wb") as file:
        tfwire.save(tfwire.load(EXAMPLE), file)


@pytest.mark.parametrize(
    "change",
    [
        lambda model: tfwire.save(tfwire.load(EXAMPLE), model),
        lambda model: tfwire.save(tfwire.load(EXAMPLE), model / "saved_model.pb"),
        through_a_file,
        lambda model: output("convert", EXAMPLE, model),
        lambda model: checkpoint.edit(model, model / "variables" / "variables", set=BIAS),
        lambda model: checkpoint.write(model / "variables" / "variables.index", BIAS),
    ],
)
def test_a_change_removes_it(model, change):
    assert (model / "fingerprint.pb").exists()
    change(model)
    assert not (model / "fingerprint.pb").exists()


def test_it_stays_while_it_is_true(model, tmp_path):
    checkpoint.edit(model, model / "variables" / "other", set=BIAS)
    with pytest.raises(TypeError):
        checkpoint.write(model / "variables" / "variables", {"bad": [None]})
    np.savez(tmp_path / "w.npz", **BIAS)
    output("weights", model, "--set", tmp_path / "w.npz", "-o", tmp_path / "copy")
    tfwire.save(tfwire.load(model), model / "saved_model.pbtxt")  # which TensorFlow ignores
    assert (model / "fingerprint.pb").exists()
    assert not (tmp_path / "copy" / "fingerprint.pb").exists()
