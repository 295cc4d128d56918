"""Chooses among the points of a job that went back to an earlier step."""

from typing import Literal, TypeAlias, get_args

import numpy as np
from numpy.typing import NDArray

from tfwire.events._table import Scalars

__all__ = ["KEEPS", "Keep", "kept"]

Keep: TypeAlias = Literal["all", "last", "resumed"]
KEEPS = get_args(Keep)


def kept(table: Scalars, keep: Keep) -> Scalars:
    """The points that `keep` asks for, in the order that they had."""
    if keep == "all":
        return table
    rows = _last(table) if keep == "last" else _resumed(table)
    return table._take(np.sort(rows))


def _last(table: Scalars) -> NDArray[np.intp]:
    order = np.lexsort((table["step"], table._series))
    stays = np.ones(len(order), bool)
    stays[:-1] = (np.diff(table._series[order]) != 0) | (np.diff(table["step"][order]) != 0)
    return order[stays]


def _resumed(table: Scalars) -> NDArray[np.intp]:
    """A point stays if every later one of its series has a higher step."""
    order = np.argsort(table._series, kind="stable")
    order = order[np.isfinite(table["wall_time"][order])]  # TensorBoard ignores the others
    steps, ranks = np.unique(table["step"][order], return_inverse=True)
    # Offset each series' steps above the previous series', so one running minimum serves all.
    places = table._series[order].astype(np.int64) * len(steps) + ranks
    lowest_from = np.minimum.accumulate(places[::-1])[::-1]
    stays = np.ones(len(order), bool)
    stays[:-1] = places[:-1] < lowest_from[1:]
    return np.extract(stays, order)
