"""Writes the schemas that ship with tfwire."""

from pathlib import PurePosixPath

from tfwire._base.module_names import home_in_tfwire
from tfwire._codegen.module import MARK, generate
from tfwire._runtime.backend import messages
from tfwire.protobuf.descriptor_pool import DescriptorPool

__all__ = ["generate_builtin"]

_HANDWRITTEN_PACKAGES = (".", "tfwire", "tfwire/protobuf")


def generate_builtin(descriptor_set: bytes) -> dict[str, str]:
    """Every generated file of the package, by path, from a serialized FileDescriptorSet.

    This uses no generated module, so it can write them all from nothing.
    """
    pool = DescriptorPool()
    output: dict[str, str] = {}
    for _, _, data in messages.scan(descriptor_set):
        assert isinstance(data, bytes)
        output |= generate(pool._add_generated(data, "", pool._files), _module_of)
    for folder in {folder for path in output for folder in PurePosixPath(path).parents}:
        if str(folder) not in _HANDWRITTEN_PACKAGES:
            output[f"{folder}/__init__.py"] = f"{MARK}\n\n__all__: list[str] = []\n"
    return output


def _module_of(file_name: str) -> str:
    module = home_in_tfwire(file_name)
    if module is None:
        raise ValueError(f"{file_name} has no place in the package")
    return module
