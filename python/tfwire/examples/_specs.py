"""How a caller says what to read: a spec for each feature, or a schema that was inferred."""

import math
import operator
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tfwire._base.errors import Error
from tfwire._base.wording import listing

__all__ = [
    "BYTES",
    "DTYPES",
    "FLOAT",
    "INT64",
    "KIND_NAMES",
    "NO_KIND",
    "FeatureInfo",
    "FeatureList",
    "Features",
    "FixedLen",
    "FixedLenSequence",
    "Ragged",
    "Schema",
    "Spec",
    "VarLen",
    "columns_of",
    "quoted",
    "specs_of",
]

NO_KIND, BYTES, FLOAT, INT64 = range(4)
KIND_NAMES = (None, "bytes_list", "float_list", "int64_list", "mixed")
DTYPES = ("bytes", "bytes", "float32", "int64")  # by kind

_KINDS = {"int64": INT64, "float32": FLOAT, "bytes": BYTES, "utf8": BYTES}


@dataclass(frozen=True)
class Spec:
    """The base of the feature specs. `name` is the feature's name, if not the column's."""

    dtype: str
    _: KW_ONLY
    name: str | None = None

    def __post_init__(self) -> None:
        given: object = self.dtype
        if isinstance(given, type | np.dtype):
            given = np.dtype(given).name
        dtype = "bytes" if given == "string" else given  # TensorFlow's name
        if not isinstance(dtype, str) or dtype not in _KINDS:
            raise ValueError(f"dtype is {dtype!r}; it must be {', '.join(map(repr, _KINDS))}")
        object.__setattr__(self, "dtype", dtype)

    @property
    def _kind(self) -> int:
        return _KINDS[self.dtype]

    def _array(self, value: Any, shape: tuple[int, ...]) -> NDArray[Any]:
        """A default, in this dtype and `shape`."""
        if self._kind == BYTES:
            given = np.array(value, object)
            items = [item.encode() if isinstance(item, str) else item for item in given.flat]
            if not all(isinstance(item, bytes) for item in items):
                raise TypeError(f"the default {value!r} is not {self.dtype}")
            array = np.array([i.decode() for i in items] if self.dtype == "utf8" else items, object)
        else:
            if not np.can_cast(np.asarray(value).dtype, self.dtype, "same_kind"):
                raise TypeError(f"the default {value!r} is not {self.dtype}")
            array = np.array(value, self.dtype).ravel()
        if array.size not in (1, math.prod(shape)):
            raise ValueError(f"the default has {array.size} values; the shape is {list(shape)}")
        return np.broadcast_to(array, math.prod(shape)).reshape(shape)


@dataclass(frozen=True)
class _Shaped(Spec):
    shape: Sequence[int] = ()
    default: Any = None

    def __post_init__(self) -> None:
        super().__post_init__()
        shape = tuple(map(operator.index, np.atleast_1d(self.shape)))
        if any(size < 1 for size in shape):
            raise ValueError(f"shape is {list(shape)}; for a length that varies, use VarLen")
        object.__setattr__(self, "shape", shape)
        self._default()

    @property
    def _size(self) -> int:
        return math.prod(self.shape)

    def _default(self) -> NDArray[Any] | None:
        return None if self.default is None else self._array(self.default, tuple(self.shape))


@dataclass(frozen=True)
class FixedLen(_Shaped):
    """Exactly the values that fill `shape`. A record without the feature gets `default`."""


@dataclass(frozen=True)
class FixedLenSequence(_Shaped):
    """Any number of rows of `shape`, padded with `default` (or zeros) to a batch's longest."""


@dataclass(frozen=True)
class VarLen(Spec):
    """Any number of values."""


@dataclass(frozen=True)
class FeatureList(Spec):
    """One of a SequenceExample's feature lists: any number of steps of any number of values."""


Features: TypeAlias = Mapping[str, str | Spec]


class Ragged(NamedTuple):
    """Rows of different lengths: row `i` is `values[offsets[i]:offsets[i + 1]]`."""

    values: "NDArray[Any] | Ragged"
    offsets: NDArray[np.int64]

    def tolist(self) -> list[Any]:
        """The rows as nested lists."""
        values = self.values.tolist()
        return [values[start:stop] for start, stop in pairwise(self.offsets.tolist())]


@dataclass(frozen=True)
class FeatureInfo:
    """One feature over all records. For a feature list, a length counts steps.

    `kind` is "int64_list", "float_list" or "bytes_list"; "mixed" if records disagree; or None if
    none sets one. A feature with no kind set counts as absent.
    """

    kind: str | None
    present_in: int
    min_len: int
    max_len: int


@dataclass(frozen=True)
class Schema:
    """What `infer_schema` found. `type` is "tensorflow.Example" or "tensorflow.SequenceExample"."""

    type: str
    records: int
    features: dict[str, FeatureInfo]
    feature_lists: dict[str, FeatureInfo]
    _conflicts: dict[tuple[str, bool], str] = field(default_factory=dict, repr=False, compare=False)


def specs_of(features: Features) -> dict[str, Spec]:
    """`features` with its shorthands spelled out."""
    if not isinstance(features, Mapping):
        raise TypeError("features must map each name to a type, as in {'id': 'int64'}")
    return {name: s if isinstance(s, Spec) else FixedLen(s) for name, s in features.items()}


def columns_of(
    schema: Schema, names: Iterable[str] | None = None, *, nullable: bool = True
) -> dict[str, Spec]:
    """The way to read each feature, or each of `names`, without losing anything.

    Unless the columns are `nullable`, a feature that some record lacks has a varying length.
    """
    keys = {name: (name, False) for name in schema.features}
    for name in schema.feature_lists:
        column = name
        while column in keys or (column != name and column in schema.feature_lists):
            column = f"feature_lists.{column}"
        keys[column] = name, True
    specs: dict[str, Spec] = {}
    for column in keys if names is None else names:
        if column not in keys:
            raise Error(f"no record has {column!r}; the features are {quoted(keys)}")
        name, sequence = keys[column]
        info = (schema.feature_lists if sequence else schema.features)[name]
        if info.kind == "mixed":
            conflict = schema._conflicts.get((name, sequence), f"{name!r} has mixed kinds")
            raise Error(f"{conflict}; a column has one type, so name the other features to read")
        dtype = DTYPES[KIND_NAMES.index(info.kind) if info.kind else NO_KIND]
        fits = nullable or info.present_in == schema.records
        single = fits and info.min_len == info.max_len == 1
        specs[column] = (FeatureList if sequence else FixedLen if single else VarLen)(
            dtype, name=name
        )
    return specs


def quoted(names: Iterable[str]) -> str:
    """Features' names for an error message."""
    return listing(sorted(map(repr, names)), 50) or "none"
