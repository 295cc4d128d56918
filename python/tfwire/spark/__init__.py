"""Spark's data source for files of Examples or of any message. It needs the `spark` extra."""

import io
import json
import posixpath
import uuid
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from typing import Any, cast

from tfwire import columns, examples
from tfwire._base.errors import Error
from tfwire._files.schemas import find_class
from tfwire._io import arrow as _arrow
from tfwire._io.sources import Source, resolve
from tfwire.columns._files import decoded
from tfwire.columns._options import DEFAULTS, PATH_LISTS, Decoding
from tfwire.examples._read import MAX_FEATURES
from tfwire.examples._specs import FeatureList, FixedLen, Spec, VarLen, columns_of
from tfwire.messages._formats import check_format
from tfwire.records._blocks import Options
from tfwire.records._datasets import Shard, of_split

try:
    import pyarrow as pa
    from pyarrow import fs
    from pyspark import TaskContext
    from pyspark.sql import datasource, types
    from pyspark.sql.pandas.types import from_arrow_schema
except ImportError as error:
    raise ImportError(f"{error}; pip install pyspark pyarrow") from error

from tfwire.spark._messages import FIXED, Rows, arrow_schema, decode
from tfwire.spark._parts import split, whole_file
from tfwire.spark._paths import File, find_files, is_hidden, locate

__all__ = ["TFRecordDataSource", "decode"]

# How each of Spark's types is stored.
_DTYPES = {
    **dict.fromkeys(["long", "integer", "short", "byte", "boolean"], "int64"),
    **dict.fromkeys(["float", "double"], "float32"),
    "binary": "bytes",
    "string": "utf8",
}
_SUFFIXES = {"none": "", "gzip": ".gz", "zlib": ".zlib", "zstd": ".zst"}
_SPLIT_BYTES = 128 << 20
_DECODING = {name: value for name, value in DEFAULTS.items() if name not in FIXED}
_OF_TYPES = ("proto", "include", "framing", "filename", *_DECODING)

_FLAGS = ("verify", "skip_bad")
_LIMITS = ("max_record_bytes", "max_decompressed_bytes")
# A Spark table has one set of options for reading and writing, so both accept all of these.
_OPTIONS = (
    *("pathGlobFilter", "recursiveFileLookup", "text", "max_features", "compression"),
    *("split", "split_bytes", "type", *_OF_TYPES),
    *_FLAGS,
    *_LIMITS,
)
# Options of Spark's own sources that are accepted only when false.
_OFF = ("ignorecorruptfiles", "ignoremissingfiles")


