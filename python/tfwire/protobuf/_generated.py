"""What generated modules call.

Users keep generated modules in their own repositories, so a function here never changes its
meaning. A new format gets a new function.
"""

import sys

from tfwire._base.module_names import module_name
from tfwire.protobuf._pool.classes import EnumTypeWrapper, file_members, private_names
from tfwire.protobuf.descriptor_pool import Default

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__all__ = ["EnumTypeWrapper", "load_v1"]


def load_v1(namespace: "dict[str, Any]", imports: list[str], data: bytes) -> None:
    """Fills a module's `namespace` from `data`, a serialized FileDescriptorProto.

    `imports` names the module of each file that it imports, in the same order. One that runs on
    google's runtime, such as `google.api.http_pb2`, gives its descriptor to be loaded here too.
    """
    pool = Default()
    files = []
    for name in imports:
        __import__(name)
        found = getattr(sys.modules[name], "DESCRIPTOR", None)
        if found is None:
            raise ImportError(
                f"{namespace['__name__']} imports {name}, which is no module of a .proto file; "
                "generate it too, in a package of your own if another module has its name"
            )
        files.append(found if found.pool is pool else _copy(found))
    file = pool._add_generated(data, namespace["__name__"], {each.name: each for each in files})
    exported: dict[str, object] = {}
    for dependency in file.public_dependencies:
        module = sys.modules[imports[file.dependencies.index(dependency)]]
        if module.DESCRIPTOR is not dependency:
            exported |= file_members(dependency)
            continue
        names = getattr(module, "__all__", None) or file_members(dependency)  # protoc's has none
        exported.update({name: getattr(module, name) for name in names})
        # protoc's modules reach a public import through an alias in the module that imports it.
        alias = module_name(dependency.name).replace("_", "__").replace(".", "_dot_")
        namespace |= {name: each for name, each in vars(module).items() if name.endswith("__pb2")}
        namespace[alias] = module
    exported |= file_members(file)
    exported["DESCRIPTOR"] = file
    namespace.update(private_names(file) | exported, __all__=list(exported))


def _copy(file: "Any") -> "Any":
    """Adds a file of another runtime, and its imports, to the default pool."""
    pool = Default()
    for dependency in file.dependencies:
        if dependency.name not in pool._files:
            _copy(dependency)
    return pool.AddSerializedFile(file.serialized_pb)
