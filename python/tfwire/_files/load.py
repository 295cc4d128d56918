"""Opens a message by its content, and says what a wrong file really is."""

from __future__ import annotations

import contextlib
import mmap as _mmap
import os
import re
from typing import TYPE_CHECKING, Any, TypeVar, overload

from tfwire._base import interruptible
from tfwire._base.errors import DecodeError, Error
from tfwire._base.signatures import CONTROL, is_binary, is_gzip, is_zstd
from tfwire._base.wording import listing
from tfwire._files import foreign, kinds
from tfwire._files.fit import Fit
from tfwire._files.suffixes import plain_name
from tfwire._io.streams import Readable
from tfwire._io.whole_file import MAX_DECOMPRESSED, read_all
from tfwire._runtime.backend import messages
from tfwire.protobuf.message import Message
from tfwire.protobuf.message_factory import GetMessageClass

if TYPE_CHECKING:
    from tfwire.protobuf.descriptor import Descriptor

__all__ = ["RecordsError", "is_worth_mapping", "load", "main_file", "mapped"]

_M = TypeVar("_M", bound=Message)

_DESCRIPTOR_SET = "google.protobuf.FileDescriptorSet"  # which a GraphDef parses as
_LARGE = 8 << 20
_CONVINCING = 4  # more fields than this do not fit a type by chance


class RecordsError(DecodeError):
    """The file holds records, not one message."""


@overload
def load(
    source: str | os.PathLike[str] | Readable,
    cls: type[_M],
    *,
    allow_unknown_field: bool = ...,
    max_depth: int = ...,
    max_decompressed_bytes: int = ...,
    mmap: bool = ...,
) -> _M: ...
@overload
def load(
    source: str | os.PathLike[str] | Readable,
    cls: None = None,
    *,
    allow_unknown_field: bool = ...,
    max_depth: int = ...,
    max_decompressed_bytes: int = ...,
    mmap: bool = ...,
) -> Any: ...
def load(
    source: str | os.PathLike[str] | Readable,
    cls: type[Message] | None = None,
    *,
    allow_unknown_field: bool = False,
    max_depth: int = 100,
    max_decompressed_bytes: int = MAX_DECOMPRESSED,
    mmap: bool = False,
) -> Any:
    """Reads a message from a path or a binary file: binary, text or JSON, gzipped or not.

    Without `cls`, the file may hold a SavedModel, GraphDef, MetaGraphDef, OpList or
    CheckpointState, and the content decides. A SavedModel's folder stands for its file. A file
    that does not parse, is empty or is plainly something else raises an error that says what it is.

    `allow_unknown_field` skips fields of text or JSON that the schema lacks; in binary they are
    always kept. `max_depth` limits nesting, and `max_decompressed_bytes` what gzip may yield.

    `mmap` parses a plain binary file where it lies, with no copy. The caller promises that nothing
    changes or shortens the file while any part of the message lives; that could crash the process.
    """
    if cls is not None and not (isinstance(cls, type) and issubclass(cls, Message)):
        raise TypeError(f"cls must be a tfwire message class, such as tfwire.GraphDef, not {cls!r}")
    if mmap and not isinstance(source, str | os.PathLike):
        raise TypeError("mmap=True needs a path")
    wanted = cls.DESCRIPTOR if cls else None
    in_folder = False
    with contextlib.ExitStack() as stack:
        file: Readable
        if isinstance(source, str | os.PathLike):
            name = os.fspath(source)
            if in_folder := os.path.isdir(name):
                name = main_file(name, wanted)
            file = stack.enter_context(open(name, "rb", buffering=0))
        elif hasattr(source, "read"):
            file, name = source, str(getattr(source, "name", "the input"))
        else:
            raise TypeError(
                f"expected a path or a binary file, not {type(source).__name__}; "
                "wrap bytes in io.BytesIO"
            )
        try:
            if re.search(r"\.data-\d+-of-\d+\Z", name):
                raise DecodeError(f"the file is {foreign.CHECKPOINT_DATA}")
            data = mapped(name) if mmap else None
            if data is None:
                data = read_all(
                    file, lambda head: _check_head(head, wanted), max_decompressed_bytes
                )
            else:
                _check_head(data[: foreign.HEAD], wanted)
            arguments = name, data, wanted, allow_unknown_field, max_depth
            message = interruptible.call(len(data), _parse, *arguments)
        except Error as error:
            error.args = (f"{name}: {error}",)
            raise
    if in_folder and not cls:
        kinds.registered().check_main_file(name, type(message).DESCRIPTOR)
    return message


