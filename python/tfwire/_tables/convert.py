"""`tfwire.convert`: from any files of messages, or tables, to one of any format."""

import contextlib
import os
from typing import Any, Unpack

from tfwire._base.advice import advise, renamed
from tfwire._base.errors import Error
from tfwire._files.kinds import family_of
from tfwire._files.load import RecordsError
from tfwire._files.suffixes import OTHER_TABLES
from tfwire._io.own_input import name_of, refuse_own_input
from tfwire._io.sources import Source, Sources, resolve, shards_of_any_count
from tfwire._tables import inputs, outputs
from tfwire._tables.options import TABLES, Converting, From, Job, To, suffix_of
from tfwire.messages._types import own_descriptor
from tfwire.protobuf.message import Message
from tfwire.records._datasets import of_split
from tfwire.records._writer import Compression, Target

__all__ = ["convert", "export", "is_one_document"]


def convert(
    paths: Sources,
    target: Target,
    cls: Any = None,
    *,
    format: From = "auto",
    to: To = "auto",
    compression: Compression = "auto",
    **options: Unpack[Converting],
) -> int:
    """Streams the messages of some files into one, and returns the number of rows or messages.

    Either side may be Parquet, CSV, JSON lines, any framing of `tfwire.messages`, or one message in
    binary, text or JSON. The content of each input says which, unless `format` does; the name of
    `target` says, unless `to` does. A table takes the options of `columns.read`, and has enums as
    names. Without `cls`, the input is one file that `tfwire.load` knows.

    After a failure, a path is as it was. An input is never replaced.
    """
    return export(paths, target, cls, format, to, compression, options)[0]


def export(
    paths: Any, target: Any, cls: Any, format: str, to: str, compression: Any, options: Converting
) -> tuple[int, list[str]]:
    """As `convert`, and also gives the names of a table's columns."""
    name = name_of(target)
    job = Job(name, format, to, options)
    if job.to not in TABLES and suffix_of(name) in OTHER_TABLES:
        raise ValueError(f"{name}: a table's name must end in .parquet, .csv or .jsonl")
    if job.to not in TABLES and job.for_tables:
        options_of = advise("{fields}, {rows} and the other options of columns")
        raise ValueError(f"{options_of} are for a table; name a .parquet, .csv or .jsonl")
    if job.to in TABLES and job.schema_id is not None:
        raise ValueError(advise("{schema_id} is for a file of messages, and not a table"))
    cls = cls and own_descriptor(cls)._concrete_class
    if isinstance(paths, list | tuple) and len(paths) == 1:
        (paths,) = paths
    files: outputs.Files
    if is_one_document(paths, cls):
        cure = advise("; pass their class", shell="; name it with {type}")
        if format not in ("auto", "message") or isinstance(paths, list | tuple):
            raise Error(f"the type of the messages is needed{cure}")
        try:
            message = inputs.loaded(paths, cls, job)
        except RecordsError:
            problem = f"{name_of(paths)}: the file holds many messages, whose type is needed"
            raise Error(problem + cure) from None
        except Error as error:
            is_folder = isinstance(paths, str | os.PathLike) and os.path.isdir(paths)
            if is_folder and not _main_file(paths, cls):
                cure = advise("their class", shell="{type}")
                error.args = (f"{error}; for a folder of other messages, pass {cure}",)
            raise
        cls, main = type(message), _main_file(paths, cls) or paths
        sources = [Source(os.fspath(main) if isinstance(main, os.PathLike) else main)]
        files = [(sources[0].name, [Message.SerializePartialToString(message)])]
    else:
        sources = of_split(resolve(paths), job.reading["split"])
        files = ((source.name, inputs.payloads_of(source, cls, job)) for source in sources)
    written = [target, *shards_of_any_count(name)]
    if job.is_one and os.path.isdir(name) and (family := family_of(cls.DESCRIPTOR)):
        written = [family.target_file(name, cls.DESCRIPTOR, None if job.to == "one" else job.to)]
    for each in written:
        refuse_own_input(each, sources)
    with renamed({"descriptor_pool": None}):
        return outputs.write(files, target, name, cls, job, compression)


def is_one_document(paths: Any, cls: Any) -> bool:
    """Whether the input is for `load`: it has no named type, or is a model's folder."""
    return cls is None or _main_file(paths, cls) is not None


def _main_file(path: Any, cls: Any) -> str | None:
    if isinstance(path, str | os.PathLike) and os.path.isdir(path):
        with contextlib.suppress(Error):
            if family := family_of(cls and cls.DESCRIPTOR):
                return family.main_file(os.fspath(path))
    return None
