"""An error's advice can be followed where it is given."""

import ast
import functools
import re
import threading
from pathlib import Path

import click
import pytest

import tfwire
from tests.support.command import error, output
from tfwire._base.advice import advise, in_shell, renamed
from tfwire.cli._main import _COMMANDS, _group, flags_of

ROOT = Path(tfwire.__file__).parent
# `skip_bad=True`, `fields=`, "raise max_depth", "with `fields`"
PYTHON = re.compile(
    r"(?<![-\w=])[a-z_]+=(True|False|['\"]|$)"
    r"|\b([Pp]ass|raise|larger|higher|that|with) `?(max|allow|skip|drop|ignore|time)_[a-z]"
    r"|\b([Pp]ass|with) `?(fields|rows|parents|split|format|include)\b(?! of| that)"
)
# No command reaches these, or only with arguments that it has checked.
NOT_IN_COMMANDS = ("spark/", "_dropin/", "_codegen/grpc_", "_codegen/stub.py")
NO_ADVICE = re.compile(r"[\[{] ?label=$")  # Graphviz
MISUSE = ("TypeError",)


@functools.cache
def sources():
    paths = (path for path in sorted(ROOT.rglob("*.py")) if not path.stem.endswith("_pb2"))
    return {path.relative_to(ROOT).as_posix(): ast.parse(path.read_bytes()) for path in paths}


def is_call(node, *names):
    return isinstance(node, ast.Call) and getattr(node.func, "id", None) in names


@functools.cache
def every_advice():
    """Each call's place, text and keywords. A text that is no literal fails here."""
    found = []
    for name, tree in sources().items():
        for call in (node for node in ast.walk(tree) if is_call(node, "advise")):
            keywords = {
                word.arg: ast.literal_eval(word.value) if word.arg == "shell" else "delimited"
                for word in call.keywords
            }
            found.append((f"{name}:{call.lineno}", ast.literal_eval(call.args[0]), keywords))
    assert len(found) > 40
    return found


def command_named(name):
    return _group.get_command(click.Context(_group), name)


@pytest.mark.parametrize("name", [name for name in _COMMANDS if name != "run"])
def test_every_advice_names_only_flags_that_the_command_takes(name):
    command = command_named(name)
    options = {flag: option for option in command.params for flag in option.opts}
    for place, text, keywords in every_advice():
        with in_shell(flags_of(command)):
            worded = advise(text, **keywords)
        assert not PYTHON.search(worded), place
        assert not re.search(r"[{}]|\w_\w|\w\(|\btfwire\.\w", worded), place
        for flag in re.findall(r"(?<![\w-])--?[A-Za-z][\w-]*", re.sub("`.*?`", "", worded)):
            assert flag in options, place
        for value in re.findall(r"=['\"]?(\w+)['\"]?}", keywords.get("shell", text)):
            if worded and value != "True":
                option = options[re.search(rf"(--[\w-]+) {value}", worded)[1]]
                assert not option.is_flag, place
                option.type.convert(value, option, None)


def test_every_advice_names_real_arguments_and_flags():
    nodes = [node for tree in sources().values() for node in ast.walk(tree)]
    arguments = {node.arg for node in nodes if isinstance(node, ast.arg)}
    arguments |= {getattr(n.target, "id", "") for n in nodes if isinstance(n, ast.AnnAssign)}
    commands = [flags_of(command_named(name)) for name in _COMMANDS]
    for place, text, keywords in every_advice():
        assert set(re.findall(r"{(\w+)", text)) <= arguments, place
        assert advise(text, **keywords) and "{" not in advise(text, **keywords), place
        if "shell" in keywords:
            worded = []
            for flags in commands:
                with in_shell(flags), renamed({"allow_unknown_extension": "allow_unknown_field"}):
                    worded.append(advise(text, **keywords))
            assert any(worded), place


def plain_strings(node):
    is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    if is_docstring or is_call(node, "advise", *MISUSE):
        return
    if isinstance(node, ast.FunctionDef) and node.name == "__repr__":
        return
    if isinstance(node, ast.Constant) and isinstance(node.value, str) and " " in node.value:
        yield node
    for child in ast.iter_child_nodes(node):
        yield from plain_strings(child)