def main_file(folder: str, wanted: Descriptor | None) -> str:
    """The file that a folder stands for."""
    if family := kinds.family_of(wanted):
        return family.main_file(folder)
    names = sorted(os.listdir(folder))
    advice = f"name one of its files: {listing(names)}" if names else "it is empty"
    raise Error(f"{folder}: this is a folder; {advice}")


def _foreign_error(found: str, wanted: Descriptor | None) -> DecodeError:
    family = kinds.family_of(wanted)
    return DecodeError(f"the file is {found}{family.ADVICE.get(found, '') if family else ''}")


class _Mapped(_mmap.mmap):
    """A mapped file, which slices and searches as `bytes` does."""

    path: str


def is_worth_mapping(path: str) -> bool:
    """Whether a command should map the file. A small one is read, so it may change meanwhile."""
    return os.path.isfile(path) and os.path.getsize(path) >= _LARGE


def mapped(path: str) -> Any:
    """The file, if it is plain binary. Others have to be read, and the smallest gain nothing."""
    if not os.path.isfile(path) or os.path.getsize(path) < foreign.HEAD:
        return None
    with open(path, "rb") as file:
        data: Any = _Mapped(file.fileno(), 0, access=_mmap.ACCESS_READ)
    data.path = path
    return data if not (is_gzip(data) or is_zstd(data)) and is_binary(data) else None


def _check_head(head: bytes, wanted: Descriptor | None) -> None:
    """Spares reading all of a foreign file. A message can start like one, say with a web page."""
    found = foreign.identify(head)
    if found == foreign.RECORDS:
        raise RecordsError(f"the file is {found}")
    if found and (not wanted or Fit(head, wanted).faults):
        raise _foreign_error(found, wanted)


def _parse(name: str, data: bytes, wanted: Descriptor | None, lenient: bool, depth: int) -> Message:
    try:
        if not data:
            raise DecodeError("the file is empty (0 bytes)", 0)
        if is_binary(data):
            return _parse_binary(data, wanted, depth)
        return _parse_printable(data, wanted, lenient, depth)
    except Error as error:
        if found := foreign.identify(data[: foreign.HEAD]) or foreign.identify_table(name, data):
            raise _foreign_error(found, wanted) from None
        from tfwire._files.framed import refuse_framed

        refuse_framed(data, wanted)
        if plain_name(name).endswith(".csv"):
            error.args = (f"{error}; turn a CSV table into messages with `tfwire convert --type`",)
        raise


def _parse_printable(data: bytes, wanted: Descriptor | None, lenient: bool, depth: int) -> Message:
    """Parses text or JSON, or else binary that happens to start without a control character."""
    from tfwire._files.text import parse_text

    try:
        return parse_text(data, wanted, lenient, depth)
    except Error:
        if wanted and not (fit := Fit(data, wanted)).doubtful and fit.known > _CONVINCING:
            return _parse_binary(data, wanted, depth)
        with contextlib.suppress(DecodeError):
            message = _parse_binary(data, wanted, depth)
            # Short text with a mistake, such as `p: 1`, can be valid binary too.
            could_be_text = data.isascii() and not CONTROL.search(data)
            if not (could_be_text and Fit(data, type(message).DESCRIPTOR).doubtful):
                return message
        raise


def _parse_binary(data: bytes, wanted: Descriptor | None, max_depth: int) -> Message:
    found = None if wanted else kinds.registered().identify(data)
    descriptor = wanted or kinds.registered().self_evident(found.type if found else None, "binary")
    fit = found or Fit(data, descriptor)
    is_known = kinds.family_of(descriptor) or descriptor.full_name == _DESCRIPTOR_SET
    message: Message = GetMessageClass(descriptor)()
    try:
        if isinstance(data, _Mapped):
            message = messages.parse_file(type(message), data.path, max_depth)
        else:
            Message.MergeFromString(message, data, max_depth=max_depth)
        if not (fit.known or Message.ListFields(message)):
            fit.faults.append("it has none of that type's fields")
        if fit.faults and (found or fit.score <= 0):
            raise DecodeError(f"the file is not {kinds.describe(descriptor)}: {fit.faults[0]}")
    except DecodeError:
        if is_known:
            _refuse_better_fit(data, fit)
        raise
    # A parse that succeeds does not prove the type. An OpList, for example, parses as a GraphDef
    # whose op names are binary junk.
    if fit.faults or is_known:
        _refuse_better_fit(data, fit)
    return message


def _refuse_better_fit(data: bytes, fit: Fit) -> None:
    other = kinds.registered().identify(data) if fit.doubtful else None
    # If the only doubt is strings that look like binary, the other type must explain many fields
    # before the file is refused.
    least = 0 if fit.faults or fit.unknown else _CONVINCING
    if other and not other.faults and other.known > least and other.score > fit.score:
        kinds.refuse_other_type(other.type, fit.type)
