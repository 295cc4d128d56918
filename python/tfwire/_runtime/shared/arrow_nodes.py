"""Makes pyarrow's batches from plain buffers."""

from typing import Any, TypeAlias

__all__ = ["Node", "from_nodes"]

# An Arrow array: its type, validity bitmap, i32 offsets, and values or child.
Node: TypeAlias = tuple[str, Any, Any, Any]


def from_nodes(names: list[str], rows: int, nodes: list[Node]) -> Any:
    """A `pyarrow.RecordBatch` with a column for each name and node, which copies nothing.

    A node's type is "list", "binary", "utf8", "int64", "float32", "float64" or "bool", whose
    values are a byte each.
    """
    try:
        import pyarrow as pa
    except ImportError:
        raise ImportError(
            "on the pure-Python back end Arrow output needs a package: pip install pyarrow"
        ) from None

    def build(node: Node) -> Any:
        kind, valid, offsets, values = node
        length = len(values) if offsets is None else len(offsets) - 1
        buffers = [None if valid is None else pa.py_buffer(valid)]
        buffers += [] if offsets is None else [pa.py_buffer(offsets)]
        if kind == "list":
            child = build(values)
            return pa.Array.from_buffers(pa.list_(child.type), length, buffers, children=[child])
        buffers.append(pa.py_buffer(values))
        if kind == "bool":
            return pa.Array.from_buffers(pa.uint8(), length, buffers).cast(pa.bool_())
        return pa.Array.from_buffers(pa.type_for_alias(kind), length, buffers)

    columns = list(map(build, nodes))
    row_type = pa.struct([(name, each.type) for name, each in zip(names, columns, strict=True)])
    struct = pa.Array.from_buffers(row_type, rows, [None], children=columns)
    return pa.RecordBatch.from_struct_array(struct)
