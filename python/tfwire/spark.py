"""A Spark data source that reads and writes TFRecord shards. It needs the `spark` extra."""

import fnmatch
import io
import json
import os
import posixpath
import re
import uuid
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from typing import Any, cast

from tfwire import _arrow, examples
from tfwire._errors import Error
from tfwire.examples._schema import MAX_FEATURES, columns_of
from tfwire.examples._specs import FeatureList, FixedLen, Spec, VarLen
from tfwire.records._blocks import Options
from tfwire.records._sources import is_data

try:
    import pyarrow as pa
    from pyarrow import fs
    from pyspark import TaskContext
    from pyspark.sql import datasource, types
    from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema
except ImportError as error:
    raise ImportError(f"{error}; pip install pyspark pyarrow") from error

__all__ = ["TFRecordDataSource"]

# How each of Spark's types is stored.
_DTYPES = {
    **dict.fromkeys(["long", "integer", "short", "byte", "boolean"], "int64"),
    **dict.fromkeys(["float", "double"], "float32"),
    "binary": "bytes",
    "string": "utf8",
}
_SUFFIXES = {"none": ".tfrecord", "gzip": ".tfrecord.gz", "zlib": ".tfrecord.zlib"}


class TFRecordDataSource(datasource.DataSource):
    """The format "tfrecord", once it is given to `spark.dataSource.register`.

    A task reads one file, or writes one. Paths are local, or URIs that `pyarrow.fs` can open.
    """

    @classmethod
    def name(cls) -> str:
        return "tfrecord"

    def schema(self) -> Any:
        files, options = _files(self.options), _read_options(self.options)
        most = int(self.options.get("max_features", MAX_FEATURES))
        found = examples.infer_schema(files, max_features=most, **options)
        text = filter(None, map(str.strip, self.options.get("text", "").split(",")))
        schema = from_arrow_schema(_arrow.to_pyarrow(examples.read(files, found, text=text))[0])
        for column, spec in columns_of(found).items():
            if spec.name != column:
                schema[column].metadata = {"feature": spec.name}
        return schema

    def reader(self, schema: Any) -> "_Reader":
        return _Reader(_files(self.options), schema, _read_options(self.options))

    def writer(self, schema: Any, overwrite: bool) -> "_Writer":
        compression = self.options.get("compression", "none").lower()
        if compression not in _SUFFIXES:
            raise ValueError(f"compression is {compression!r}; it must be none, gzip or zlib")
        # A column that an Example cannot hold fails here, before any task runs.
        columns = {field.name: pa.array([], field.type) for field in to_arrow_schema(schema)}
        examples.write(io.BytesIO(), columns, threads=1)
        return _Writer(*_locate(_paths(self.options)[0]), compression, overwrite)


@dataclass
class _File:
    """A file that `tfwire.records` can open as often as it needs."""

    system: Any
    path: str

    def __enter__(self) -> Any:
        self._open = self.system.open_input_file(self.path)
        return self._open

    def __exit__(self, *exception: object) -> None:
        self._open.close()


class _Reader(datasource.DataSourceReader):
    def __init__(self, files: list[_File], schema: Any, options: Options) -> None:
        self.files = files
        self.specs = {field.name: _spec(field) for field in schema}
        self.schema = to_arrow_schema(schema)
        self.options = options

    def partitions(self) -> list[Any]:
        return [datasource.InputPartition(file) for file in self.files]

    def read(self, partition: Any) -> Iterator[Any]:
        stream = examples.read(partition.value, self.specs, threads=1, **self.options)
        return (batch.cast(self.schema) for batch in _arrow.to_pyarrow(stream)[1])


@dataclass
class _Written(datasource.WriterCommitMessage):
    staged: str | None


