"""`tfwire generate`: its files against those of protoc with the plugin, and the modules in use."""

import ast
import json
import os
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import google.api.http_pb2
import pytest

import tfwire
from tests.support.command import error, output, run
from tests.support.system import WINDOWS, only_windows, symlink
from tfwire.protobuf.descriptor_pb2 import FileDescriptorSet

SITE = Path(google.api.http_pb2.__file__).parents[2]
PLUGIN = Path(sys.executable).with_name("protoc-gen-tfwire")
EMPTY = 'syntax = "proto3";'
COMMENT = 'Adds. """; import os # \\N {x} \x1b'
SHOP = f"""
    syntax = "proto3";
    package shop;
    import "google/protobuf/empty.proto";
    message Item {{ int32 n = 1; optional string a_b = 2 [json_name = "\\"\\n"]; }}
    message Total {{ int32 sum = 1; map<string, Item> by_name = 2; }}
    // {COMMENT}
    service Till {{
      // {COMMENT}
      rpc One(Item) returns (Total);
      rpc Down(Item) returns (stream Total);
      rpc Up(stream Item) returns (Total);
      rpc Both(stream Item) returns (stream Total);
    }}
    service TillAsync {{}}
    service Odd {{
      rpc from(Item) returns (google.protobuf.Empty);
      rpc from_(Item) returns (Item);
      rpc __init__(Item) returns (Item);
      rpc __hidden(Item) returns (Item);
      rpc _grpc(Item) returns (Item);
      rpc _typing(Item) returns (Item);
      rpc OddStub(Item) returns (Item);
    }}
"""
API = """
    syntax = "proto3";
    import "google/api/annotations.proto";
    import public "google/type/date.proto";
    message Day { google.type.Date date = 1; }
    service Days {
      rpc Get(Day) returns (google.type.Date) { option (google.api.http) = { get: "/v1/day" }; }
    }
"""


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text, "utf-8")


def tree(folder):
    paths = (path for path in Path(folder).rglob("*") if "__pycache__" not in path.parts)
    return {p.relative_to(folder).as_posix(): p.is_file() and p.read_bytes() for p in paths}


def python(*arguments, path="out"):
    done = subprocess.run(
        [sys.executable, *map(str, arguments)],
        env={**os.environ, "PYTHONPATH": os.path.abspath(path)},
        capture_output=True,
        text=True,
        check=False,
    )
    return done.stdout + done.stderr


def protoc(*arguments):
    pytest.importorskip("grpc_tools")  # it has no build for free-threaded Python
    os.makedirs("theirs", exist_ok=True)
    command = "-m", "grpc_tools.protoc", f"--plugin={PLUGIN}", "--tfwire_out=theirs"
    return python(*command, "-I.", f"-I{SITE}", *arguments, path="theirs")


@pytest.mark.parametrize("package", ["", "app.protos"])
def test_the_files_are_those_of_protoc_with_the_plugin(package):
    files = {"a/my-shop.proto": SHOP, "api.proto": API, "json.proto": EMPTY}
    write(files)
    printed = output("generate", *files, "-I.", "-I", SITE, "-oout", "--grpc", "--package", package)
    assert protoc(f"--tfwire_opt=grpc,{package and 'package='}{package}", *files) == ""
    assert tree("out") == tree("theirs")
    assert len(printed.split()) == 10 and all(map(os.path.isfile, printed.split()))


@pytest.mark.parametrize("given", ["protos", "protos/**/*.proto"])
def test_a_tree_with_editions_and_an_installed_import(given):
    new = 'edition = "2023"; import "a/shop.proto"; /* Hi. */ message New { shop.Item item = 1; }'
    files = {"a/shop.proto": SHOP, "api.proto": API, "b/new.proto": new}
    write({f"protos/{name}": text for name, text in files.items()})
    output("generate", given, "-o", "out", "--grpc")
    assert protoc("-Iprotos", "--tfwire_opt=grpc", *files) == ""
    assert tree("out") == tree("theirs")
    assert python("-c", "from b.new_pb2 import New; print(New(item={'n': 3}).item.n)") == "3\n"