def test_no_message_names_an_argument_by_itself():
    found = [
        f"{name}:{node.lineno}: {node.value}"
        for name, tree in sources().items()
        if not name.startswith(NOT_IN_COMMANDS)
        for node in plain_strings(tree)
        if PYTHON.search(node.value) and not NO_ADVICE.search(node.value)
    ]
    for path in (Path(__file__).parents[2] / "rust").glob("*/src/**/*.rs"):
        code = re.sub(r"(?m)^\s*//.*", "", path.read_text("utf-8").partition("#[cfg(test)]")[0])
        texts = re.findall(r'"([^"\n]*; [^\n]*)"', code)
        found += [f"{path.name}: {text}" for text in texts if PYTHON.search(text)]
    assert found == []


def test_no_advice_is_worded_at_import():
    def at_import(node):
        yield node
        if not isinstance(node, ast.FunctionDef | ast.Lambda):
            for child in ast.iter_child_nodes(node):
                yield from at_import(child)

    for name, tree in sources().items():
        assert not any(is_call(node, "advise") for node in at_import(tree)), name


def test_wording():
    def all_forms():
        return [
            advise("; pass {skip_bad=True}"),
            advise('; pass {time_unit="us"}'),
            advise("; pass {format}", format="grpc"),
            advise("; pass {format='le32'}"),
            advise("; raise {max_depth}"),
            advise("; use gzip.open"),
        ]

    python = ["; pass skip_bad=True", '; pass time_unit="us"', "; pass format='grpc'"]
    python += ["; pass format='le32'", "; raise max_depth", "; use gzip.open"]
    assert all_forms() == python
    found = []
    with in_shell({"--skip-bad": None, "--time-unit": ["us"], "--from": ["grpc"]}):
        thread = threading.Thread(target=lambda: found.extend(all_forms()))
        thread.start()
        thread.join()
    assert found == ["; pass --skip-bad", "; pass --time-unit us", "; pass --from grpc", "", "", ""]
    assert all_forms() == python


def test_words_of_a_path_or_a_file_stay_as_they_are(tmp_path):
    path = tmp_path / "pass allow_unknown_field=True {max_depth}.pbtxt"
    path.write_text("node {} max_recursion_depth: 1")
    said = error("show", path, "--type", "GraphDef")
    assert str(path) in said and 'no field named "max_recursion_depth"' in said
    assert said.endswith("pass --allow-unknown-field to skip such fields.\n")
    output("show", path, "--type", "GraphDef", "--allow-unknown-field")
    with pytest.raises(tfwire.DecodeError, match=r'"max_recursion_depth".* allow_unknown_field=Tr'):
        tfwire.load(path, tfwire.GraphDef)


def test_a_limit_is_advised_only_where_it_can_be_raised(tmp_path):
    value = top = tfwire.AttrValue()
    for _ in range(60):
        value = value.list.func.add().attr["a"]
    path = tmp_path / "deep.pb"
    path.write_bytes(top.SerializeToString())
    convert = "convert", path, tmp_path / "out.pb", "--type", "AttrValue"
    assert error(*convert).endswith("; pass a higher --max-depth to allow it\n")
    assert re.search(r"limit of 100 .* byte \d+$", error("diff", path, path, "--type", "AttrValue"))
    with pytest.raises(tfwire.DecodeError, match="pass a higher max_depth to allow it"):
        tfwire.load(path, tfwire.AttrValue)


@pytest.mark.skipif(tfwire.backend != "rust", reason="needs Arrow")
def test_advice_for_a_cause_that_rust_finds(tmp_path):
    path, table = tmp_path / "far.pb", tmp_path / "far.parquet"
    text = """syntax = "proto3"; import "google/protobuf/timestamp.proto";
        message Row { google.protobuf.Timestamp at = 1; }"""
    (proto := tmp_path / "row.proto").write_text(text)
    tfwire.save(tfwire.load_proto(proto).Row(at={"seconds": 200_000_000_000}), path)
    convert = "convert", path, table, "--proto", proto, "--type", "Row"
    assert error(*convert).endswith("; pass --time-unit us\n")
    output(*convert, "--time-unit", "us")
