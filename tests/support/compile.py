"""Compiles .proto text with protoc into the classes of both runtimes."""

import subprocess
import tempfile
from functools import cache
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import protoc
from google.protobuf import descriptor_pb2

PROTOS = Path(__file__).with_name("protos")
RUNTIMES = {"tfwire": "tfwire.protobuf", "google": "google.protobuf"}


@cache
def descriptor_set(text):
    """The serialized FileDescriptorSet of one file, `test.proto`, and the files it imports."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "test.proto").write_text(text, "utf-8")
        includes = [f"-I{path}" for path in (".", PROTOS, protoc.get_include_protos_path())]
        command = [protoc.get_protoc_path(), *includes, "--include_imports", "-oset", "test.proto"]
        subprocess.run(command, cwd=folder, check=True)
        return Path(folder, "set").read_bytes()


@cache
def compile_proto(text, runtime="tfwire"):
    """The file's top-level classes and extensions as attributes, with its DESCRIPTOR.

    `runtime` is "tfwire" or "google". Each text has a pool of its own.
    """
    pool = import_module(f"{RUNTIMES[runtime]}.descriptor_pool").DescriptorPool()
    get_class = import_module(f"{RUNTIMES[runtime]}.message_factory").GetMessageClass
    for proto in descriptor_pb2.FileDescriptorSet.FromString(descriptor_set(text)).file:
        file = pool.AddSerializedFile(proto.SerializeToString())
    classes = {name: get_class(message) for name, message in file.message_types_by_name.items()}
    return SimpleNamespace(DESCRIPTOR=file, **classes, **dict(file.extensions_by_name.items()))


def schema(name, runtime="tfwire"):
    """`compile_proto` of a file in protos/: "two", "three" or "edition"."""
    return compile_proto((PROTOS / f"{name}.proto").read_text("utf-8"), runtime)


TYPES = ["two.All", "three.All", "edition.All", "two.Set", "two.Needy"]


def both(full_name):
    """tfwire's and google's class of a top-level message in protos/."""
    package, name = full_name.split(".")
    return tuple(getattr(schema(package, runtime), name) for runtime in RUNTIMES)
