"""`events.follow`."""

import gzip
import json
import random
import shutil
import subprocess
import sys

import pytest

from tests.support.records import LOG, VERSION, flip, framed, simple
from tfwire import DecodeError, events
from tfwire.events import _follow
from tfwire.records import DamageWarning

DATA = framed(VERSION, *(simple("loss", step, step / 2) for step in range(3)))


@pytest.fixture
def follow(monkeypatch):
    """Follows a folder, with one of `changes` in place of each wait."""

    def follow(path, changes, **options):
        points, rest = [], iter(changes)

        def sleep(_):
            if not (change := next(rest, None)):
                raise TimeoutError
            change()

        monkeypatch.setattr(_follow.time, "sleep", sleep)
        with pytest.raises(TimeoutError):
            points.extend((p.run, p.step, p.value) for p in events.follow(path, **options))
        return points

    return follow


def appends(path, data):
    def change():
        path.parent.mkdir(exist_ok=True)
        with path.open("ab") as file:
            file.write(data)

    return change


@pytest.mark.parametrize("size", [1, 7, 50])
def test_a_log_may_grow_by_any_amount_and_is_read_once(tmp_path, follow, size):
    read = []
    changes = [appends(tmp_path / LOG, DATA[at : at + size]) for at in range(0, len(DATA), size)]
    assert follow(tmp_path, changes, progress=read.append) == [
        (".", 0, 0),
        (".", 1, 0.5),
        (".", 2, 1),
    ]
    assert sum(read) == len(DATA)


def test_new_folders_files_and_runs_are_noticed(tmp_path, follow):
    root = tmp_path / "logs"
    changes = [
        appends(root / LOG, framed(simple("loss", 1, 1), simple("other", 1, 1))),
        appends(root / "b" / LOG, framed(simple("loss", 2, 2))),
        appends(root / f"{LOG}2", framed(simple("loss", 3, 3))),
        (root / "b" / LOG).unlink,
        appends(root / LOG, framed(simple("loss", 4, 4))),
    ]
    with pytest.warns(UserWarning, match="does not exist yet"):
        points = follow(root, changes, tags="lo*")
    assert points == [(".", 1, 1), ("b", 2, 2), (".", 3, 3), (".", 4, 4)]


def test_a_stray_gives_a_warning_and_a_shrunken_file_its_new_points(tmp_path, follow):
    (tmp_path / "tfevents.txt").write_text("notes about the experiment")
    (tmp_path / LOG).write_bytes(DATA)
    with pytest.warns(DamageWarning) as caught:
        points = follow(tmp_path, [lambda: (tmp_path / LOG).write_bytes(framed(simple("a", 9, 9)))])
    assert [step for _, step, _ in points] == [0, 1, 2, 9] and len(caught) == 1


def log(steps):
    return framed(VERSION, *(simple("loss", step, 1) for step in steps))


@pytest.mark.filterwarnings("ignore::tfwire.records.DamageWarning")
@pytest.mark.parametrize("seed", range(30))
def test_each_point_comes_once_whatever_happens_to_its_file(tmp_path, follow, seed):
    rng, path, total = random.Random(seed), tmp_path / "run" / LOG, 0
    path.parent.mkdir()

    def changes():
        nonlocal path, total
        for turn in range(12):
            total += rng.randrange(20)
            data = log(range(total))
            part = data[: rng.randrange(len(data))]
            match rng.choice(["rsync", "cut", "allot", "edit", "copy", "gzip", "rename", "move"]):
                case "rsync":
                    (copy := path.with_name(f".{path.name}.Ab3xYz")).write_bytes(part)
                    yield
                    copy.write_bytes(data)
                    copy.replace(path)
                case "cut":
                    path.write_bytes(part)
                case "allot":
                    path.write_bytes(part.ljust(len(data), b"\0"))
                case "edit":
                    path.write_bytes(log(range(1, total, 2)))
                case "copy":
                    path.with_name(f"{LOG} ({turn})").write_bytes(data)
                case "gzip":
                    path.with_name(f"{LOG}.{turn}.gz").write_bytes(gzip.compress(data))
                case "rename" if turn:
                    path = path.rename(path.with_name(f"{LOG}.{turn}"))
                case "move":
                    path = path.parent.rename(tmp_path / str(turn)) / path.name
            yield
            path.write_bytes(data)
            yield

    steps = changes()
    points = follow(tmp_path, iter(lambda: next(steps, True) or (lambda: None), True))
    assert sorted(step for _, step, _ in points) == list(range(total))


def test_a_file_may_be_replaced_while_it_is_read(tmp_path):
    (tmp_path / LOG).write_bytes(log(range(3)))
    points = events.follow(tmp_path, timeout=0)
    assert next(points).step == 0
    (tmp_path / LOG).write_bytes(log([1000, 1, 1001, 1002, 1003]))
    assert [point.step for point in points] == [1, 2, 1000, 1001, 1002, 1003]


def test_equal_points_of_one_file_or_of_two_runs_all_count(tmp_path):
    appends(tmp_path / "a" / LOG, log([1, 1, -1, -2]))()
    shutil.copytree(tmp_path / "a", tmp_path / "b")
    points = [(point.run, point.step) for point in events.follow(tmp_path, timeout=0)]
    assert points == [(run, step) for run in "ab" for step in (1, 1, -1, -2)]


def test_a_copy_of_a_run_may_be_renamed(tmp_path, follow):
    for run in "ab":
        appends(tmp_path / run / LOG, log([1]))()
    changes = [
        lambda: (tmp_path / "b").rename(tmp_path / "c"),
        appends(tmp_path / "c" / LOG, log([2])),
    ]
    assert follow(tmp_path, changes) == [("a", 1, 1), ("b", 1, 1), ("c", 2, 1)]


def test_damage_is_an_error_unless_it_is_skipped(tmp_path):
    (tmp_path / LOG).write_bytes(flip(DATA, len(framed(VERSION)) + 14))
    with pytest.raises(DecodeError, match="checksum"):
        list(events.follow(tmp_path, timeout=0))
    with pytest.warns(DamageWarning):
        assert [p.step for p in events.follow(tmp_path / LOG, timeout=0, skip_bad=True)] == [1, 2]


def test_the_command_prints_each_point_as_it_comes(tmp_path):
    command = [sys.executable, "-m", "tfwire", "scalars", tmp_path, "--follow", "--json"]
    with (
        events.Writer(tmp_path / "a", flush_secs=0.01) as writer,
        subprocess.Popen(command, stdout=subprocess.PIPE) as process,
    ):
        try:
            for step in range(2):
                writer.scalar("loss", 0.5, step, wall_time=7)
                point = {"run": "a", "tag": "loss", "step": step, "wall_time": 7, "value": 0.5}
                assert json.loads(process.stdout.readline()) == point
        finally:
            process.kill()
