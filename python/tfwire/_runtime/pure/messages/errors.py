"""Words a DecodeError: the cause, the path of the field, the offset and what to do."""

from contextlib import suppress
from dataclasses import dataclass

from tfwire._base.errors import DecodeError
from tfwire._runtime.pure.messages.tables import Field
from tfwire._runtime.pure.scalars import DELIMITED, START_GROUP
from tfwire._runtime.shared.wire import Short, TooDeep, WireFault, read_length, read_tag, records

__all__ = ["Level", "describe", "error"]

_SHOWN_STEPS = 12
_SHOWN_KEY_BYTES = 80


@dataclass(slots=True)
class Level:
    """How far the reader is in one message."""

    start: int
    end: int
    depth: int  # how many more levels may lie below it
    open_ended: bool  # only the end of the input bounds it, so a short record means truncation
    group: int = 0  # the field number whose end-group tag closes it
    cut: bool = False  # it is longer than what is left of the input
    at: int = 0  # the start of the current record
    field: Field | None = None  # of the current record


def error(
    type_name: str, data: bytes, cause: str, offset: int, advice: str | None, steps: list[str]
) -> DecodeError:
    """`advice` is None for nesting past the limit, for which `parse_error` gives it."""
    if steps:
        cause += f" inside {'.'.join(steps[:_SHOWN_STEPS])}{'...' * (len(steps) > _SHOWN_STEPS)}"
    text = f"Error parsing message with type '{type_name}': {cause} at byte {offset}"
    if advice:
        text += f"; {advice}"
    # Imported late, since it needs `re`, which is slow to load.
    from tfwire._runtime.shared.misread import parse_error

    return parse_error(text, offset, ".".join(steps), data, advice is None)


def describe(type_name: str, data: bytes, levels: list[Level], fault: WireFault) -> DecodeError:
    """The error for a fault in the current record of the last of `levels`."""
    cause, offset, advice = str(fault), levels[-1].at, "the data is damaged or of another type"
    truncated = isinstance(fault, Short) and levels[-1].open_ended
    cuts = [index for index, level in enumerate(levels) if level.cut]
    if cuts and not truncated:
        # A child that is cut short is read only to learn where the data ends.
        levels, truncated = levels[: cuts[-1]], True
    if truncated:
        cause, offset, advice = "the data ends", len(data), "it is truncated or of another type"
    elif isinstance(fault, TooDeep):
        cause = f"the nesting depth passes the limit of {levels[0].depth}"
        return error(type_name, data, cause, offset, None, _steps(data, levels))
    return error(type_name, data, cause, offset, advice, _steps(data, levels))


def _steps(data: bytes, levels: list[Level]) -> list[str]:
    steps = []
    implied: Field | None = None  # `attr["a"]` stands for the entry and its value
    for level in levels:
        field, skip, implied = level.field, implied, None
        if field is None or field is skip:
            continue
        step = f"[{field.name}]" if field.is_extension else field.name
        if field.is_map:
            if (key := _key_text(data, level, field.entry[0])) is not None:
                step += f"[{key}]"
                implied = field.entry[1]
        elif field.repeated and not field.layout:
            tags = [record[:2] for record in records(data, level.start, level.at)]
            step += f"[{tags.count((field.number, field.wire_type))}]"
        steps.append(step)
    return steps


def _key_text(data: bytes, level: Level, field: Field) -> str | None:
    """The first key of the current map entry, if it can be read, in printable ASCII."""
    with suppress(WireFault, DecodeError, StopIteration):
        start, stop = read_length(data, read_tag(data, level.at, level.end)[2], level.end)
        entry = records(data, start, min(stop, level.end))
        _, wire_type, key = next(record for record in entry if record[0] == 1)
        if field.layout and wire_type not in (DELIMITED, START_GROUP):
            return str(field.layout.from_wire(key))
        if not field.layout and wire_type == DELIMITED:
            text = "".join(
                chr(byte) if 32 <= byte < 127 and byte not in b'"\\' else f"\\x{byte:02x}"
                for byte in key[:_SHOWN_KEY_BYTES]
            )
            return f'"{text}{"..." * (len(key) > _SHOWN_KEY_BYTES)}"'
    return None
