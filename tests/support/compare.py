"""Checks that a tfwire message and a upb message hold the same."""

import struct
from contextlib import suppress

from google.protobuf.unknown_fields import UnknownFieldSet

from tests.support.generate import is_map


def plain(value):
    """A message, list, map or scalar of either runtime as plain data. Floats become their bits."""
    if isinstance(value, float):
        return "nan" if value != value else struct.pack(">d", value).hex()
    if isinstance(value, int | str | bytes):
        return type(value).__name__, value
    if hasattr(value, "ListFields"):
        # upb also lists a repeated extension that has become empty.
        return [(f.full_name, plain(v)) for f, v in value.ListFields() if not f.is_repeated or v]
    if hasattr(value, "items"):
        return {key: plain(item) for key, item in value.items()}
    return [plain(item) for item in value]


def _messages(message):
    yield message
    for field, value in message.ListFields():
        if is_map(field):
            if field.message_type.fields[1].message_type:
                for key in value:
                    if not isinstance(key, bytes):
                        yield from _messages(value[key])
        elif field.message_type:
            for item in value if field.is_repeated else [value]:
                yield from _messages(item)


def has_stray_entry(root):
    """Whether a map entry is among the unknown fields. upb wrote any map in it in hash order."""
    return any(
        is_map(field)
        for message in _messages(root)
        for unknown in UnknownFieldSet(message)
        if (field := message.DESCRIPTOR.fields_by_number.get(unknown.field_number))
    )


def _has_unordered_map(message):
    """An entry that upb cannot look up, since its key is not UTF-8, may hold one."""
    maps = [value for field, value in message.ListFields() if is_map(field)]
    return any(len(keys) > 1 or any(isinstance(key, bytes) for key in keys) for keys in maps)


def assert_same_bytes(ours, theirs):
    """Reads no field of `ours`, so what a lazy back end has not expanded stays so."""
    if theirs == type(theirs)():  # upb refuses even to size a stub that has required fields
        theirs = type(theirs)()
    assert ours.ByteSize() == theirs.ByteSize()
    for deterministic in (False, True):
        got = ours.SerializePartialToString(deterministic=deterministic)
        expected = theirs.SerializePartialToString(deterministic=deterministic)
        if got == expected:
            continue
        if has_stray_entry(theirs):
            assert sorted(got) == sorted(expected)
        elif not deterministic and any(map(_has_unordered_map, _messages(theirs))):
            assert type(theirs).FromString(got) == type(theirs).FromString(expected)
            assert sorted(got) == sorted(expected)
        else:
            assert got == expected, f"{deterministic=}\n{got.hex()}\n{expected.hex()}"


def assert_same(ours, theirs):
    """upb cannot read the entry of a key that is not UTF-8, so there only bytes are compared."""
    assert_same_bytes(ours, theirs)
    assert ours.IsInitialized() == theirs.IsInitialized()
    got = plain(ours)
    with suppress(UnicodeDecodeError):
        assert got == plain(theirs)
    assert_same_bytes(ours, theirs)
