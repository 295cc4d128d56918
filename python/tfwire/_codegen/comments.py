"""A .proto file's comments, as docstrings."""

import textwrap
from typing import Any

from tfwire.protobuf.descriptor import (
    Descriptor,
    EnumDescriptor,
    EnumValueDescriptor,
    FieldDescriptor,
    MethodDescriptor,
    ServiceDescriptor,
)

__all__ = ["Comments"]


class Comments:
    """`locations` are those of the file's SourceCodeInfo."""

    def __init__(self, locations: Any = ()) -> None:
        self._by_path = {
            tuple(each.path): [each.leading_comments, each.trailing_comments] for each in locations
        }

    def docstring(self, described: object) -> list[str]:
        """The lines for a definition, or none."""
        parts = self._by_path.get(_path(described), ()) if described else ()
        texts = [part if isinstance(part, str) else part.decode(errors="replace") for part in parts]
        plain = (
            textwrap.dedent(text.replace("\r\n", "\n").removeprefix("*")).strip() for text in texts
        )
        text = "\n\n".join(filter(None, plain))
        lines = [_escaped(line.expandtabs().rstrip()) for line in text.split("\n")]
        if len(lines) == 1:
            return [f'"""{lines[0]}"""'] if text else []
        return [f'"""{lines[0]}', *lines[1:], '"""']


def _escaped(line: str) -> str:
    """Whatever the comment holds, it stays inside the string."""
    shown = "".join(c if c.isprintable() and c != "\\" else ascii(c)[1:-1] for c in line)
    return shown.replace('"', '\\"') if '""' in shown or '"' in (shown[:1], shown[-1:]) else shown


def _path(described: object) -> tuple[int, ...]:
    """The field numbers and indices that lead to a definition in its FileDescriptorProto."""
    if isinstance(described, ServiceDescriptor):
        return 6, described.index
    if isinstance(described, MethodDescriptor):
        return *_path(described.containing_service), 2, described.index
    if isinstance(described, EnumValueDescriptor):
        return *_path(described.type), 2, described.index
    if isinstance(described, FieldDescriptor):
        if not described.is_extension:
            return *_path(described.containing_type), 2, described.index
        scope, index, top, nested = described.extension_scope, described.index, 7, 6
    else:
        assert isinstance(described, Descriptor | EnumDescriptor)
        scope, index = described.containing_type, described._index
        top, nested = (4, 3) if isinstance(described, Descriptor) else (5, 4)
    return (*_path(scope), nested, index) if scope else (top, index)