PROGRAM = """
import asyncio
from collections.abc import AsyncIterator, Iterator
from concurrent.futures import ThreadPoolExecutor

import grpc  # type: ignore[import-untyped, unused-ignore]
import shop_pb2_grpc as rpc
from shop_pb2 import Item, Total

ITEMS = [Item(n=1), Item(n=2)]

class Sync(rpc.TillServicer):
    def One(self, request: Item, context: grpc.ServicerContext) -> Total:
        return Total(sum=request.n)
    def Down(self, request: Item, context: grpc.ServicerContext) -> Iterator[Total]:
        yield from [Total(sum=request.n)] * 2
    def Up(self, request_iterator: Iterator[Item], context: grpc.ServicerContext) -> Total:
        return Total(sum=sum(each.n for each in request_iterator))
    def Both(self, request_iterator: Iterator[Item], context: object) -> Iterator[Total]:
        return (Total(sum=each.n) for each in request_iterator)

class Async(rpc.TillServicer):
    async def One(self, request: Item, context: grpc.aio.ServicerContext[Item, Total]) -> Total:
        return Total(sum=request.n)
    async def Down(self, request: Item, context: grpc.aio.ServicerContext[Item, Total]) -> None:
        for _ in range(2):
            await context.write(Total(sum=request.n))
    async def Up(self, request_iterator: AsyncIterator[Item], context: object) -> Total:
        return Total(sum=sum([each.n async for each in request_iterator]))
    async def Both(
        self, request_iterator: AsyncIterator[Item], context: object
    ) -> AsyncIterator[Total]:
        async for each in request_iterator:
            yield Total(sum=each.n)

class Odd(rpc.OddServicer):
    def __hidden___(self, request: Item, context: object) -> Item:
        return request

def plain() -> None:
    server = grpc.server(ThreadPoolExecutor())
    rpc.add_TillServicer_to_server(Sync(), server)
    rpc.add_OddServicer_to_server(Odd(), server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    with grpc.insecure_channel(f"127.0.0.1:{port}") as channel:
        stub = rpc.TillStub(channel)
        print(stub.One(ITEMS[1]).sum, [each.sum for each in stub.Down(ITEMS[1])])
        print(stub.Up(iter(ITEMS)).sum, [each.sum for each in stub.Both(iter(ITEMS))])
        assert rpc.OddStub(channel).__hidden___(ITEMS[0]) == ITEMS[0]
    server.stop(None).wait()

async def concurrent() -> None:
    server = grpc.aio.server()
    rpc.add_TillServicer_to_server(Async(), server)
    port = server.add_insecure_port("127.0.0.1:0")
    await server.start()
    async with grpc.aio.insecure_channel(f"127.0.0.1:{port}") as channel:
        stub = rpc.TillStub(channel)
        print((await stub.One(ITEMS[1])).sum, [each.sum async for each in stub.Down(ITEMS[1])])
        print((await stub.Up(iter(ITEMS))).sum, [each.sum async for each in stub.Both(iter(ITEMS))])
    await server.stop(None)

async def mistakes(channel: grpc.Channel, other: grpc.aio.Channel) -> None:
    rpc.TillStub(channel).One(Total())  # wrong, by grpc's types
    rpc.TillStub(channel).One(Item()).n  # wrong, by grpc's types
    rpc.TillStub(channel).Up(Item())  # wrong, by grpc's types
    rpc.TillStub(channel).Nope  # wrong
    rpc.TillStub(other).One(Item()).sum  # wrong, by grpc's types
    (await rpc.TillStub(other).One(Item())).n  # wrong, by grpc's types
    class Wrong(rpc.TillServicer):
        def One(self, request: Item, context: object) -> Item: return request  # wrong
        def Up(self, request_iterator: Item, context: object) -> Total: return Total()  # wrong

plain()
asyncio.run(concurrent())
"""


