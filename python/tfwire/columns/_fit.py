"""Refuses payloads that are plainly of another type.

A parser keeps a field of the wrong wire type as an unknown one, so such payloads would become rows
of zeros. Only those fields count against a type. A number that the schema lacks never does, since
a newer writer gives the same.
"""

import warnings
from collections.abc import Iterable, Iterator
from typing import Any

from tfwire._base.advice import advise
from tfwire._base.errors import DecodeError
from tfwire._base.wording import count
from tfwire._files.fit import Fit
from tfwire.columns._arrow import PIECE_BYTES, PIECE_ROWS, native
from tfwire.protobuf.descriptor import Descriptor
from tfwire.records._blocks import DamageWarning

__all__ = ["Screen"]

_SAMPLE = 8  # payloads
_CONVINCING = 6  # fields that fit, before any that does not
_WEIGHT = 3  # how many fields that fit are outweighed by one that does not, as in `Fit.score`


class Screen:
    """`indexes` are those that Confluent's header must have, if the payloads have one."""

    def __init__(self, root: Descriptor, indexes: list[int] | None, is_tolerant: bool) -> None:
        self._root, self._indexes, self._is_tolerant = root, indexes, is_tolerant

    def batches(self, payloads: Iterable[Any], where: str) -> Iterator[Any]:
        """The same batches, once a sample of the first that holds any field has passed.

        If it fails and bad rows are tolerated, every payload is judged, and may become null.
        """
        is_foreign, before, bad = None, 0, 0
        for batch in payloads:
            if is_foreign is None and len(batch):
                is_foreign = self._is_foreign(batch, before, where)
            if is_foreign:
                kept = [None if _misfits(self._fit(each)) else each for each in batch._payloads()]
                bad += kept.count(None) - batch._payloads().count(None)
                rest = iter(kept)
                while part := native().gather(rest, before, PIECE_BYTES, PIECE_ROWS):
                    yield part
            else:
                yield batch
            before += len(batch)
        if bad > 1:
            more = f"{where}{count(bad - 1, 'more row')} of another type became null"
            warnings.warn(more, DamageWarning, stacklevel=2)

    def _is_foreign(self, batch: Any, before: int, where: str) -> bool | None:
        """Whether most of a sample is of another type. That is an error, or else a warning.

        None if the sample has nothing to go by.
        """
        known, fitting, misfits = 0, 0, list[tuple[int, str]]()
        for row in range(0, len(batch), -(-len(batch) // _SAMPLE)):
            fit = self._fit(*batch._payloads(row, 1))
            if fit and _misfits(fit):
                misfits.append((before + row, fit.faults[0]))
            elif fit and fit.known:
                known, fitting = known + fit.known, fitting + 1
                if known >= _CONVINCING and not (misfits or fit.faults):
                    return False
        if len(misfits) <= fitting:
            return False if fitting else None
        (row, why), name = misfits[0], self._root.full_name
        error = DecodeError(
            f"{where}row {row} is not of the type {name}: {why}"
            + advise(
                "; pass the class that wrote it", shell="; name the type that wrote it with {type}"
            ),
            0,
        )
        error.row = row
        if not self._is_tolerant:
            raise error
        warnings.warn(f"{error}; such rows count as null", DamageWarning, stacklevel=2)
        return True

    def _fit(self, payload: bytes | None) -> Fit | None:
        """None for a null, and for a bad payload, of which the decoder can say more."""
        if payload and self._indexes:
            indexes, size = native().header(payload) or (None, 0)
            payload = payload[size:] if indexes == self._indexes else None
        if not payload:
            return None
        fit = Fit(payload, self._root)
        if fit.faults:
            try:
                self._root._concrete_class.FromString(payload)
            except DecodeError:
                return None
        return fit


def _misfits(fit: Fit | None) -> bool:
    return bool(fit and fit.faults and fit.known <= _WEIGHT * len(fit.faults))