class _Writer(datasource.DataSourceArrowWriter):
    """Tasks write into a hidden folder, and only a job that succeeds moves their files out."""

    def __init__(self, system: Any, folder: str, compression: str, overwrite: bool) -> None:
        if system.get_file_info(folder).is_file:
            raise NotADirectoryError(f"{folder} is a file; name a folder for the shards")
        self.system = system
        self.folder = folder
        self.compression = compression
        self.overwrite = overwrite
        self.job = uuid.uuid4().hex
        self.staging = posixpath.join(folder, f"_temporary-{self.job}")

    def write(self, iterator: Iterator[Any]) -> _Written:
        task: Any = TaskContext.get()
        first = next(iterator, None)
        # The first task writes even with no rows, so that an empty table can be read back.
        if first is None and task.partitionId():
            return _Written(None)
        # Two attempts at one task may run at once.
        attempt = posixpath.join(self.staging, str(task.taskAttemptId()))
        name = f"part-{task.partitionId():05}-{self.job}{_SUFFIXES[self.compression]}"
        staged = posixpath.join(attempt, name)
        self.system.create_dir(attempt)
        compression: Any = None if self.compression == "none" else self.compression
        with self.system.open_output_stream(staged, compression=None) as file:
            batches = [] if first is None else chain([first], iterator)
            examples.write(file, batches, compression=compression, threads=1)
        return _Written(staged)

    def commit(self, messages: list[Any]) -> None:
        self.system.create_dir(self.staging)
        old = self.system.get_file_info(fs.FileSelector(self.folder)) if self.overwrite else []
        for staged in filter(None, (message.staged for message in messages)):
            self.system.move(staged, posixpath.join(self.folder, posixpath.basename(staged)))
        # By whole entries, which removes a link to a folder and not the files behind it.
        for entry in (entry for entry in old if is_data(entry.base_name)):
            is_folder = entry.type == fs.FileType.Directory
            (self.system.delete_dir if is_folder else self.system.delete_file)(entry.path)
        self.system.open_output_stream(posixpath.join(self.folder, "_SUCCESS")).close()
        self.system.delete_dir(self.staging)

    def abort(self, messages: list[Any]) -> None:
        if self.system.get_file_info(self.staging).type == fs.FileType.Directory:
            self.system.delete_dir(self.staging)


def _spec(field: Any) -> Spec:
    kind, depth = field.dataType, 0
    while isinstance(kind, types.ArrayType):
        kind, depth = kind.elementType, depth + 1
    if kind.typeName() not in _DTYPES or depth > 2:
        raise Error(
            f"the column {field.name!r} is {field.dataType.simpleString()}; a feature is read as "
            "an integer, boolean, float, double, binary or string, or an array of those (two deep "
            "for a feature list)"
        )
    spec = (FixedLen, VarLen, FeatureList)[depth]
    return spec(_DTYPES[kind.typeName()], name=field.metadata.get("feature"))


def _read_options(given: Mapping[str, str]) -> Options:
    options: dict[str, object] = {}
    for name in filter(given.__contains__, ("verify", "skip_bad")):
        if given[name].lower() not in ("true", "false"):
            raise ValueError(f"{name} is {given[name]!r}; it must be true or false")
        options[name] = given[name].lower() == "true"
    for name in filter(given.__contains__, ("max_record_bytes", "max_decompressed_bytes")):
        options[name] = int(given[name])
    return cast(Options, options)


def _paths(options: Mapping[str, str]) -> list[str]:
    paths = [options["path"]] if options.get("path") else []
    paths += json.loads(options.get("paths", "[]"))
    if not paths:
        raise ValueError("no path was given to load() or save()")
    return paths


def _locate(path: str) -> tuple[Any, str]:
    system, inner = fs.FileSystem.from_uri(
        path if re.match(r"\w\w+:/", path) else os.path.abspath(path)
    )
    return system, inner.rstrip("/") or inner


def _walk(system: Any, folder: str) -> list[list[str]]:
    """The data files at any depth, each as the parts of its path from `folder`."""
    found = system.get_file_info(fs.FileSelector(folder, allow_not_found=True, recursive=True))
    files = (info.path[len(folder) :].lstrip("/").split("/") for info in found if info.is_file)
    return sorted(parts for parts in files if all(map(is_data, parts)))


def _files(options: Mapping[str, str]) -> list[_File]:
    files = []
    for path in _paths(options):
        # A pattern starts at the first part of the path that has a star.
        start = path.rfind("/", 0, path.index("*")) + 1 if "*" in path else len(path)
        patterns = list(filter(None, path[start:].split("/")))
        system, root = _locate(path[:start])
        if system.get_file_info(root).is_file:
            files.append(_File(system, root))
            continue
        found = [
            _File(system, posixpath.join(root, *parts))
            for parts in _walk(system, root)
            if len(parts) >= len(patterns) and all(map(fnmatch.fnmatchcase, parts, patterns))
        ]
        if not found:
            raise FileNotFoundError(f"{path}: there is no such file, or no data file in it")
        files += found
    return files
