"""Writes named arrays as .npz or .safetensors."""

from __future__ import annotations

import json
import re
import zipfile
from collections.abc import Container, Iterable, Iterator
from urllib.parse import quote

import click
import numpy as np

from tfwire._base.wording import listing
from tfwire._io.atomic import AtomicFile
from tfwire._io.streams import CHUNK
from tfwire._tf.tensors.arrays import Array

__all__ = ["export"]

# The types from ml_dtypes that safetensors has; .npz has none of them.
_SAFETENSORS_EXTRAS = {"bfloat16": "BF16", "float8_e4m3fn": "F8_E4M3", "float8_e5m2": "F8_E5M2"}

# An .npz is a zip archive, and a member of such a name could be unpacked outside its folder.
_ESCAPES_FOLDER = re.compile(r"^/|^[A-Za-z]:|\\|(?:^|/)\.\./")


def export(names: list[str], arrays: Iterable[Array], path: str) -> list[str]:
    """Writes the file that the suffix asks for, and returns remarks on what had to change.

    The names are distinct, and there is an array for each.
    """
    is_npz = path.lower().endswith(".npz")
    if not (is_npz or path.lower().endswith(".safetensors")):
        raise click.ClickException(f"{path}: the name must end in .npz or .safetensors")
    remarks: list[str] = []
    labels = _labels(names, is_npz)
    adapted = _adapt(arrays, () if is_npz else _SAFETENSORS_EXTRAS, remarks)
    (_write_npz if is_npz else _write_safetensors)(zip(labels, adapted, strict=True), path)
    if renamed := [f"{a} as {b}" for a, b in zip(names, labels, strict=True) if a != b]:
        remarks.append(f"some names are not safe in a file, so it holds {listing(renamed)}")
    return remarks


def _labels(names: list[str], is_npz: bool) -> list[str]:
    """A label for each name. One that had to change is never the name of another tensor."""
    taken = {*names, "__metadata__"}  # reserved in safetensors
    labels = []
    for number, name in enumerate(names, 1):
        label = name
        if _ESCAPES_FOLDER.search(name) or not name.isprintable():
            label = quote(name, safe="", errors="surrogateescape")
        # Arrays named "a" and "a.npy" clash. The array "a" is stored as the member "a.npy", and
        # np.load returns that member for the key "a.npy" too.
        if is_npz and label.endswith(".npy") and (label != name or label[:-4] in taken):
            label = f"{label[:-4]}%2Enpy"
        if label != name or name == "__metadata__":
            while label in taken or (is_npz and f"{label}.npy" in taken):
                label += f"~{number}"
            taken.add(label)
        if len(label.encode()) > 65000:  # a zip's names end at 64 KiB
            raise click.ClickException(f"the tensor {name[:80]!r} has no name that a file can hold")
        labels.append(label)
    return labels


def _adapt(arrays: Iterable[Array], extras: Container[str], remarks: list[str]) -> Iterator[Array]:
    widened: dict[str, None] = {}
    for array in arrays:
        dtype = array.dtype
        if dtype.names:  # quantised
            array = array.view(dtype[0])
        elif dtype.type.__module__ == "ml_dtypes" and dtype.name not in extras:
            array = array.astype(np.int8 if "int" in dtype.name else np.float32)
            widened[f"{dtype.name} as {array.dtype.name}"] = None
        yield array
    if widened:
        remarks.append(f"the format lacks some types, so it holds {', '.join(widened)}, exactly")


def _write_npz(arrays: Iterable[tuple[str, Array]], path: str) -> None:
    # Unlike np.savez, this holds one array at a time and takes any name, even "file".
    with AtomicFile(path) as file, zipfile.ZipFile(file, "w") as archive:
        for name, array in arrays:
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def _write_safetensors(arrays: Iterable[tuple[str, Array]], path: str) -> None:
    # The safetensors package writes in one call, which Ctrl-C cannot stop.
    # The widest types come first, so that each tensor is aligned.
    tensors = sorted(arrays, key=lambda each: (-each[1].itemsize, each[0]))
    header, end = {}, 0
    for name, array in tensors:
        dtype = array.dtype
        if dtype == np.complex128:
            raise click.ClickException(f"safetensors cannot hold {name!r}, a complex128; use .npz")
        plain = "BOOL" if dtype.kind == "b" else f"{dtype.kind.upper()}{8 * dtype.itemsize}"
        start, end = end, end + array.nbytes
        header[name] = {
            "dtype": _SAFETENSORS_EXTRAS.get(dtype.name, plain),
            "shape": array.shape,
            "data_offsets": [start, end],
        }
    text = json.dumps(header, ensure_ascii=False, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 8)
    with AtomicFile(path) as file:
        file.write(len(text).to_bytes(8, "little") + text)
        for _, array in tensors:
            little = array.astype(array.dtype.newbyteorder("<"), copy=False)
            data = np.ascontiguousarray(little).reshape(-1).view(np.uint8).data
            file.writelines(data[at : at + CHUNK] for at in range(0, len(data), CHUNK))
