"""An edited model is what was asked for, judged by what TensorFlow restores and computes.

TFWIRE_KERAS_RELEASES may name a folder with a folder for each further release of Keras 3.
"""

import functools
import json
import os
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import tfwire
from tests.support.command import document, output
from tfwire import checkpoint

VALUE = "/.ATTRIBUTES/VARIABLE_VALUE"
FOLDER = os.environ.get("TFWIRE_KERAS_RELEASES")
RELEASES = sorted(Path(FOLDER).iterdir()) if FOLDER else []


@pytest.fixture(
    scope="module",
    params=[
        pytest.param("installed", marks=pytest.mark.tensorflow),
        pytest.param("keras-2", marks=pytest.mark.old_packages),
        *(pytest.param(each, marks=pytest.mark.old_packages, id=each.name) for each in RELEASES),
    ],
)
def judge(request, tmp_path_factory):
    """The folder of the models, the keys and values of their weights, and a way to ask."""
    folder, release = tmp_path_factory.mktemp("models"), request.param
    python = os.environ["TFWIRE_OLD_PYTHON"] if release == "keras-2" else sys.executable
    with subprocess.Popen(
        [python, Path(__file__).with_name("programs") / "edited.py", folder],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env=os.environ | ({"PYTHONPATH": str(release)} if release in RELEASES else {}),
    ) as process:

        def ask(*question):
            print(json.dumps(question), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        yield folder, json.loads(process.stdout.readline()), ask


MODELS = pytest.mark.parametrize("model", ["module", "saved", "exported", "untrained"])


@MODELS
def test_parameters_are_the_models_weights(judge, model, tmp_path):
    folder, weights, _ = judge
    expected = sum(np.size(value) for _, value in weights[model])
    for command in "show", "weights":
        assert document(command, folder / model)["parameters"]["count"] == expected
    output("weights", folder / model, "--no-optimizer", "--own-names", "-o", tmp_path / "w.npz")
    with np.load(tmp_path / "w.npz") as exported:
        assert sum(each.size for each in exported.values()) == expected


@MODELS
def test_both_loaders_compute_with_what_was_set(judge, model, tmp_path):
    folder, weights, ask = judge
    chance, source = np.random.default_rng(21), folder / model
    values = [value for _, value in weights[model]]
    paths = checkpoint.read(source).paths
    for turn in range(2):
        changes = {}
        for at in chance.choice(len(values), min(len(values) - 1, 3), replace=False):
            key = str(chance.choice(weights[model][at][0]))
            new = chance.uniform(0.5, 2, np.shape(values[at])).astype("f4")
            changes[paths[key] if chance.integers(2) else key], values[at] = new, new.tolist()
        if turn == 1:
            checkpoint.edit(source, source / "variables" / "variables", set=changes)
        else:
            np.savez(tmp_path / "w.npz", **changes)
            output("weights", source, "--set", tmp_path / "w.npz", "-o", tmp_path / str(turn))
            source = tmp_path / str(turn)
        expected, in_session, *in_python = ask(model, str(source), values)
        # What `tf.saved_model.save` makes of a Keras 3 model may never have run in a session.
        if in_session is None:
            assert model == "saved" and ask(model, str(folder / model), values)[1] is None
        for result in [in_session] * (in_session is not None) + in_python:
            np.testing.assert_allclose(result, expected, rtol=1e-4, atol=1e-4)


def test_a_renamed_layer_restores(judge, tmp_path):
    folder, _, ask = judge
    old = checkpoint.read(folder / "checkpoint")
    keys = {path: key for key, path in old.paths.items()}
    names = {f"net/head/{name}": f"net/top/{name}" for name in ("kernel", "bias")}
    bias = np.array([3, 4], "f4")
    checkpoint.edit(old.prefix, tmp_path / "c", rename=names, set={"net/head/bias": bias})
    restored = ask("checkpoint", str(tmp_path / "c"), None)
    assert restored == [old[keys["net/head/kernel"]].tolist(), [3, 4]]


def build(tf, things, filled):
    """Modules that hold, at each path, a variable, a table or an iterator with its number or 0."""
    root, found = tf.train.Checkpoint(), {}
    for path, (kind, number) in things.items():
        *parents, name = path.split("/")
        owner = root
        for parent in parents:
            if not hasattr(owner, parent):
                setattr(owner, parent, tf.Module())
            owner = getattr(owner, parent)
        if kind == "variable":
            thing = tf.Variable(number * filled)
            found[path] = thing.numpy
        elif kind == "table":
            thing = tf.lookup.experimental.MutableHashTable(tf.string, tf.int64, 0)
            thing.insert("k", tf.constant(number * filled, tf.int64))
            found[path] = functools.partial(thing.lookup, tf.constant("k"))
        else:
            thing = iter(tf.data.Dataset.range(99))
            for _ in range(number * filled):
                next(thing)
            found[path] = thing.get_next
        setattr(owner, name, thing)
    return root, found


@pytest.mark.tensorflow
@pytest.mark.parametrize("seed", range(30))
def test_what_is_renamed_and_what_is_left_restores(tf, seed, tmp_path):
    chance = random.Random(seed)
    places = [f"{owner}{name}" for owner in ("", "a/", "b/", "a/c/", "d/c/") for name in "xyz"]
    kinds = "variable", "variable", "table", "iterator"
    old = {at: (chance.choice(kinds), n) for n, at in enumerate(chance.sample(places, 7), 1)}
    build(tf, old, True)[0].write(str(tmp_path / "old"))
    drop = chance.sample(list(old), chance.randrange(3))
    kept = [path for path in old if path not in drop]
    if seed % 3:  # to any free place, which may be one that another has just left
        moving = chance.sample(kept, 3)
        free = [path for path in places if path in moving or path not in kept]
        rename = dict(zip(moving, chance.sample(free, 3), strict=True))
    else:
        owner = chance.choice(["e", "a/e", "e/f"])
        rename = {path: owner + path[1:] for path in kept if path.startswith("a/")}
    checkpoint.edit(tmp_path / "old", tmp_path / "new", drop=drop, rename=rename)

    new = {rename.get(path, path): old[path] for path in kept}
    vacated = {path: (kind, 0) for path, (kind, _) in old.items() if path not in new}
    root, found = build(tf, new | vacated, False)
    root.read(str(tmp_path / "new")).expect_partial()
    assert {path: int(read()) for path, read in found.items()} == {
        path: number for path, (_, number) in (new | vacated).items()
    }
    build(tf, new, False)[0].read(str(tmp_path / "new")).assert_consumed()
    paths = set(checkpoint.read(tmp_path / "new").paths.values())
    assert {path for path, (kind, _) in new.items() if kind == "variable"} <= paths


@pytest.mark.tensorflow
def test_a_rename_keeps_slots_other_ways_and_odd_names(tf, tmp_path):
    def objects(name, value):
        variable = tf.Variable(value)
        optimizer = tf.compat.v1.train.MomentumOptimizer(0.0, 0.5)
        optimizer.apply_gradients([(tf.constant(value), variable)])
        held = {name: {"dense/w.0": variable}, "z": [[[variable]]]}
        return tf.train.Checkpoint(optimizer=optimizer, **held)

    objects("old", 3.0).write(str(tmp_path / "c"))
    for old, new in (
        ("old/dense/w.0", "new/dense/w.0"),
        (f"old/dense.Sw..0{VALUE}", "new/dense.Sw..0"),
    ):
        checkpoint.edit(tmp_path / "c", tmp_path / "d", rename={old: new})
        found = objects("new", 0.0)
        found.read(str(tmp_path / "d")).assert_consumed()
        assert float(found.optimizer.get_slot(found.z[0][0][0], "momentum")) == 3
        for only in {"new": {"dense/w.0": (v := tf.Variable(0.0))}}, {"z": [[[v]]]}:
            v.assign(0.0)
            tf.train.Checkpoint(**only).read(str(tmp_path / "d")).expect_partial()
            assert float(v) == 3


@pytest.mark.tensorflow
@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"drop": ["t/.ATTRIBUTES/table-keys"]}, "2 tensors of 't' together"),
        ({"rename": {"t/.ATTRIBUTES/table-keys": "u"}}, "2 tensors of 't' together"),
        ({"rename": {"x": "a"}}, "'a' is taken"),
        ({"rename": {"x": "t"}}, "'t' is taken"),
        ({"rename": {"x": "b//x"}}, "no path"),
    ],
)
def test_what_would_not_restore_is_refused(tf, changes, words, tmp_path):
    things = {"t": ("table", 1), "x": ("variable", 2), "a/y": ("variable", 3)}
    build(tf, things, True)[0].write(str(tmp_path / "c"))
    with pytest.raises(tfwire.Error, match=words):
        checkpoint.edit(tmp_path / "c", tmp_path / "new" / "c", **changes)
    assert not (tmp_path / "new").exists()


@pytest.mark.tensorflow
@pytest.mark.parametrize("scope", ["", "training", "a/b"])
def test_slots_of_tensorflow_1_are_not_parameters(tf, scope, tmp_path):
    v1 = tf.compat.v1
    with tf.Graph().as_default(), v1.Session() as session:
        loss = sum(v1.get_variable(name, []) for name in ("net/w", "net/Adam"))
        with v1.variable_scope(scope):
            for kind in "Adam", "Adam", "Adadelta", "Adagrad", "Ftrl", "RMSProp":
                getattr(v1.train, f"{kind}Optimizer")(0.1).minimize(loss)
        session.run(v1.global_variables_initializer())
        v1.train.Saver().save(session, str(tmp_path / "c"), write_meta_graph=False)
    found = checkpoint.read(tmp_path / "c")
    assert found.keys() - found.optimizer_keys == {"net/w", "net/Adam"}
