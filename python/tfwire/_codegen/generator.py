"""Decides which files a run writes, for both `tfwire generate` and the plugin."""

from collections.abc import Sequence
from importlib import import_module
from keyword import iskeyword
from typing import Any, NamedTuple

from tfwire._base.errors import Error
from tfwire._base.module_names import builtin_module, module_name
from tfwire._codegen.clashes import Installed
from tfwire._codegen.comments import Comments
from tfwire._codegen.grpc_stubs import generate_grpc
from tfwire._codegen.module import generate
from tfwire.protobuf._pool.checks import strip_derived
from tfwire.protobuf.descriptor import FileDescriptor
from tfwire.protobuf.descriptor_pb2 import FileDescriptorProto
from tfwire.protobuf.descriptor_pool import DescriptorPool

__all__ = ["Output", "generate_files"]

_OTHER_VERSION = (
    ". Built-in and installed files are taken from their Python modules, which may be of another "
    "release than the files that were compiled"
)


class Output(NamedTuple):
    texts: dict[str, str]  # by path in the output folder
    notes: list[str]  # on files that were asked for and need no module
    imports: dict[str, str]  # the path of each module that is needed but was not asked for, by file


def generate_files(
    protos: Sequence[FileDescriptorProto],
    names: Sequence[str],
    *,
    package: str,
    grpc: bool,
    package_option: str,
) -> Output:
    """The modules of the files `names`. `protos` has them, each after its imports, and is changed.

    `package_option` is how the user gives a package, for the advice in errors.
    """
    parts = package.split(".") if package else []
    if not all(part.isidentifier() and not iskeyword(part) for part in parts):
        raise Error(f"{package!r} is not the name of a Python package")
    comments = {each.name: Comments(each.source_code_info.location) for each in protos}
    asked, installed = dict.fromkeys(names), Installed()
    pool = DescriptorPool()
    theirs: set[str] = set()  # files whose modules come from an installed package
    for proto in protos:
        strip_derived(proto)
        name, existing = str(proto.name), None
        if module := builtin_module(name):
            existing = import_module(module).DESCRIPTOR
        elif not (package and name in asked):
            found = installed.descriptor(module_name(name))
            # A bare name such as `common.proto` says nothing of whose file it is.
            if found and _stands_for(found, proto, wholly=name in asked or "/" not in name):
                existing = found
                theirs.add(name)
        try:
            if existing:
                _add_with_imports(pool, existing)
            elif name not in pool._files:
                pool.Add(proto)
        except Error as error:
            raise Error(f"{error}{_OTHER_VERSION}") from None

    def module_of(name: str) -> str:
        return builtin_module(name) or module_name(name, "" if name in theirs else package)

    def typed_module_of(name: str) -> str:
        # Outside the drop-in, an installed module's stub describes google's classes, not ours.
        return "" if name in theirs else module_of(name)

    output = Output({}, [], {})
    sources: dict[str, str] = {}
    for name in asked:
        file, texts = pool.FindFileByName(name), {}
        if name in theirs:
            output.notes.append(f"{name!r} is installed as {module_of(name)}, so it is not written")
            continue
        if builtin_module(name):
            output.notes.append(f"{name} is built in: import {module_of(name)}")
        else:
            texts = generate(file, module_of, comments[name], typed_module_of)
        if grpc:
            beside = module_name(name, package)
            texts |= generate_grpc(file, module_of(name), beside, typed_module_of, comments[name])
        for path in texts:
            if sources.setdefault(path, name) != name:
                raise Error(f"{sources[path]!r} and {name!r} would both be {path}; rename one")
            if path.endswith(".py") and (problem := _clash(path, package, installed)):
                raise Error(f"{name!r}: {problem}; choose a package with {package_option}")
        output.texts.update(texts)
        needed = list(file.dependencies) if texts else []
        for each in needed:  # which grows
            known = each.name in asked or each.name in theirs or each.name in output.imports
            if not (known or builtin_module(each.name)):
                output.imports[each.name] = module_of(each.name).replace(".", "/") + ".py"
                needed += each.dependencies
    return output


def _clash(path: str, package: str, installed: Installed) -> str | None:
    module = path.removesuffix(".py").replace("/", ".")
    if installed.has(module):
        return f"its module would hide the installed {module}"
    if above := installed.package_above(module, package):
        return f"its module {module} would clash with the package {above}"
    return None


def _stands_for(file: Any, proto: FileDescriptorProto, *, wholly: bool) -> bool:
    """Whether `file` is a release of `proto`, and if `wholly`, one with all of its definitions."""
    if (file.name, file.package) != (proto.name, proto.package):
        return False
    return not wholly or _definitions(proto) <= _definitions(
        FileDescriptorProto.FromString(file.serialized_pb)
    )


def _definitions(part: Any, scope: str = "") -> set[tuple[object, ...]]:
    """The name of everything in a file or a part of it, with its number and type if it has them."""
    scope = f"{scope}.{part.name}"
    traits = "number", "type", "type_name", "label", "input_type", "output_type"
    found: set[tuple[object, ...]] = {(scope, *(getattr(part, each, None) for each in traits))}
    for field, value in part.ListFields():
        if field.is_repeated and field.message_type and "name" in field.message_type.fields_by_name:
            found.update(*(_definitions(each, scope) for each in value))
    return found


def _add_with_imports(pool: DescriptorPool, file: FileDescriptor) -> None:
    if file.name not in pool._files:
        for dependency in file.dependencies:
            _add_with_imports(pool, dependency)
        pool.AddSerializedFile(file.serialized_pb)