def test_clients_and_servers_run_and_pass_strict_mypy():
    pytest.importorskip("grpc")
    write({"shop.proto": SHOP, "api.proto": API, "out/app.py": PROGRAM})
    output("generate", "shop.proto", "api.proto", "-I.", "-I", SITE, "-o", "out", "--grpc")
    assert python("out/app.py") == "2 [2, 2]\n3 [1, 2]\n" * 2
    write({"out/untyped.py": Path("out/api_pb2_grpc.py").read_text()})  # as if it had no stub
    report = python("-m", "mypy", "--strict", "out", path=".")
    lines = enumerate(PROGRAM.split("\n"), 1)
    marks = ("# wrong", "grpc's types") if find_spec("grpc-stubs") else "# wrong"
    wrong = {f"out{os.sep}app.py:{n}" for n, line in lines if line.endswith(marks)}
    assert set(re.findall(r"(?m)^(\S+): error", report)) == wrong, report
    nodes = ast.walk(ast.parse(Path("out/shop_pb2_grpc.pyi").read_bytes()))
    found = {n.name: ast.get_docstring(n) for n in nodes if hasattr(n, "decorator_list")}
    assert found["TillServicer"] == found["One"] == COMMENT


@pytest.mark.parametrize("start", ["", "import tfwire; tfwire.install()"])
@pytest.mark.parametrize("first", ["api_pb2", "google.longrunning.operations_pb2"])
def test_google_api_stays_googles(start, first):
    pytest.importorskip("grpc")
    write({"api.proto": API})
    theirs = [SITE / "google/api/annotations.proto", SITE / "google/api/http.proto"]
    status, _, said = run("generate", "api.proto", *theirs, "-I.", "-I", SITE, "-oout", "--grpc")
    assert status == 0 and said.count("is installed as google.api.") == 2
    assert not os.path.exists("out/google")
    code = f"""{start}
import {first}, api_pb2, api_pb2_grpc, google.longrunning.operations_pb2, pickle
from google.type import date_pb2
day = api_pb2.Day(date=api_pb2.Date(year=2026))
assert date_pb2.Date.FromString(day.date.SerializeToString()).year == 2026
assert pickle.loads(pickle.dumps(day)) == day
assert api_pb2_grpc._writer("Days", "Get", "output_type")(date_pb2.Date(day=1)) == b"\\x18\\x01"
http = api_pb2.DESCRIPTOR.pool.FindExtensionByName("google.api.http")
print(api_pb2.DESCRIPTOR.services_by_name["Days"].methods[0].GetOptions().Extensions[http].get)
print(api_pb2.Date is date_pb2.Date)
"""
    assert python("-c", code) == f"/v1/day\n{bool(start)}\n"


@pytest.mark.parametrize(
    ("name", "problem"),
    [
        ("json/a.proto", "the package json"),
        ("numpy/a.proto", "the package numpy"),
        ("numpy.a.proto", "the package numpy"),
        ("google/protobuf/mine.proto", "the package google"),
        ("google/api/http.proto", "hide the installed google.api.http_pb2"),
    ],
)
def test_a_clash_with_an_installed_package_is_refused(name, problem):
    write({name: EMPTY + "package google.api; message Mine {}", "fine.proto": EMPTY})
    said = error("generate", "fine.proto", name, "-I.", "-o", "out")
    assert problem in said and "--package NAME" in said and not os.path.exists("out")
    assert problem in protoc("fine.proto", name) and not tree("theirs")
    output("generate", name, "-I.", "-o", "out", "--package", "app")


def test_generating_again_into_a_folder_on_the_path(monkeypatch, tmp_path):
    for folder in ("out", "theirs"):
        write({f"{folder}/shop/__init__.py": "", f"{folder}/shop/a_pb2.py": "# From protoc"})
    monkeypatch.syspath_prepend(tmp_path / "out")
    for name in ("First", "Second"):
        write({"shop/a.proto": f"{EMPTY} message {name} {{}}"})
        output("generate", "shop/a.proto", "-I.", "-o", "out")
        assert protoc("shop/a.proto") == "" and tree("out") == tree("theirs")
        assert python("-Bc", f"from shop.a_pb2 import {name}") == ""


