"""Which files of a folder are logs, and which points of them TensorBoard draws."""

import gzip
import math
import os
import random
import subprocess
import warnings

import pytest

import tfwire
from tests.support.command import error, output
from tests.support.records import LOG, VERSION, Event, flip, framed, save, simple, tensor
from tfwire import events
from tfwire.records import DamageWarning

DATA = framed(VERSION, simple("loss", 0, 1))
SIDECARS = {
    f"._{LOG}": b"\0\5\x16\7\0\2\0\0Mac OS X        " + bytes(200),
    f".{LOG}.crc": b"crc\0\0\0\2\0\1\2\3\4",
    f"{LOG}\uf03aZone.Identifier": b"[ZoneTransfer]\r\nZoneId=3\r\n",
    f"{LOG}.gz": gzip.compress(DATA),
}
STRAYS = {
    f"{LOG}.md5": b"d41d8cd98f00b204e9800998ecf8427e",
    "tfevents.zip": b"PK\3\4" + bytes(26) + DATA,
    f"{LOG}.zeros": bytes(100),
}
posix = pytest.mark.skipif(os.name != "posix", reason="needs links and named pipes")


def values(path, **options):
    return events.scalars(path, **options).to_pydict()["value"]


@pytest.mark.parametrize("name", SIDECARS)
def test_a_sidecar_is_passed_over(tmp_path, name):
    (tmp_path / LOG).write_bytes(DATA)
    (tmp_path / name).write_bytes(SIDECARS[name])
    assert events.runs(tmp_path) == {".": [str(tmp_path / LOG)]}
    assert values(tmp_path) == values(tmp_path, skip_bad=True) == [1]


@pytest.mark.parametrize("skip_bad", [False, True])
@pytest.mark.parametrize("name", STRAYS)
def test_any_other_file_under_a_logs_name_warns(tmp_path, name, skip_bad):
    (tmp_path / LOG).write_bytes(DATA)
    (tmp_path / name).write_bytes(STRAYS[name])
    with pytest.warns(DamageWarning, match=name):
        assert values(tmp_path, skip_bad=skip_bad) == [1]


def test_a_file_that_is_no_log_is_an_error_if_named_or_alone(tmp_path):
    (tmp_path / LOG).write_text("version https://git-lfs.github.com/spec/v1")
    for path in tmp_path, tmp_path / LOG:
        with pytest.raises(tfwire.DecodeError, match="Git LFS"):
            events.scalars(path)


def test_hidden_compressed_empty_and_damaged_logs_are_still_logs(tmp_path):
    (tmp_path / f".{LOG}").write_bytes(DATA)
    (tmp_path / f"{LOG}.gz").write_bytes(gzip.compress(DATA))
    (tmp_path / f"{LOG}.new").touch()
    assert values(tmp_path) == [1, 1]
    (tmp_path / f"{LOG}.new").write_bytes(flip(DATA, 0))
    with pytest.warns(DamageWarning, match="damaged from the start"):
        assert values(tmp_path, skip_bad=True) == [1, 1, 1]


def test_an_unreadable_folder_warns(tmp_path, monkeypatch):
    def listdir(path, real=os.listdir):
        if path.endswith("locked"):
            raise PermissionError(13, "Permission denied", path)
        return real(path)

    for run in "locked", "open":
        save(tmp_path / run / LOG, VERSION)
    monkeypatch.setattr(os, "listdir", listdir)
    with pytest.warns(DamageWarning, match="locked: it cannot be read .Permission denied"):
        assert list(events.runs(tmp_path)) == ["open"]


def test_what_rsync_has_not_finished_is_passed_over(tmp_path):
    for name in LOG, f".{LOG}.Ab3xYz", f".~tmp~/{LOG}":
        save(tmp_path / name, VERSION)
    assert events.runs(tmp_path) == {".": [str(tmp_path / LOG)]}


@pytest.fixture
def no_inodes(monkeypatch):
    def stat(*arguments, real=os.stat, **options):
        mode, _, *rest = real(*arguments, **options)
        return os.stat_result([mode, 0, *rest])

    monkeypatch.setattr(os, "stat", stat)


def test_an_output_is_told_from_the_input_where_inode_numbers_are_zero(tmp_path, no_inodes):
    for name in "log.csv", "old.csv":
        (tmp_path / name).write_bytes(DATA)
    assert "1 point" in output("scalars", tmp_path / "log.csv", "-o", tmp_path / "old.csv")
    assert "same file" in error("scalars", tmp_path / "log.csv", "-o", f"{tmp_path}/./log.csv")


