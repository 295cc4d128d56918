"""The schemas of protobuf's conformance suite, which hold a field of every kind."""

import functools
import subprocess
import tempfile
from pathlib import Path

__all__ = ["descriptor_set"]


@functools.cache
def descriptor_set():
    """A serialized FileDescriptorSet of the schemas and their imports."""
    import protoc

    include = protoc.get_include_protos_path()
    sources = sorted(include.glob("conformance/**/*.proto"))
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "schemas.binpb")
        options = ["--experimental_editions", "--include_imports", f"-I{include}", f"-o{output}"]
        subprocess.run([protoc.get_protoc_path(), *options, *sources], check=True)
        return output.read_bytes()
