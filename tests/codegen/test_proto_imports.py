"""Which file an import means, and what a folder or a glob loads."""

from itertools import permutations

import pytest
from google.api import annotations_pb2
from google.longrunning import operations_proto_pb2

import tfwire
from tests.support.command import error, output

PRICE = "message Price {{ {} amount = 1; }}".format


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(f'syntax = "proto3"; {text}')
    return [root / name for name in files]


@pytest.fixture
def shop(tmp_path):
    files = {
        "shop/v1/common.proto": PRICE("double"),
        "shop/v1/order.proto": 'import "shop/v1/common.proto"; message Order { Price price = 1; }',
        "shop/v2/alone.proto": "message Alone {}",
    }
    return write(tmp_path, files)


def test_any_order_of_files(shop):
    loaded = {tfwire.load_proto(*order).Alone for order in permutations(shop)}
    assert [cls.DESCRIPTOR.file.name for cls in loaded] == ["shop/v2/alone.proto"]


@pytest.mark.parametrize("path", [".", "shop", "shop/*", "**/*.proto", "shop/v?/*.proto"])
def test_a_folder_or_a_glob(path, shop, tmp_path, monkeypatch):
    (tmp_path / "shop" / "README.md").write_text("Not a schema")
    write(tmp_path, {".venv/old.proto": "!", "shop/._order.proto": "!"})
    monkeypatch.chdir(tmp_path)
    assert tfwire.load_proto(path).Order is tfwire.load_proto(*shop).Order


@pytest.mark.parametrize("path", [".", "*.proto", "a.proto"])
def test_nothing_to_load(path, tmp_path):
    with pytest.raises(FileNotFoundError):
        tfwire.load_proto(tmp_path / path)


@pytest.mark.parametrize("include", [[], ["a", "b"]])
@pytest.mark.parametrize("kind", ["int64", "double"])
def test_neighbours_share_an_import_only_if_it_is_the_same(kind, include, tmp_path):
    files = {
        f"{n}/{n}.proto": f'import "common.proto"; message {n} {{ Price p = 1; }}' for n in "ab"
    }
    paths = write(tmp_path, files)
    write(tmp_path, {"a/common.proto": PRICE(kind), "b/common.proto": PRICE("double")})
    include = [tmp_path / each for each in include]
    for order in permutations(paths):
        if kind == "double":
            assert tfwire.load_proto(*order, include=include).b(p={"amount": 2.5}).p.amount == 2.5
        else:
            with pytest.raises(tfwire.Error, match=r"'common\.proto' could be .* which differ"):
                tfwire.load_proto(*order, include=include)


def test_include_settles_an_import_with_two_meanings(tmp_path):
    files = {"a/a.proto": 'import "common.proto";', "a/common.proto": PRICE("double")}
    path, *_ = write(tmp_path, files | {"common.proto": PRICE("int64")})
    with pytest.raises(tfwire.Error, match="which differ"):
        tfwire.load_proto(path)
    assert repr(tfwire.load_proto(path, include=tmp_path).Price().amount) == "0"
    assert repr(tfwire.load_proto(path, include=path.parent).Price().amount) == "0.0"


def test_files_that_nothing_imports_may_share_a_name(tmp_path):
    paths = write(tmp_path, {"a/api.proto": "message A {}", "b/api.proto": "message B {}"})
    assert set(tfwire.load_proto(*paths)) == {"A", "B"}


def test_imports_from_installed_packages(tmp_path):
    text = """import "google/api/annotations.proto"; message A {}
        service S { rpc Get(A) returns (A) { option (google.api.http) = { get: "/a" }; } }"""
    protos = tfwire.load_proto(*write(tmp_path, {"a.proto": text}))
    options = protos["S"].methods[0].GetOptions()
    assert options.Extensions[protos[annotations_pb2.http.full_name]].get == "/a"


def test_an_installed_module_stands_for_its_file_and_is_not_run(tmp_path, monkeypatch):
    file = operations_proto_pb2.DESCRIPTOR
    module = tmp_path / "site-packages" / "google" / "longrunning" / "operations_pb2.py"
    module.parent.mkdir(parents=True)
    module.write_text(f"raise SystemExit\nDESCRIPTOR = add({file.serialized_pb!r})")
    monkeypatch.syspath_prepend(tmp_path / "site-packages")
    text = f'import "{file.name}"; message A {{ google.longrunning.Operation o = 1; }}'
    assert tfwire.load_proto(*write(tmp_path, {"a.proto": text})).A(o={"done": True}).o.done


@pytest.mark.parametrize("given", ["shop", "shop/*/*.proto", "shop/v1/order.proto"])
def test_commands_take_a_tree_and_write_over_none_of_it(given, shop, tmp_path):
    (data := tmp_path / "order.json").write_text('{"price": {"amount": 2.5}}')
    schema = ["--proto", tmp_path / given, "-I", tmp_path, "--type", "Order"]
    assert "2.5" in output("show", data, *schema)
    before = shop[0].read_bytes()
    assert "this is an input" in error("convert", data, shop[0], "--to", "json", *schema)
    assert "this is an input" in error("records", data, "-o", shop[0], *schema)
    assert shop[0].read_bytes() == before


def test_the_end_of_another_files_name_does_not_mean_that_file(tmp_path):
    files = {
        "tree/lib/buf/check/rules.proto": "package buf; message Rule {}",
        "tree/app/new.proto": 'import "buf/check/rules.proto"; message New { buf.Rule r = 1; }',
        "tree/app/old.proto": 'import "check/rules.proto"; message Old { Price p = 1; }',
        "other/check/rules.proto": PRICE("double"),
    }
    write(tmp_path, files)
    with pytest.raises(tfwire.Error, match=r"old\.proto.*'check/rules\.proto' is in none of"):
        tfwire.load_proto(tmp_path / "tree")
    protos = tfwire.load_proto(tmp_path / "tree", include=tmp_path / "other")
    assert protos.Old(p={"amount": 2.5}).p.amount == 2.5
