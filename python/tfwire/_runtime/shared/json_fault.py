"""How a back end reports a failure in JSON. `_formats.json_errors` puts it into words."""

from collections.abc import Iterable

__all__ = ["Change", "JsonFault", "Step"]

# A field's name, a position in a list, or a map's key in a tuple of one.
Step = str | int | tuple[str]
# A depth, a field's number, and whether the field is replaced: see `pure.json.parse`.
Change = tuple[int, int, bool]


class JsonFault(Exception):
    """A failure of some `kind`, at `offset` characters into the text if it was being read.

    `detail` names the type or value concerned. `steps` leads from the failure up to the root.
    `before` is the result of a lenient parse up to the failure. `culprit` is the key or value at
    fault, if Python values were being read.
    """

    culprit: object = None

    def __init__(
        self,
        kind: str,
        offset: int = 0,
        detail: str = "",
        steps: Iterable[Step] = (),
        before: tuple[bytes, list[Change]] | None = None,
    ) -> None:
        super().__init__(kind)
        self.kind = kind
        self.offset = offset
        self.detail = detail
        self.steps = list(steps)
        self.before = before
