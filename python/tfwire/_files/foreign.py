"""Recognises the files that people mistake for a message. Each answer completes "the file is"."""

from __future__ import annotations

from tfwire._io.compression import holds_records
from tfwire._io.whole_file import HEAD

__all__ = [
    "CHECKPOINT_DATA",
    "HDF5",
    "HEAD",
    "KERAS",
    "PARQUET_MAGIC",
    "RECORDS",
    "RIEGELI",
    "TABLE_MAGIC",
    "failed_download",
    "identify",
    "identify_table",
]

PARQUET_MAGIC = b"PAR1\x15"
TABLE_MAGIC = (0xDB4775248B80FB57).to_bytes(8, "little")

_WEIGHTS = "read it with tfwire.checkpoint.read or `tfwire weights`"
CHECKPOINT_DATA = f"a checkpoint's data; {_WEIGHTS}"
RECORDS = (
    "a TFRecord or event file, which holds many messages; read it with tfwire.records, "
    "tfwire.examples or tfwire.events, or run `tfwire show`"
)

HDF5 = "HDF5, as a Keras .h5 model is"
KERAS = "a Keras archive (.keras)"
RIEGELI = "a Riegeli file, which tfwire does not read"
_UNPACK = "unpack it first"
_SIGNATURES: dict[bytes | tuple[bytes, ...], str] = {
    b"\x89HDF\r\n\x1a\n": HDF5,
    b"\x83\xaf\x70\xd1\x0d\x88\x4a\x3f": RIEGELI,
    b"\x93NUMPY": "a NumPy array (.npy)",
    (b"\x80\x02\x8a\x0a", b"\x80\x02c", b"\x80\x03c", b"\x80\x04\x95", b"\x80\x05\x95"): (
        "a Python pickle, as an old PyTorch model is"
    ),
    PARQUET_MAGIC: (
        "a Parquet table; read it with pyarrow, Polars or DuckDB, or turn it into messages with "
        "`tfwire convert --type`"
    ),
    b"ARROW1\0": "an Arrow or Feather table; read it with pyarrow or Polars",
    b"Obj\x01": "an Avro file; read it with fastavro, Polars or DuckDB",
    b"\x89MCAP0\r\n": "an MCAP recording; read it with the mcap package",
    b"SQLite format 3\0": "an SQLite database",
    b"GGUF": "a GGUF model",
    (b"\xff\xfe", b"\xfe\xff"): "UTF-16 text; save it as UTF-8",
    (b"\xfd7zXZ\0", b"BZh91AY&SY", b"7z\xbc\xaf\x27\x1c"): (
        f"compressed with xz, bzip2 or 7-Zip; {_UNPACK}"
    ),
}


def failed_download(head: bytes) -> str | None:
    """What a download or a clone left in place of the real file, if that is what this is."""
    start = head[:1024].removeprefix(b"\xef\xbb\xbf").lstrip().lower()
    if start.startswith(b"version https://git-lfs"):
        return "a Git LFS pointer, whose content was never fetched; run `git lfs pull`"
    if start.startswith((b"<!doctype html", b"<html", b"<head", b"<body", b"<!--")):
        return "a web page (HTML); download the raw file instead of the page that shows it"
    if start.startswith(b"<?xml"):
        return "XML, as a storage service's error page is; download it again"
    return None


def identify(head: bytes) -> str | None:
    """What a file that starts this way is, if it is known not to be one message."""
    if found := failed_download(head):
        return found
    for signature, description in _SIGNATURES.items():
        if head.startswith(signature):
            return description
    if head[2:8] == b"\0\0TFL3":
        return "a TensorFlow Lite (TFLite) model, which is a FlatBuffer and not a protobuf"
    if head.startswith(b"PK\x03\x04"):
        if b"metadata.json" in head[:1024] or b"config.json" in head[:1024]:
            return KERAS
        return "a PyTorch model" if b"data.pkl" in head[:1024] else f"a zip archive; {_UNPACK}"
    if head[257:263] == b"ustar\0" or head[257:265] == b"ustar  \0":
        return f"a tar archive; {_UNPACK}"
    if head[4:10] == b'\0\0\0\0{"':
        return "in the safetensors format"
    if holds_records(head):
        return RECORDS
    if head and not head.strip(b"\0"):
        return "filled with zero bytes at its start; copy or download it again"
    return None


def identify_table(name: str, data: bytes) -> str | None:
    """Whether the file is a checkpoint's index, or a whole one of the old format."""
    if data[-len(TABLE_MAGIC) :] != TABLE_MAGIC:
        return None
    if name.endswith(".index"):
        return f"a checkpoint's index; {_WEIGHTS}"
    return f"a single-file (V1) checkpoint, or an index that has lost its suffix; {_WEIGHTS}"