class TFRecordDataSource(datasource.DataSource):
    """The format "tfrecord", once it is given to `spark.dataSource.register`.

    Records are Examples, unless the option `type` names another message. In a given schema, integer
    types and `boolean` read an `int64_list`, `float` and `double` a `float_list`, and `binary` and
    `string` a `bytes_list`.

    Paths, patterns and hidden names are those of Spark's own file sources, so `%`, `#` and `@8` are
    parts of a name. Unlike those sources, this one reads a hidden file if you name it. A path with
    a scheme is opened by `pyarrow.fs`, which takes an object store's settings as `?name=value`.
    """

    @classmethod
    def name(cls) -> str:
        return "tfrecord"

    def schema(self) -> Any:
        if rows := _rows(_checked(self.options)):
            return rows.schema
        files, options = _files(_checked(self.options)), _read_options(self.options)
        if not files:
            raise FileNotFoundError(f"{', '.join(_paths(self.options))}: there is no data file")
        most = int(self.options.get("max_features", MAX_FEATURES))
        found = examples.infer_schema(files, max_features=most, **options)
        text = filter(None, map(str.strip, self.options.get("text", "").split(",")))
        schema = from_arrow_schema(_arrow.to_pyarrow(examples.read(files, found, text=text))[0])
        for column, spec in columns_of(found).items():
            if spec.name != column:
                schema[column].metadata = {"feature": spec.name}
        return schema

    def reader(self, schema: Any) -> "_Reader":
        given = _checked(self.options)
        options, rows = _read_options(given), _rows(given, schema)
        # With skip_bad, read files whole: a split inside a record would be skipped as damage.
        step = 0 if options.get("skip_bad") else int(given.get("split_bytes", _SPLIT_BYTES))
        if _framing(given) not in ("auto", "tfrecord"):
            step = 0
        parts: list[Any] = []
        for file in _files(given):
            # Only a task that reads a whole shard can check its number of records.
            parts += [file] if isinstance(file, Shard) else split(file, step)
        return _Reader(parts, schema, options, rows, _framing(given))

    def writer(self, schema: Any, overwrite: bool) -> "_Writer":
        path, *others = _paths(_checked(self.options))
        if others:
            raise ValueError("save() takes one path")
        compression = self.options.get("compression", "none").lower()
        if compression not in _SUFFIXES:
            raise ValueError(f"compression is {compression!r}; it must be none, gzip, zlib or zstd")
        given = _checked(self.options)
        if _framing(given) == "message":
            raise ValueError("framing=message is for reading only, since a task writes many rows")
        writer = _Writer(*locate(path), compression, overwrite, _rows(given), _framing(given))
        # A column that the message cannot hold fails here, before any task runs.
        writer.encode(io.BytesIO(), [pa.RecordBatch.from_pylist([], arrow_schema(schema))])
        return writer


class _Reader(datasource.DataSourceReader):
    def __init__(
        self, files: list[Any], schema: Any, options: Options, rows: Rows | None, framing: Any
    ) -> None:
        self.files, self.rows, self.framing = files, rows, framing
        self.specs = {} if rows else {field.name: _spec(field) for field in schema}
        self.schema = arrow_schema(schema)
        self.options = options

    def partitions(self) -> list[Any]:
        return [datasource.InputPartition(file) for file in self.files]

    def read(self, partition: Any) -> Iterator[Any]:
        if not self.files:  # Spark runs one task all the same
            return iter(())
        if self.rows:
            (source,) = resolve(partition.value)
            (file,) = resolve(whole_file(partition.value))
            # Only TFRecords are split, and a part may start with damage.
            framing: Any = self.framing if file.name == source.name else "tfrecord"
            found = decoded(source, self.rows.decoder(), framing, self.options, whole=file.name)
            batches = map(pa.record_batch, found)
            return (batch.select(self.schema.names).cast(self.schema) for batch in batches)
        stream = examples.read(partition.value, self.specs, threads=1, **self.options)
        return (batch.cast(self.schema) for batch in _arrow.to_pyarrow(stream)[1])


@dataclass
class _Written(datasource.WriterCommitMessage):
    staged: str | None


class _Writer(datasource.DataSourceArrowWriter):
    """Tasks write into a hidden folder, and only a job that succeeds moves their files out."""

    def __init__(
        self,
        system: Any,
        folder: str,
        compression: str,
        overwrite: bool,
        rows: Rows | None,
        framing: Any,
    ) -> None:
        if system.get_file_info(folder).is_file:
            raise NotADirectoryError(f"{folder} is a file; name a folder for the shards")
        self.system = system
        self.folder = folder
        self.compression = compression
        self.overwrite = overwrite
        self.rows = rows
        self.framing: Any = "tfrecord" if framing == "auto" else framing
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
        name = (
            f"part-{task.partitionId():05}-{self.job}.{self.framing}{_SUFFIXES[self.compression]}"
        )
        staged = posixpath.join(attempt, f".{name}")  # hidden even from a pattern that leads here
        self.system.create_dir(attempt)
        with self.system.open_output_stream(staged, compression=None) as file:
            self.encode(file, [] if first is None else chain([first], iterator))
        return _Written(staged)

    def encode(self, file: Any, batches: Iterable[Any]) -> None:
        options: Any = {"compression": None if self.compression == "none" else self.compression}
        if self.rows:
            columns.write(
                file, batches, self.rows.descriptor(), format=self.framing, threads=1, **options
            )
        else:
            examples.write(file, batches, threads=1, **options)

    def commit(self, messages: list[Any]) -> None:
        self.system.create_dir(self.staging)
        old = self.system.get_file_info(fs.FileSelector(self.folder)) if self.overwrite else []
        for staged in filter(None, (message.staged for message in messages)):
            name = posixpath.basename(staged).removeprefix(".")
            self.system.move(staged, posixpath.join(self.folder, name))
        # Delete top-level entries, so that a link to a folder goes but the files behind it stay.
        for entry in (entry for entry in old if not is_hidden(entry)):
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


