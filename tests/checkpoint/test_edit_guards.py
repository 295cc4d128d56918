"""What an edit must not lose, miscount or leave untrue."""

import numpy as np
import pytest

import tfwire
from tests.support.command import document, error, output
from tests.support.small_models import EXAMPLE
from tfwire import checkpoint
from tfwire.tensorflow.core.protobuf.trackable_object_graph_pb2 import TrackableObjectGraph

VALUE = "/.ATTRIBUTES/VARIABLE_VALUE"


@pytest.mark.parametrize("target", ["c", "c.index", "sub/../c", "w.npz"])
def test_set_does_not_replace_its_input(target, tmp_path):
    checkpoint.write(tmp_path / "c", {"w": np.ones(2)})
    np.savez(tmp_path / "w.npz", w=np.zeros(2))
    (tmp_path / "sub").mkdir()
    for source in tmp_path / "c", tmp_path:
        words = error("weights", source, "--set", tmp_path / "w.npz", "-o", tmp_path / target)
        assert "name another output" in words
    assert checkpoint.read(tmp_path / "c")["w"].tolist() == [1, 1]


def test_berts_slots_are_not_parameters(tmp_path):
    slots = {"bert/w/adam_m", "bert/w/adam_v"}
    checkpoint.write(tmp_path / "c", dict.fromkeys(["bert/w", "other/adam_m", *slots], 1.0))
    assert checkpoint.read(tmp_path / "c").optimizer_keys == slots


def exported(prefix, values):
    """The variables of a Keras 3 export without its graph. Each is called `bias`."""
    graph, arrays = TrackableObjectGraph(nodes=[{}]), {}
    for name in "variables", "_all_variables":
        graph.nodes[0].children.add(local_name=name, node_id=len(graph.nodes))
        owner = graph.nodes.add()
        for at, value in enumerate(values):
            owner.children.add(local_name=str(at), node_id=len(graph.nodes))
            key = f"{name}/{at}{VALUE}"
            graph.nodes.add().attributes.add(checkpoint_key=key, full_name="bias")
            arrays[key] = value
    checkpoint.write(prefix, arrays | {"_CHECKPOINTABLE_OBJECT_GRAPH": graph.SerializeToString()})
    return prefix


def test_without_a_graph_twins_are_paired_by_value(tmp_path):
    prefix = exported(tmp_path / "c", [1.0, 2.0])
    with pytest.raises(tfwire.Error, match="new values differ"):
        checkpoint.edit(prefix, prefix, set={"variables/1": 5.0, "_all_variables/1": 6.0})
    checkpoint.edit(prefix, prefix, set={"variables/1": 5.0})
    found = checkpoint.read(prefix)
    assert [found[key] for key in found if key.endswith(VALUE)] == [1, 5, 1, 5]


def test_twins_that_cannot_be_paired_are_counted_but_not_set(tmp_path):
    prefix = exported(tmp_path / "c", [0.0, 0.0])
    assert document("weights", prefix)["parameters"]["count"] == 2
    with pytest.raises(tfwire.Error, match="edit the SavedModel's folder"):
        checkpoint.edit(prefix, prefix, set={"variables/1": 5.0})


def test_a_copy_of_a_model_may_go_into_an_empty_folder(tmp_path):
    np.savez(tmp_path / "w.npz", **{"logits/bias": np.ones(3, "f4")})
    (tmp_path / "copy").mkdir()
    output("weights", EXAMPLE, "--set", tmp_path / "w.npz", "-o", tmp_path / "copy")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["copy", "w.npz"]
    assert (tmp_path / "copy" / "saved_model.pb").exists()
