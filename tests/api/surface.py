"""Lists the public names and signatures. `python -m tests.api.surface` rewrites surface.txt."""

import ast
import importlib
import inspect
import re
from pathlib import Path
from types import MethodDescriptorType

import tfwire

PINNED = Path(__file__).with_name("surface.txt")
PACKAGE = Path(tfwire.__file__).parent
_DESCRIPTORS = "tfwire.protobuf.descriptor"


def public_modules():
    """Every module with no private part in its name, but for packages of generated modules.

    What is in `internal` is pinned by google's runtime, in tests/dropin.
    """
    for path in sorted(PACKAGE.rglob("*.py")):
        parts = path.relative_to(PACKAGE.parent).with_suffix("").parts
        name = ".".join(parts).removesuffix(".__init__")
        if "._" in name or ".internal" in name:
            continue
        if name.endswith("_pb2") or not name.startswith("tfwire.tensorflow"):
            yield name


def describe(name):
    """The lines for one module. They are the same on each back end and each version of Python."""
    if name.endswith("_pb2"):
        return []  # its names are those of its schema
    module = importlib.import_module(name)
    stub = Path(module.__file__).with_suffix(".pyi")
    if stub.exists():  # the back end's types, which tools/check_stubs.py holds to this stub
        return [*sorted(module.__all__), *_from_stub(stub)]
    return [line for each in sorted(module.__all__) for line in _lines(each, getattr(module, each))]


def _is_public(name):
    return not name.startswith("_")


def _from_stub(path):
    lines = set()
    for cls in ast.parse(path.read_text("utf-8")).body:
        for method in cls.body if isinstance(cls, ast.ClassDef) else ():
            if isinstance(method, ast.FunctionDef):
                for node in ast.walk(method.args):
                    node.annotation = None
                lines.add(f"{cls.name}.{method.name}({ast.unparse(method.args)})")
    return sorted(lines)


def _signature(function):
    signature = inspect.signature(function)
    bare = [each.replace(annotation=each.empty) for each in signature.parameters.values()]
    return str(inspect.Signature(bare))


def _lines(name, value):
    if hasattr(value, "DESCRIPTOR"):
        yield f"{name} = {value.DESCRIPTOR.full_name}"
    elif isinstance(value, type):
        yield from _class_lines(name, value)
    else:
        yield name + (_signature(value) if inspect.isroutine(value) else "")


def _class_lines(name, cls):
    bases = [base.__name__ for base in cls.__bases__ if base is not object]
    yield name + "".join(f" < {base}" for base in bases if _is_public(base))
    members = {}
    for owner in reversed(cls.__mro__):
        if owner.__module__.startswith("tfwire"):
            members |= dict.fromkeys(inspect.get_annotations(owner)) | dict(vars(owner))
    for key, value in sorted(members.items()):
        if inspect.isfunction(value) and (_is_public(key) or key == "__init__"):
            yield f"{name}.{key}{_signature(value)}"
        elif isinstance(value, MethodDescriptorType) and cls.__module__.startswith(_DESCRIPTORS):
            yield f"{name}.{key}{_signature(value).replace(', /', '')}"  # a native front
        elif _is_public(key):
            yield f"{name}.{key}"


def pinned():
    """The stored lines of each module."""
    sections = re.findall(r"(?m)^(\S+)\n((?:  .*\n)*)", PINNED.read_text("utf-8"))
    return {name: [line.strip() for line in body.splitlines()] for name, body in sections}


if __name__ == "__main__":
    sections = ("\n  ".join([name, *describe(name)]) + "\n" for name in public_modules())
    PINNED.write_text("".join(sections), "utf-8")
