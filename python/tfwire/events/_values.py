"""Makes the `Summary.Value` of each kind that is not a scalar."""

import io
import warnings
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tfwire._runtime.backend import varint
from tfwire._tf.tensors.arrays import to_tensor
from tfwire.events._summaries import HPARAMS_TAG
from tfwire.protobuf.struct_pb2 import Struct
from tfwire.tensorflow.core.framework.summary_pb2 import Summary

__all__ = ["histogram", "hparams", "image", "text"]

_PNG = b"\x89PNG\r\n\x1a\n"


def histogram(tag: str, values: ArrayLike, bins: int) -> Summary.Value:
    if bins < 1:
        raise ValueError(f"bins is {bins}; it must be at least 1")
    numbers = np.asarray(values).astype(np.float64, casting="same_kind").ravel()
    finite = numbers[np.isfinite(numbers)]
    if len(finite) < len(numbers):
        warnings.warn(f"the histogram {tag!r} leaves out NaN and infinite values", stacklevel=3)
    if not len(finite):
        return Summary.Value(tag=tag, histo={})
    low, high = float(finite.min()), float(finite.max())
    with np.errstate(over="ignore"):
        # Unlike `high - low`, these terms cannot overflow.
        parts = np.linspace(0, 1, (bins if low < high else 1) + 1)
        edges = np.maximum.accumulate(np.clip(low * (1 - parts) + high * parts, low, high))
        sums = {"sum": float(finite.sum()), "sum_squares": float(np.square(finite).sum())}
    counts = np.histogram(finite, edges)[0]
    buckets = {"bucket_limit": edges[1:].tolist(), "bucket": counts.tolist()}
    extent = {"min": low, "max": high, "num": len(finite)}
    return Summary.Value(tag=tag, histo={**extent, **sums, **buckets})


def image(tag: str, value: ArrayLike | bytes) -> Summary.Value:
    png = value if isinstance(value, bytes) else _encode(value)
    if not png.startswith(_PNG) or len(png) < 24:
        raise ValueError("an image that is given as bytes must be a PNG")
    size = {"width": int.from_bytes(png[16:20]), "height": int.from_bytes(png[20:24])}
    return Summary.Value(tag=tag, image={**size, "encoded_image_string": png})


def _encode(value: Any) -> bytes:
    try:
        from PIL import Image
    except ImportError:
        raise ImportError("encoding an image needs a package: pip install pillow") from None
    if not isinstance(value, Image.Image):
        pixels = np.asarray(value)
        if (
            not pixels.size
            or pixels.ndim < 2
            or pixels.shape[2:] not in ((), (1,), (2,), (3,), (4,))
        ):
            raise ValueError(
                f"the image has the shape {pixels.shape}, not (height, width) or (height, width, "
                "channels); np.moveaxis(image, 0, -1) puts the channels last"
            )
        if pixels.dtype.kind not in "iu":
            pixels = np.rint(np.nan_to_num(pixels.astype(np.float32)).clip(0, 1) * 255)
        elif not 0 <= pixels.min() <= pixels.max() <= 255:
            raise ValueError("an image of integers must hold values from 0 to 255")
        plane = pixels[..., 0] if pixels.shape[2:] == (1,) else pixels
        value = Image.fromarray(plane.astype(np.uint8))
    file = io.BytesIO()
    value.save(file, "PNG")
    return file.getvalue()


def text(tag: str, value: str) -> Summary.Value:
    if not isinstance(value, str):
        raise TypeError(f"a text is a str, not {type(value).__name__}")
    metadata = {"plugin_data": {"plugin_name": "text"}}
    return Summary.Value(tag=tag, metadata=metadata, tensor=to_tensor(np.array(value, object)))


def hparams(values: Mapping[str, Any]) -> Summary.Value:
    # Builds TensorBoard's HParamsPluginData. Its field 3, SessionStartInfo, encodes like a Struct.
    start = Struct()
    start.update({name: _setting(value) for name, value in values.items()})
    data = start.SerializeToString(deterministic=True)
    plugin = {"plugin_name": "hparams", "content": b"\x1a" + varint.encode(len(data)) + data}
    tensor = to_tensor(np.float32(0))
    return Summary.Value(tag=HPARAMS_TAG, metadata={"plugin_data": plugin}, tensor=tensor)


def _setting(value: Any) -> bool | float | str:
    """TensorBoard shows only booleans, numbers and strings."""
    value = value.item() if getattr(value, "shape", None) == () else value
    if isinstance(value, bool):
        return value
    is_exact = not isinstance(value, int) or abs(value) <= 1 << 53
    return float(value) if isinstance(value, Real) and is_exact else str(value)