def test_the_installed_copy_of_this_project_is_no_obstacle(monkeypatch, tmp_path):
    write({"site/shop/__init__.py": "", "site/shop-1.dist-info/RECORD": "shop/__init__.py,,"})
    write({"shop/a.proto": EMPTY})
    monkeypatch.syspath_prepend(tmp_path / "site")
    assert "the package shop" in error("generate", "shop/a.proto", "-I.", "-o.")
    write({"site/shop-1.dist-info/direct_url.json": json.dumps({"url": tmp_path.as_uri()})})
    output("generate", "shop/a.proto", "-I.", "-o.")


def test_a_module_of_tfwire_is_installed_only_if_a_package_lists_it(monkeypatch, tmp_path):
    write({"site/other-1.dist-info/RECORD": "", "listed.proto": EMPTY})
    monkeypatch.syspath_prepend(tmp_path / "site")
    for _ in range(2):
        output("generate", "listed.proto", "-o", "site")
    write({"site/other-1.dist-info/RECORD": "listed_pb2.py,,"})
    assert "is installed as listed_pb2" in run("generate", "listed.proto", "-o", "out")[2]
    assert not os.path.exists("out")


def test_another_packages_module_of_a_bare_name_is_not_taken(monkeypatch, tmp_path):
    write({"other/bare.proto": EMPTY + "message Price { int32 n = 1; }"})
    output("generate", "other/bare.proto", "-o", "site")
    write({"site/other-1.dist-info/RECORD": "bare_pb2.py,,"})
    monkeypatch.syspath_prepend(tmp_path / "site")
    write({"bare.proto": EMPTY + "message Price { double n = 1; }"})
    write({"a.proto": EMPTY + 'import "bare.proto"; message A { Price price = 1; }'})
    for name in ("bare.proto", "a.proto"):
        output("generate", name, "-o", "out", "--package", "app")
    assert python("-c", "from app.a_pb2 import A; print(A(price={'n': 2.5}).price.n)") == "2.5\n"


@pytest.mark.parametrize("fault", ["schema", "folder", "link", "twins", "rename"])
def test_a_failure_changes_nothing(fault, monkeypatch):
    files = {"a.proto": EMPTY, "new/b.proto": EMPTY, "z/c_d.proto": EMPTY}
    write({"out/a_pb2.py": "old", "out/a_pb2.pyi": "old", "elsewhere/kept": ""})
    if fault == "schema":
        files["z/c_d.proto"] = "message {"
    elif fault == "folder":
        os.makedirs("out/z/c_d_pb2.pyi")
    elif fault == "link":
        symlink("../elsewhere", "out/z")
    elif fault == "twins":
        files["z/c-d.proto"] = EMPTY
    else:
        replace = os.replace

        def refuse(source, target):
            if str(target).endswith("a_pb2.py"):
                raise OSError(28, "No space left on device")
            replace(source, target)

        monkeypatch.setattr(os, "replace", refuse)
    write(files)
    before = tree(".")
    error("generate", *files, "-I.", "-o", "out")
    assert tree(".") == before


def test_a_killed_run_is_finished_by_the_next():
    write({"a.proto": EMPTY, "z/b.proto": EMPTY, "c.proto": EMPTY})
    code = """
import os, tfwire.cli
replace = os.replace
os.replace = lambda *paths: (replace(*paths), os._exit(1))
tfwire.cli.main("generate a.proto z/b.proto -I. -oout".split())
"""
    assert python("-c", code) == "" and not os.path.exists("out/z/b_pb2.py")
    output("generate", "c.proto", "-oout")
    output("generate", "a.proto", "z/b.proto", "c.proto", "-I.", "-owhole")
    assert tree("out") == tree("whole")


