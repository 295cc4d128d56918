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

    `imports` names the module of each file that it imports, in the same order.
    """
    pool = Default()
    for name in imports:
        __import__(name)
        if getattr(getattr(sys.modules[name], "DESCRIPTOR", None), "pool", None) is not pool:
            raise ImportError(
                f"{namespace['__name__']} imports {name}, which protoc-gen-tfwire did not write; "
                "generate it too, with --tfwire_opt=package=NAME if another module has its name"
            )
    files = [sys.modules[name].DESCRIPTOR for name in imports]
    file = pool._add_generated(data, namespace["__name__"], {each.name: each for each in files})
    exported: dict[str, object] = {}
    for dependency in file.public_dependencies:
        module = sys.modules[imports[file.dependencies.index(dependency)]]
        names = getattr(module, "__all__", None) or file_members(dependency)  # protoc's has none
        exported.update({name: getattr(module, name) for name in names})
        # protoc's modules reach a public import through an alias in the module that imports it.
        alias = module_name(dependency.name).replace("_", "__").replace(".", "_dot_")
        namespace |= {name: each for name, each in vars(module).items() if name.endswith("__pb2")}
        namespace[alias] = module
    exported |= file_members(file)
    exported["DESCRIPTOR"] = file
    namespace.update(private_names(file) | exported, __all__=list(exported))
