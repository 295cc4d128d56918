"""`events.Writer`, the tables of what is not a scalar, and `tfwire runs`."""

import io
import math
import os
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image

from tests.support.command import document, error, output
from tests.support.process import run_python
from tests.support.records import LOG, VERSION, Event, save, tensor
from tfwire import events, records
from tfwire.records import DamageWarning

RNG = np.random.default_rng(0)
NUMBERS = RNG.standard_normal(1000)
PIXELS = RNG.integers(256, size=(5, 7, 3), dtype=np.uint8)
SETTINGS = {"lr": 0.25, "layers": 3, "opt": "adam", "bias": True}


def pixels(png):
    return np.asarray(Image.open(io.BytesIO(png)))


@pytest.fixture
def logdir(tmp_path):
    with events.Writer(tmp_path / "a") as writer:
        writer.hparams(SETTINGS)
        writer.scalar("loss", np.float32(0.5), np.int64(3))
        writer.histogram("weights", NUMBERS, 4)
        writer.image("picture", PIXELS, 5)
        writer.text("note", "é *b*", 6)
    return tmp_path


def assert_holds_everything(logdir, step):
    """The values above, as the run `a`."""
    (text,) = events.text(logdir, "note").to_pylist()
    assert (text["run"], text["tag"], text["step"], text["text"]) == ("a", "note", step, "é *b*")
    (image,) = pa.table(events.images(logdir, "pic*")).to_pylist()
    assert (image["width"], image["height"]) == (7, 5)
    np.testing.assert_array_equal(pixels(image["image"]), PIXELS)
    (buckets,) = pa.table(events.histograms(logdir)).to_pylist()
    edges = [-math.inf, *buckets["right"][:-1], math.inf]
    assert buckets["count"] == np.histogram(NUMBERS, edges)[0].tolist()
    assert (buckets["left"][0], buckets["right"][-1]) == pytest.approx((min(NUMBERS), max(NUMBERS)))
    assert len(events.images(logdir, "other")) == 0


def test_what_is_written_reads_back(logdir):
    assert_holds_everything(logdir, 6)
    table = pickle.loads(pickle.dumps(events.hparams(logdir)))
    assert pa.table(table).to_pylist() == table.to_pylist() == [{"run": "a", **SETTINGS}]
    assert list(map(str, pa.table(table).schema.types)) == [
        "string",
        "bool",
        "int64",
        "double",
        "string",
    ]
    assert events.hparams(logdir, "l?").column_names == ["run", "lr"]


def test_scalars_are_events_to_upb(tmp_path):
    points = [("a", 0, 0.0), ("é" * 200, -1, 1e39), ("a", 2**63 - 1, -0.1), ("", 300, -math.inf)]
    with events.Writer(tmp_path) as writer:
        for tag, step, value in points:
            writer.scalar(tag, value, step, wall_time=2.5)
        for tag, value, step in [("a", 1, 2**63), ("a", 1, 0.5), (None, 1, 0), ("a", [1, 2], 0)]:
            with pytest.raises((TypeError, ValueError)):
                writer.scalar(tag, value, step)
    first, *rest = map(Event.FromString, records.read(writer.path))
    assert first.file_version == "brain.Event:2"
    assert rest == [
        Event(wall_time=2.5, step=step, summary={"value": [{"tag": tag, "simple_value": value}]})
        for tag, step, value in points
    ]
    with pytest.raises(ValueError, match="closed"):
        writer.scalar("a", 1, 1)


@pytest.mark.parametrize(
    "values", [[], [7], [1e300] * 2, [-1.7e308, 1.7e308], [1, 1 + 2e-16], [[True]]]
)
def test_any_numbers_make_a_histogram(tmp_path, values):
    with events.Writer(tmp_path) as writer, pytest.warns(UserWarning, match="NaN"):
        writer.histogram("h", [*np.ravel(values), math.nan], 0)
    assert sum(events.histograms(tmp_path)["count"][0]) == len(values)


