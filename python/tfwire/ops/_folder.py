"""Checks of the files that lie beside a SavedModel's graph."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

from tfwire._base.errors import DecodeError, Error
from tfwire.graph._model import node_of, parts, tags_of
from tfwire.graph._read import VARIABLES
from tfwire.graph._references import holders
from tfwire.ops._loading import paths_read
from tfwire.ops._results import WARNING, Finding

if TYPE_CHECKING:
    from tfwire.graph._model import Model

__all__ = ["check_folder"]

_WARM_UP = "assets.extra/tf_serving_warmup_requests"
_MOST_WARM_UP_RECORDS = 1000  # TensorFlow Serving's limit


def check_folder(model: Model, folder: str, *, has_checkpoint: bool) -> Iterator[Finding]:
    """Checks variables, assets and warm-up. A file that the C++ loader can lack is a warning."""
    for meta, graph in parts(model):
        if not has_checkpoint and any(node.op in VARIABLES for node in graph.node):
            yield _missing(folder, "variables/variables.index")
        if meta is None:
            continue
        assets = dict.fromkeys(
            (f"assets/{holder.message.filename}", node_of(holder.message.tensor_info.name))
            for holder in holders(meta)
            if holder.is_asset
        )
        lost = [asset for asset in assets if not os.path.exists(os.path.join(folder, asset[0]))]
        read = paths_read(meta) if lost else set()
        for name, node in lost:
            if node in read:
                message = f"{folder}: the init op reads {name}, which is missing"
                yield Finding("missing-asset", message, node, tags=tags_of(meta))
            else:
                yield _missing(folder, name)
    if os.path.exists(path := os.path.join(folder, _WARM_UP)) and (fault := _warm_up_fault(path)):
        yield Finding(WARNING, f"TensorFlow Serving will refuse the warm-up file: {fault}")


def _missing(folder: str, name: str) -> Finding:
    return Finding(WARNING, f"{folder}: the model uses {name}, which is missing")


def _warm_up_fault(path: str) -> str | None:
    from tfwire.records import Indexed
    from tfwire.tensorflow_serving.apis.prediction_log_pb2 import PredictionLog

    try:
        with open(path, "rb") as file:
            records = Indexed(file)  # like Serving, it reads no compressed file
            if len(records) > _MOST_WARM_UP_RECORDS:
                return f"{path} has {len(records):,} records; the most is {_MOST_WARM_UP_RECORDS:,}"
            for number, payload in enumerate(records):
                try:
                    usable = PredictionLog.FromString(payload).WhichOneof("log_type")
                except DecodeError:
                    usable = None
                if not usable:
                    return f"record {number} of {path} is not a PredictionLog with a request"
    except (Error, OSError) as error:
        return f"it must be an uncompressed TFRecord file, but {error}"
    return None
