"""TFRecords shaped like Criteo's click logs, and a training log."""

import functools
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import tfwire
from benches.harness import Case, Job, row
from tfwire import events, examples

RECORDS = 200_000
BATCH = 1024
SCALARS = 200_000
# The peers write slowly, so those rows take fewer.
WRITTEN = 50_000


@functools.cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="tfwire-bench-")


def _path(name: str) -> str:
    return str(Path(_scratch().name, name))


def _columns(rows: int) -> dict[str, Any]:
    """13 floats, and 26 category numbers from vocabularies of ten to ten million."""
    rng = np.random.default_rng(0)
    floats = {f"dense_{n}": rng.standard_normal(rows, np.float32) for n in range(13)}
    return floats | {f"sparse_{n}": rng.integers(10 ** (1 + n % 7), size=rows) for n in range(26)}


def _write_with_tensorflow(path: str, columns: dict[str, Any]) -> None:
    """Refills one message, which is quicker than building one for each row."""
    import tensorflow as tf

    example = tf.train.Example()
    lists = []
    for name, column in columns.items():
        feature = example.features.feature[name]
        values = (feature.float_list if column.dtype.kind == "f" else feature.int64_list).value
        values.append(0)
        lists.append(values)
    with tf.io.TFRecordWriter(path) as writer:
        for record in zip(*(column.tolist() for column in columns.values()), strict=True):
            for values, value in zip(lists, record, strict=True):
                values[0] = value
            writer.write(example.SerializeToString())


def _write_an_example_a_row(path: str, columns: dict[str, Any]) -> None:
    import tensorflow as tf

    def feature(value: float) -> Any:
        if isinstance(value, float):
            return tf.train.Feature(float_list=tf.train.FloatList(value=[value]))
        return tf.train.Feature(int64_list=tf.train.Int64List(value=[value]))

    with tf.io.TFRecordWriter(path) as writer:
        for record in zip(*(column.tolist() for column in columns.values()), strict=True):
            features = tf.train.Features(
                feature=dict(zip(columns, map(feature, record), strict=True))
            )
            writer.write(tf.train.Example(features=features).SerializeToString())


def _writing(peer: Any) -> Iterator[Case]:
    path, columns = _path("written.tfrecord"), _columns(WRITTEN)

    def afresh(write: Any) -> None:
        write(path, columns)
        Path(path).unlink()

    yield Case(f"{WRITTEN:,} records", lambda: afresh(examples.write), lambda: afresh(peer))


def _drain(batches: Any) -> None:
    for _ in batches:
        pass


def _reading(files: int, shuffle: int | None) -> Iterator[Case]:
    import tensorflow as tf

    paths, columns = [_path(f"read-{n}-of-{files}") for n in range(files)], _columns(RECORDS)
    for n, path in enumerate(paths):
        _write_with_tensorflow(path, {name: column[n::files] for name, column in columns.items()})
    features = {name: column.dtype.name for name, column in columns.items()}
    spec = {name: tf.io.FixedLenFeature([], dtype) for name, dtype in features.items()}

    def peer(**options: int) -> Job:
        records = tf.data.TFRecordDataset(paths, **options)
        dataset = (
            (records.shuffle(shuffle) if shuffle else records)
            .batch(BATCH)
            .map(lambda rows: tf.io.parse_example(rows, spec), num_parallel_calls=tf.data.AUTOTUNE)
            .prefetch(tf.data.AUTOTUNE)
        )
        return lambda: _drain(dataset.as_numpy_iterator())

    yield Case(
        f"{RECORDS:,} records",
        lambda: _drain(examples.read_numpy(paths, features, batch_size=BATCH, shuffle=shuffle)),
        [peer(), peer(num_parallel_reads=files)] if shuffle else peer(),
    )


@row("TFRecord of 39 features to arrays", peer="tf.data", needs="tensorflow")
def read_examples() -> Iterator[Case]:
    return _reading(1, None)


@row("The same from 8 files, with a shuffle buffer of 10,000", peer="tf.data", needs="tensorflow")
def read_shuffled() -> Iterator[Case]:
    return _reading(8, 10_000)


@row("The same from 8 files, with a shuffle buffer of 100", peer="tf.data", needs="tensorflow")
def read_barely_shuffled() -> Iterator[Case]:
    return _reading(8, 100)


@row("Arrays to that TFRecord", peer="one refilled Example", needs="tensorflow")
def write_examples() -> Iterator[Case]:
    return _writing(_write_with_tensorflow)


@row("Arrays to that TFRecord, usual idiom", peer="an Example a row", needs="tensorflow")
def write_examples_usually() -> Iterator[Case]:
    return _writing(_write_an_example_a_row)


@row("200,000 scalars from an event file", peer="EventAccumulator", needs="tensorboard")
def read_scalars() -> Iterator[Case]:
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    path = _path("events.out.tfevents.1.host")
    tags = [f"{split}/{metric}" for split in ("train", "eval") for metric in ("loss", "accuracy")]
    with tfwire.records.Writer(path) as writer:
        writer.write(tfwire.Event(wall_time=1.7e9, file_version="brain.Event:2"))
        for point, value in enumerate(np.random.default_rng(0).random(SCALARS).tolist()):
            event = tfwire.Event(wall_time=1.7e9 + point, step=point // len(tags))
            event.summary.value.add(tag=tags[point % len(tags)], simple_value=value)
            writer.write(event)

    def peer() -> object:
        accumulator = EventAccumulator(path, size_guidance={"scalars": 0}).Reload()
        return [accumulator.Scalars(tag) for tag in tags]

    yield Case("4 tags", lambda: events.scalars(path), peer)


@row("Write 5,000 scalars", peer="tensorboardX", needs="tensorboardX crc32c")
def write_scalars() -> Iterator[Case]:
    from crc32c import crc32c
    from tensorboardX import SummaryWriter, record_writer

    assert vars(record_writer)["crc32c"] is crc32c, "tensorboardX computes checksums in Python"

    def log(writer: Any, method: str) -> None:
        with tempfile.TemporaryDirectory() as folder, writer(folder) as opened:
            scalar = getattr(opened, method)
            for step in range(5000):
                scalar("train/loss", step / 7, step)

    yield Case("", lambda: log(events.Writer, "scalar"), lambda: log(SummaryWriter, "add_scalar"))
