"""The choice of back end, and what the two must have in common."""

import importlib.util

import pytest

from tests.support.process import run_python

needs_rust = pytest.mark.skipif(
    importlib.util.find_spec("tfwire._native") is None, reason="the extension is not built"
)
IMPORT = """
    import sys

    class Finder:
        def find_spec(self, name, *_):
            if name == "tfwire._native":
                {}

    sys.meta_path.insert(0, Finder())
    import tfwire
    print(tfwire.backend, tfwire.NodeDef(name="a").SerializeToString().hex())
"""
ABSENT = IMPORT.format("raise ModuleNotFoundError(name, name=name)")
BROKEN = IMPORT.format("raise ImportError('undefined symbol: x')")
LACKING = IMPORT.format("raise ModuleNotFoundError('other', name='other')")
PRESENT = IMPORT.format("pass")


@pytest.mark.parametrize(
    ("code", "wanted", "chosen"),
    [
        pytest.param(PRESENT, "", "rust", marks=needs_rust, id="default"),
        pytest.param(PRESENT, "python", "python", id="forced"),
        pytest.param(ABSENT, "", "python", id="absent"),
        pytest.param(BROKEN, "python", "python", id="broken but not wanted"),
    ],
)
def test_the_choice(code, wanted, chosen):
    assert run_python(code, TFWIRE_BACKEND=wanted).stdout == f"{chosen} 0a0161\n"


@pytest.mark.parametrize(
    ("code", "wanted", "reason"),
    [
        pytest.param(BROKEN, "", "undefined symbol", id="broken"),
        pytest.param(LACKING, "", "other", id="lacks a module"),
        pytest.param(ABSENT, "rust", "cannot be loaded", id="absent but wanted"),
        pytest.param(PRESENT, "upb", "must be 'rust' or 'python'", id="misspelt"),
    ],
)
def test_a_bad_choice_fails_loudly(code, wanted, reason):
    last_line = run_python(code, check=False, TFWIRE_BACKEND=wanted).stderr.splitlines()[-1]
    assert last_line.startswith("ImportError")
    assert reason in last_line


@needs_rust
@pytest.mark.parametrize(
    "twin",
    [f"_runtime.pure.{name}" for name in ("json", "messages", "text", "varint")]
    + ["_runtime.pure.checkpoint", "_runtime.pure.records", "_tf.pure.events", "_tf.pure.examples"],
)
def test_the_twins_export_the_same_names(twin):
    native = importlib.import_module("tfwire._native").submodule(twin.rpartition(".")[2])
    pure = importlib.import_module(f"tfwire.{twin}")
    assert {name for name in dir(native) if not name.startswith("_")} == set(pure.__all__)


def on_both(code):
    return [
        run_python(code, TFWIRE_BACKEND=name).stdout.splitlines() for name in ("rust", "python")
    ]


@needs_rust
def test_the_twins_have_the_same_methods_and_pickles():
    rust, python = on_both("""
        import pickle, tfwire
        node = tfwire.NodeDef(name="a", input=["b"], attr={"T": {"type": 1}})
        nodes = tfwire.GraphDef(node=[node]).node
        words = tfwire.MetaGraphDef().meta_info_def.function_aliases
        for each in (node, node.input, node.attr, nodes, words):
            print([name for name in dir(each) if not name.startswith("_")])
            print(pickle.dumps((each, type(each)), 0))
    """)
    assert rust == python


@needs_rust
@pytest.mark.parametrize(("writer", "reader"), [("rust", "python"), ("python", "rust")])
def test_a_pickled_method_works_on_the_other_back_end(writer, reader):
    code = """
        import pickle, tfwire
        cls = tfwire.NodeDef
        print(pickle.dumps([cls.FromString, cls.SerializeToString, cls(name="a").ByteSize]))
    """
    code = f"""
        import pickle
        parse, write, size = pickle.loads({run_python(code, TFWIRE_BACKEND=writer).stdout.strip()})
        print(write(parse(bytes.fromhex("0a0161"))).hex(), size())
    """
    assert run_python(code, TFWIRE_BACKEND=reader).stdout == "0a0161 3\n"


@needs_rust
def test_the_twins_give_the_same_errors():
    rust, python = on_both("""
        import random, tfwire
        from tests.support.compile import TYPES, both
        from tests.support.generate import Encoder, damage

        rng = random.Random(0)
        for ours, theirs in map(both, TYPES * 400):
            data = damage(rng, Encoder(rng, odd=True).message(theirs.DESCRIPTOR))
            try:
                ours.FromString(data, max_depth=rng.choice([100, 100, 100, 0, 1, 2, 3]))
            except tfwire.DecodeError as error:
                print(error, error.offset, error.path, data.hex())
    """)
    assert len(python) > 1000
    for got, expected in zip(rust, python, strict=True):
        assert got == expected
