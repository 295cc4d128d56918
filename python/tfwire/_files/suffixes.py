"""What the name of a file asks of its content."""

import os

from tfwire._io.compression import compression_named

__all__ = ["JSON_LINES", "OTHER_TABLES", "plain_name", "refuse_table"]

JSON_LINES = (".jsonl", ".ndjson")
OTHER_TABLES = (".tsv", ".arrow", ".feather", ".xlsx", ".xls", ".ods", ".avro", ".orc")
_TABLES = (".parquet", ".csv", *OTHER_TABLES)


def plain_name(path: str) -> str:
    """The file's name in lower case, less a suffix such as `.gz`."""
    name = os.path.basename(path).lower()
    return os.path.splitext(name)[0] if compression_named(name) else name


def refuse_table(path: str, is_json: bool) -> None:
    """Raises an error if the name promises a table that the content would not be."""
    name = plain_name(path)
    if name.endswith(_TABLES):
        raise ValueError(
            f"{path}: the name is that of a table, and this writes messages; choose another "
            "suffix, or make the table with `tfwire convert`"
        )
    if name.endswith(JSON_LINES) and not is_json:
        raise ValueError(f"{path}: the name is that of JSON lines; choose another suffix")