def test_images_of_every_form(tmp_path):
    grey = PIXELS[..., 0]
    with events.Writer(tmp_path) as writer:
        for image in (grey, grey[..., None], grey / 255, Image.fromarray(grey), grey.tolist()):
            writer.image("i", image, 0)
        for image in (np.moveaxis(PIXELS, -1, 0), np.array([[256]]), b"GIF89a"):
            with pytest.raises(ValueError, match="image"):
                writer.image("i", image, 0)
    assert [pixels(png).tolist() for png in events.images(tmp_path)["image"]] == [grey.tolist()] * 5


@pytest.mark.parametrize("end", ["writer.flush(); os.kill(os.getpid(), 9)", "raise SystemExit"])
def test_points_outlive_the_process(tmp_path, end):
    start = f"import os, tfwire; writer = tfwire.events.Writer({str(tmp_path)!r})"
    fork = "os.wait() if os.fork() else exit()" if hasattr(os, "fork") else ""
    run_python(f"{start}\nwriter.scalar('a', 1, 2)\n{fork}\n{end}", check=False)
    assert events.scalars(tmp_path)["step"].tolist() == [2]


def test_threads_share_a_writer(tmp_path):
    with events.Writer(tmp_path, flush_secs=0) as writer, ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda step: writer.scalar("a", 1, step), range(500)))
    assert sorted(events.scalars(tmp_path)["step"]) == list(range(500))


def test_a_malformed_value_is_skipped_with_a_warning(tmp_path):
    plugins = ("text", "images", "histograms")
    save(
        tmp_path / LOG, VERSION, *(tensor("t", 0, name, dtype=1, float_val=[1]) for name in plugins)
    )
    for plugin in plugins:
        with pytest.warns(DamageWarning, match="malformed 't'"):
            assert len(getattr(events, plugin)(tmp_path)) == 0


def test_what_tensorboardx_writes(tmp_path):
    run_python(f"""
import numpy as np, tensorboardX
with tensorboardX.SummaryWriter({str(tmp_path / "a")!r}) as writer:
    writer.add_scalar("loss", 0.5, 1)
    writer.add_text("note", "é *b*", 2)
    writer.add_image("picture", np.uint8({PIXELS.tolist()}), 2, dataformats="HWC")
    writer.add_histogram("weights", np.random.default_rng(0).standard_normal(1000), 2)
    writer.add_hparams({{"lr": 0.25, "opt": "adam"}}, {{"best": 2}})
""")
    assert_holds_everything(tmp_path, 2)
    run = {"run": "a", "hparams": {"lr": 0.25, "opt": "adam"}, "metrics": {"loss": 0.5, "best": 2}}
    assert document("runs", tmp_path) == {"runs": [run]}


@pytest.mark.tensorflow
def test_what_tensorflow_2_writes(tmp_path, tf):
    from tensorboard.plugins.hparams import api

    with tf.summary.create_file_writer(str(tmp_path / "a")).as_default():
        api.hparams(SETTINGS)
        tf.summary.text("note", "é *b*", 2)
        tf.summary.image("picture", PIXELS[None], 2)
        tf.summary.histogram("weights", NUMBERS, 2)
        tf.summary.flush()
    assert_holds_everything(tmp_path, 2)
    assert events.hparams(tmp_path).to_pylist() == [{"run": "a", **SETTINGS}]


@pytest.mark.tensorflow
def test_what_tensorflow_1_writes(tmp_path, tf):
    v1 = tf.compat.v1
    with tf.Graph().as_default(), v1.Session() as session:
        v1.summary.text("note", tf.constant("é *b*"))
        v1.summary.image("picture", PIXELS[None])
        v1.summary.histogram("weights", NUMBERS)
        later = v1.summary.text("later", tf.constant(["x", "y"]))
        with v1.summary.FileWriter(str(tmp_path / "a")) as writer:
            writer.add_summary(session.run(v1.summary.merge_all()), 2)
            writer.add_summary(session.run(later), 3)  # with no metadata
    assert_holds_everything(tmp_path, 2)
    assert events.text(tmp_path, "later")["text"].tolist() == ["x", "y"] * 2