def _checked(given: Mapping[str, str]) -> dict[str, str]:
    """The options under lower-case names. One that would have no effect is refused."""
    options = {name.lower(): value for name, value in given.items()}
    for name in sorted(options.keys() - {"path", "paths", *map(str.lower, _OPTIONS)}):
        if name not in _OFF or _flag(options, name):
            raise ValueError(
                f"tfrecord does not apply the option {name}; it has {', '.join(_OPTIONS)}"
            )
    return options


def _flag(options: Mapping[str, str], name: str) -> bool | None:
    if name not in options:
        return None
    if options[name].lower() not in ("true", "false"):
        raise ValueError(f"{name} is {options[name]!r}; it must be true or false")
    return options[name].lower() == "true"


def _read_options(given: Mapping[str, str]) -> Options:
    flags = {name: _flag(given, name) for name in _FLAGS if name in given}
    return cast(Options, flags | {name: int(given[name]) for name in _LIMITS if name in given})


def _paths(options: Mapping[str, str]) -> list[str]:
    paths = [options["path"]] if options.get("path") else []
    paths += json.loads(options.get("paths", "[]"))
    if not paths:
        raise ValueError("no path was given to load() or save()")
    return paths


def _files(options: Mapping[str, str]) -> list[File | Shard]:
    recursive = _flag(options, "recursivefilelookup")
    found = find_files(_paths(options), recursive, options.get("pathglobfilter", "*"))
    files = {Source(file): file for file in found}
    chosen = of_split(list(files), options.get("split"))
    return [each if isinstance(each, Shard) else files[each] for each in chosen]


def _framing(options: Mapping[str, str]) -> Any:
    framing: Any = options.get("framing", "auto").lower()
    check_format(framing)
    return framing


def _rows(options: Mapping[str, str], schema: Any = None) -> Rows | None:
    """The type that the options name, if they do. With a schema, only its columns are decoded."""
    if "type" not in options:
        for name in options.keys() & _OF_TYPES:
            raise ValueError(f"the option {name} needs the option type")
        return None
    cls = find_class(options["type"], _items(options, "proto"), _items(options, "include"))
    chosen = cast(Decoding, {name: _value(options, name) for name in _DECODING if name in options})
    filename = bool(_flag(options, "filename"))
    # Only the whole type can tell what is unknown.
    is_whole = chosen.get("unknown") == "raise" or (schema and "_unknown" in schema.names)
    if schema and not (chosen.get("fields") or is_whole):
        added = Rows(cls, chosen | {"fields": []}, filename).schema.names
        chosen["fields"] = [name for name in schema.names if name not in added]
    return Rows(cls, chosen, filename)


def _items(options: Mapping[str, str], name: str) -> list[str]:
    return [each.strip() for each in options.get(name, "").split(",") if each.strip()]


def _value(options: Mapping[str, str], name: str) -> Any:
    """An option of `tfwire.columns`, from its text."""
    if name in PATH_LISTS:
        return _items(options, name) or None
    if name == "confluent" and options[name][:1].isdigit():
        return list(map(int, _items(options, name)))
    if isinstance(_DECODING[name], bool):
        return _flag(options, name)
    return int(options[name]) if isinstance(_DECODING[name], int) else options[name]