@posix
def test_runs_are_found_where_inode_numbers_are_zero(tmp_path, no_inodes):
    runs = [".", "a", "a/b", *map(str, range(101))]
    for run in runs:
        save(tmp_path / run / LOG, VERSION)
    (tmp_path / "a" / "up").symlink_to(tmp_path)
    assert sorted(events.runs(tmp_path)) == sorted(runs)


def add_links_and_pipes(root, run):
    (root / "latest").symlink_to(root / run)
    (root / run / "up").symlink_to(root)
    (root / run / f"{LOG}.broken").symlink_to(root / "gone")
    os.mkfifo(root / run / f"{LOG}.pipe")


@posix
def test_a_link_to_a_run_does_not_take_its_place(tmp_path):
    save(tmp_path / "run" / LOG, VERSION)
    add_links_and_pipes(tmp_path, "run")
    assert events.runs(tmp_path) == {run: [str(tmp_path / run / LOG)] for run in ("latest", "run")}


@posix
def test_links_that_fork_at_every_level_are_refused(tmp_path):
    for level in range(30):
        (tmp_path / str(level)).mkdir()
        for name in "ab":
            (tmp_path / str(level) / name).symlink_to(tmp_path / str(level + 1))
    with pytest.raises(tfwire.Error, match="in more than 100 ways"):
        events.runs(tmp_path / "0")


def attempt(rng):
    """The events of one try at a job, which may start at any step and may go back."""
    step = rng.randint(-5, 40)
    yield VERSION
    if rng.random() < 0.5:
        yield Event(wall_time=100, step=step, session_log={"status": "START"})
    for _ in range(rng.randint(1, 60)):
        step += rng.choice([0, 0, 1, 1, 1, 1, 2, 5, -3])
        tag, value = rng.choice("abc"), rng.randrange(1000)
        new_style = tensor(tag, step, dtype=1, float_val=[value])
        event = new_style if tag == "c" else simple(tag, step, value)
        # Not NaN, which the server takes for damage: it drops the rest of that file.
        event.wall_time = rng.random() if rng.random() < 0.95 else math.inf
        yield event


def curves_in_tensorboard(root):
    import grpc
    import tensorboard_data_server
    from tensorboard.context import RequestContext
    from tensorboard.data import grpc_provider

    port = root.with_name("port")
    command = [tensorboard_data_server.server_binary(), "--logdir", root, "--port-file", port]
    command += ["--host=127.0.0.1", "--port=0", "--reload=once", "--die-after-stdin", "--verbose"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as server:
        assert any(b"Finished load cycle" in line for line in server.stderr)
        address = f"127.0.0.1:{int(port.read_text())}"
        with grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]) as channel:
            provider = grpc_provider.GrpcDataProvider(address, grpc_provider.make_stub(channel))
            runs = provider.list_runs(RequestContext(), experiment_id="")
            found = provider.read_scalars(
                RequestContext(), experiment_id="", plugin_name="scalars", downsample=10_000
            )
        server.kill()
    return {run.run_name for run in runs}, {
        (run, tag): [(point.step, point.wall_time, point.value) for point in points]
        for run, tags in found.items()
        for tag, points in tags.items()
    }


@posix
@pytest.mark.tensorflow
def test_runs_and_resumed_curves_are_those_of_tensorboards_server(tmp_path):
    rng, root = random.Random(0), tmp_path / "logs"
    runs = [".", "run", "run/eval", ".hidden", "_temporary", "tfevents", "a b/[é]*"]
    for run in [*runs, *map(str, range(60))]:
        names = [LOG, f"{LOG}.9", f"{LOG}.10", f".{LOG}.part", "Z.tfevents", "é.tfevents"]
        for name in [LOG, *rng.sample(names, rng.randint(0, 3))]:
            save(root / run / name, *attempt(rng))
        for name, content in rng.sample([*SIDECARS.items(), *STRAYS.items()], 2):
            (root / run / name).write_bytes(content)
    save(root / "only a sidecar" / f"._{LOG}").write_bytes(SIDECARS[f"._{LOG}"])
    add_links_and_pipes(root, "run")

    curves = {}
    with warnings.catch_warnings(action="ignore", category=DamageWarning):
        listed, table = set(events.runs(root)), events.scalars(root, keep="resumed")
    for run, tag, *point in zip(*table.to_pydict().values(), strict=True):
        curves.setdefault((run, tag), []).append(tuple(point))
    assert len(curves) > 150
    served, drawn = curves_in_tensorboard(root)
    assert listed == served
    for key in sorted({*curves, *drawn}):
        assert curves.get(key) == drawn.get(key), key
