import json

import pytest

import tfwire
from tests.ops.test_check import older_runtime
from tests.support import command
from tests.support.graphs import const, frozen, graph, node


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tfwire.save(frozen(), "frozen.pb")
    tfwire.save(older_runtime(), "old.pbtxt")

    def status_and_text(*arguments):
        status, out, err = command.run(*arguments)
        assert not (out if status == 2 else err)
        return status, out + err

    return status_and_text


def test_listing_ops(run):
    assert len(run("ops")[1].splitlines()) == 1909
    assert run("ops", "conv?d") == (0, "Conv2D\nConv3D\n")
    listed = json.loads(run("ops", "--ops", "old.pbtxt", "--json")[1])
    assert listed == ["Add", "Const", "MatMul", "Placeholder"]


def test_one_op(run):
    status, text = run("ops", "ConcatV2")
    assert (status, text.splitlines()[0]) == (
        0,
        "ConcatV2(values: N * T, axis: Tidx) -> (output: T)",
    )
    assert "at least 2" in text
    assert "Removed in GraphDef version 7" in run("ops", "TopK")[1]
    assert json.loads(run("ops", "Neg", "--json")[1])["input_arg"] == [
        {"name": "x", "type_attr": "T"}
    ]


def test_a_clean_model(run):
    assert run("check", "frozen.pb") == (0, "frozen.pb: no findings against TensorFlow 2.22.0\n")
    assert json.loads(run("check", "frozen.pb", "--json")[1])["ok"] is True


def test_an_older_runtime(run):
    status, text = run("check", "frozen.pb", "--ops", "old.pbtxt")
    assert status == 1
    assert "no op 'AddV2', which TensorFlow 2.22.0 has\n    node y\n" in text
    status, text = run("check", "frozen.pb", "--ops", "old.pbtxt", "--json")
    found = [(item["kind"], item["node"]) for item in json.loads(text)["findings"]]
    assert (status, found) == (1, [("strippable-attr", "mm")] * 2 + [("unknown-op", "y")])


def test_flags(run):
    tfwire.save(tfwire.ModelFlags(output_arrays=["probs"]), "flags.pbtxt")
    status, text = run("check", "frozen.pb", "--flags", "flags.pbtxt")
    assert (status, text.splitlines()[0]) == (1, "flags-array: output array 'probs' names no node")


def test_one_reason_is_printed_once(run):
    tfwire.save(graph(*(node(f"n{n}", "Odd") for n in range(9))), "odd.pb")
    text = run("check", "odd.pb")[1]
    assert text.count("'Odd'") == 1
    assert "and 4 more" in text


def test_diff(run):
    changed = frozen()
    changed.node[3].CopyFrom(const("b", [0.5, 0.75]))
    tfwire.save(changed, "changed.pb")
    assert run("diff", "frozen.pb", "frozen.pb") == (0, "no differences\n")
    expected = "~ weight b: 1 of 2 values differ (largest change 0.25)\n1 difference\n"
    assert run("diff", "frozen.pb", "changed.pb") == (1, expected)
    status, text = run("diff", "frozen.pb", "changed.pb", "--json")
    assert (status, json.loads(text)["differences"][0]["largest_change"]) == (1, 0.25)


@pytest.mark.parametrize("arguments", [["check"], ["diff", "frozen.pb"]])
def test_names_cannot_reach_the_terminal(run, arguments):
    model = frozen()
    model.node.append(node("a\x1b[2J", "B\x1b[0m"))
    tfwire.save(model, "escapes.pb")
    status, text = run(*arguments, "escapes.pb")
    assert status == 1
    assert "\x1b" not in text


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        (["ops", "matmul"], "did you mean 'MatMul'?"),
        (["ops", "*sparkle*"], "no op that matches"),
        (["check", "absent.pb"], "absent.pb"),
        (["check", "old.pbtxt"], "OpList"),
        (["check", "frozen.pb", "--ops", "frozen.pb"], "GraphDef"),
        (["check", "frozen.pb", "--flags", "frozen.pb"], "GraphDef"),
        (["diff", "frozen.pb", "absent.pb"], "absent.pb"),
        (["diff", "frozen.pb", "old.pbtxt"], "OpList"),
    ],
)
def test_an_error_is_one_line_and_status_2(run, arguments, phrase):
    status, text = run(*arguments)
    assert (status, text.count("\n")) == (2, 1)
    assert phrase in text
