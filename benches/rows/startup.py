"""The cost of a first use: of schemas, and in a new process.

The peer imports modules that protoc generated from the same schemas, without TensorFlow.
"""

import gc
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import tfwire
from benches.harness import Case, Job, row
from benches.peers import files_of
from tfwire.protobuf import descriptor_pool
from tfwire.protobuf.descriptor_pb2 import FileDescriptorSet

_ROOT = Path(__file__).parents[2]
_SCHEMAS = _ROOT / "tools" / "schemas.binpb"
_MODEL = _ROOT / "examples" / "model" / "saved_model.pb"
_PARSE = f"SavedModel.FromString(open({str(_MODEL)!r}, 'rb').read())"


def _generate(folder: Path, names: list[str], schemas: Path = _SCHEMAS) -> list[str]:
    """Has protoc write the modules of these files, and returns their names."""
    import protoc

    names = [name for name in names if not name.startswith("google/")]
    options = [f"--descriptor_set_in={schemas}", f"--python_out={folder}"]
    subprocess.run([protoc.get_protoc_path(), *options, *names], check=True)
    # Real packages, so that they hide an installed TensorFlow.
    for package in [path for path in folder.rglob("*") if path.is_dir()]:
        (package / "__init__.py").touch()
    return [name.removesuffix(".proto").replace("/", ".") + "_pb2" for name in names]


def _process(code: str, folder: tempfile.TemporaryDirectory[str]) -> Job:
    """A job that runs `code` with cached bytecode. It keeps `folder` from being deleted."""
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}

    def run() -> None:
        subprocess.run([sys.executable, "-c", code], cwd=folder.name, env=environment, check=True)

    run()
    return run


@row("Import and parse a first SavedModel")
def first_parse() -> Iterator[Case]:
    folder = tempfile.TemporaryDirectory()
    _generate(
        Path(folder.name), [file.name for file in files_of(tfwire.SavedModel.DESCRIPTOR.file)]
    )
    module = "tensorflow.core.protobuf.saved_model_pb2"
    yield Case(
        "examples/model",
        _process(f"from tfwire.{module} import SavedModel; {_PARSE}", folder),
        _process(f"from {module} import SavedModel; {_PARSE}", folder),
        overhead=_process("pass", folder),
    )


@row("Unchanged: import generated modules")
def import_modules() -> Iterator[Case]:
    """The built-in schemas under other names, once and several times. Switching on is included."""
    folder = tempfile.TemporaryDirectory()
    modules = []
    for copy in range(4):
        data = _SCHEMAS.read_bytes()
        for word in b"tensorflow xla tsl tflite toco stablehlo third_party".split():
            data = data.replace(word, b"%s%d" % (word[:-1], copy))
        (schemas := Path(folder.name, "set")).write_bytes(data)
        names = [file.name for file in FileDescriptorSet.FromString(data).file]
        modules += _generate(Path(folder.name), names, schemas)
        if copy in (0, 3):
            code = f"import {', '.join(modules)}"
            yield Case(
                f"{len(modules)} modules",
                _process(f"import tfwire; tfwire.install(); {code}", folder),
                _process(code, folder),
                overhead=_process("pass", folder),
            )


@row("Unchanged: import a Google Cloud package", needs="google.cloud.pubsub_v1")
def import_cloud_package() -> Iterator[Case]:
    """Its types are proto-plus classes. Switching on is included."""
    folder, code = tempfile.TemporaryDirectory(), "import google.cloud.pubsub_v1"
    yield Case(
        "pubsub_v1",
        _process(f"import tfwire; tfwire.install(); {code}", folder),
        _process(code, folder),
        overhead=_process("pass", folder),
    )


def _add_files(pools: Any, files: list[bytes], reads_all: bool) -> None:
    pool = pools.DescriptorPool()
    added = [pool.AddSerializedFile(data) for data in files]
    for file in added if reads_all else ():
        for message in file.message_types_by_name.values():
            for field in message.fields:
                _ = field.name
    del pool, added
    gc.collect(1)  # tfwire's descriptors form cycles, so only the collector frees them


@row("Add files to a pool")
def add_files() -> Iterator[Case]:
    """tfwire makes descriptors on first use, so the second case uses every field's."""
    from google.protobuf import descriptor_pool as googles

    files = [
        file.SerializeToString()
        for file in FileDescriptorSet.FromString(_SCHEMAS.read_bytes()).file
    ]
    for label, reads_all in ((f"{len(files)} files", False), ("then visit every field", True)):
        job = partial(_add_files, files=files, reads_all=reads_all)
        yield Case(label, partial(job, descriptor_pool), partial(job, googles))