@pytest.mark.tensorflow
def test_tensorboard_serves_each_kind(logdir):
    from tensorboard import default, program
    from tensorboard.backend.application import TensorBoardWSGIApp
    from werkzeug.test import Client

    board = program.TensorBoard(default.get_plugins())
    board.configure(
        logdir=str(logdir), load_fast="false", reload_interval=0, reload_task="blocking"
    )
    client = Client(
        TensorBoardWSGIApp(board.flags, board.plugin_loaders, board._make_data_provider()[0])
    )

    def get(route, tag):
        (point,) = client.get(f"/data/plugin/{route}?run=a&tag={tag}").json
        return point

    assert get("scalars/scalars", "loss")[1:] == [3, 0.5]
    counts, edges = np.histogram(NUMBERS, 30)
    expected = np.transpose([edges[:-1], edges[1:], counts])
    np.testing.assert_allclose(get("histograms/histograms", "weights")[2], expected, rtol=1e-6)
    assert "é <em>b</em>" in get("text/text", "note")["text"]
    query = get("images/images", "picture")["query"]
    png = client.get(f"/data/plugin/images/individualImage?{query}").data
    np.testing.assert_array_equal(pixels(png), PIXELS)
    request = {"sliceSize": 9, "allowedStatuses": ["STATUS_UNKNOWN"]}
    (group,) = client.post("/data/plugin/hparams/session_groups", json=request).json[
        "sessionGroups"
    ]
    assert group["hparams"] == SETTINGS and group["metricValues"][0]["value"] == 0.5


def test_runs_are_compared_by_their_last_values(tmp_path):
    logs = tmp_path / "logs"
    for run, lr, losses in [
        ("=a", 1, [9, 3]),
        ("b", 0.5, [1, 2]),
        ("c", "auto", [math.nan]),
        ("d", 2, []),
    ]:
        with events.Writer(logs / run) as writer:
            writer.hparams({"lr": lr, "loss": "mse"})
        with events.Writer(logs / run / "train" if run == "b" else logs / run) as writer:
            for step, loss in enumerate(losses):
                writer.scalar("loss", loss, step)
    assert [line.split() for line in output("runs", logs, "--sort", "loss").splitlines()] == [
        ["run", "hparams.loss", "lr", "loss"],
        ["b/train", "mse", "0.5", "2"],
        ["=a", "mse", "1", "3"],
        ["c", "mse", "auto", "nan"],
        ["d", "mse", "2"],
    ]
    output("runs", logs, "--sort", "loss", "--reverse", "-o", tmp_path / "runs.parquet")
    assert pq.read_table(tmp_path / "runs.parquet")["run"].to_pylist() == [
        "=a",
        "b/train",
        "c",
        "d",
    ]
    output("runs", logs, "-o", tmp_path / "runs.csv")
    assert (tmp_path / "runs.csv").read_text().splitlines()[1] == '"\'=a","mse","1",3.0'
    assert "did you mean" in error("runs", logs, "--sort", "los")


def test_json_of_runs_that_share_no_tag_needs_no_cell_for_each_pair(tmp_path, monkeypatch):
    for run, value in [("a", 2), ("b", 1), ("c", 3)]:
        with events.Writer(tmp_path / run) as writer:
            writer.scalar(f"only_{run}", value, 0)
    monkeypatch.delattr("tfwire.cli._runs.table_of")
    rows = document("runs", tmp_path, "--sort", "only_b")["runs"]
    assert [row["metrics"] for row in rows] == [{"only_b": 1}, {"only_a": 2}, {"only_c": 3}]