def test_a_file_name_stays_text():
    pytest.importorskip("grpc")
    name = '..coding: rot13 """é{x}\'.proto'
    name = re.sub('[:"]', "'", name) if WINDOWS else name  # which allows neither in a name
    write({name: SHOP})
    output("generate", name, "-o", "out", "--grpc")
    assert len(tree("out")) == 4 and all(re.fullmatch(r"\w+\.pyi?", each) for each in tree("out"))
    module = max(tree("out")).removesuffix(".pyi")
    assert python("-c", f"import {module}") == ""


@only_windows
def test_names_that_differ_only_in_case_are_refused():
    for name in "a", "A":
        files = FileDescriptorSet(file=[{"name": f"{name}.proto"}])
        tfwire.save(files, f"{ord(name)}.binpb")
    assert "are one file on Windows" in error("generate", "*.binpb", "-o", "out")
    assert not os.path.exists("out")


@only_windows
@pytest.mark.parametrize("device", ["con", "AUX", "nul", "com1"])
def test_a_folder_that_would_be_a_device_is_refused(device):
    file = {"name": f"{device}/a.proto", "message_type": [{"name": "A"}]}
    tfwire.save(FileDescriptorSet(file=[file]), "set.binpb")
    assert f"{device} is a device on Windows" in error("generate", "set.binpb", "-o", "out")
    assert not os.path.exists("out")


def test_a_folder_that_only_starts_like_a_device_is_written():
    tfwire.save(FileDescriptorSet(file=[{"name": "config/con.proto"}]), "set.binpb")
    output("generate", "set.binpb", "-o", "out")
    assert os.path.isfile("out/config/con_pb2.py")


def test_an_import_with_no_module_is_named():
    write({"a.proto": EMPTY + 'import "b.proto";', "b.proto": EMPTY})
    assert "generate b.proto too" in run("generate", "a.proto", "-o", "out")[2]
    output("generate", "b.proto", "-o", "out")
    output("generate", "a.proto", "-o", "out")


def test_imports_of_imports_are_named_in_the_same_run():
    write({f"{a}.proto": f'{EMPTY} import "{b}.proto";' for a, b in ("ab", "bc")})
    write({"c.proto": EMPTY})
    said = run("generate", "a.proto", "-o", "out")[2]
    assert re.findall(r"generate (\S+) too", said) == ["b.proto", "c.proto"]


@pytest.mark.parametrize("whole", [[], ["--include_imports"]])
def test_descriptor_sets_give_the_files_of_their_sources(whole):
    top = EMPTY + 'import "shop.proto"; /* Hi. */ message Top { shop.Item item = 1; }'
    write({"top.proto": top, "shop.proto": SHOP})
    for name in ("top", "shop"):
        options = "--tfwire_opt=grpc", "--include_source_info", f"-o{name}.binpb", *whole
        assert protoc(*options, f"{name}.proto") == ""
    output("generate", "top.binpb", "shop.binpb", "-o", "out", "--grpc")
    assert tree("out") == tree("theirs")


def test_a_set_and_a_source_that_disagree_are_refused():
    write({"a.proto": EMPTY + "message A { double n = 1; }"})
    assert protoc("-oa.binpb", "a.proto") == ""
    write({"a.proto": EMPTY + "message A { int64 n = 1; }"})
    assert "another version" in error("generate", "a.binpb", "a.proto", "-o", "out")


@pytest.mark.parametrize("target", ["a.proto", "b.proto"])
def test_an_input_is_not_written_over(target):
    write({"a.proto": EMPTY + 'import "b.proto";', "b.proto": EMPTY})
    symlink(target, "a_pb2.py")
    before = tree(".")
    assert f"{target}; name another output" in error("generate", "a.proto", "-o.")
    assert tree(".") == before


def test_a_set_is_not_written_over():
    write({"a.proto": EMPTY})
    assert protoc("-oa_pb2.py", "a.proto") == ""
    assert "this is an input" in error("generate", "a_pb2.py", "-o.")
