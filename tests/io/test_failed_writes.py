"""Whatever writes a file, a full disk or a kill at any point leaves the old file whole."""

import os
from pathlib import Path

import pytest

import tfwire
from tests.support.disasters import in_child
from tests.support.writers import FULL, NOISE, write_with_room

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


@pytest.mark.parametrize(
    ("target", "write"),
    [
        ("graph.pb", "tfwire.save(graph, path)"),
        ("graph.json.gz", "tfwire.save(graph, path)"),
        ("saved_model.pb", "tfwire.save(model, 'out')"),
        ("rows.tfrecord", "write(path, b''.join(NOISE))"),
        ("rows.tfrecord.gz", "write(path, b''.join(NOISE))"),
        ("rows.tfrecord", "tfwire.examples.write(path, {'noise': NOISE})"),
        ("graph.pbtxt", "command('convert', 'graph.pb', path)"),
        ("weights.npz", "command('weights', 'graph.pb', '-o', path)"),
        ("weights.safetensors", "command('weights', 'graph.pb', '-o', path)"),
    ],
)
def test_the_old_file_stays(target, write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    value = {"tensor": tfwire.to_tensor(memoryview(b"".join(NOISE)))}
    node = {"name": "w", "op": "Const", "attr": {"value": value}}
    tfwire.save(tfwire.GraphDef(node=[node]), "graph.pb")
    os.mkdir("out")
    path = Path("out", target)

    def attempt(room, kills=False):
        path.write_bytes(b"old")
        status = in_child(write_with_room, write, str(path), room, kills)
        return status, path.read_bytes() == b"old", len(os.listdir("out"))

    assert attempt(1 << 30) == (0, False, 1)
    rooms = path.stat().st_size // 2, path.stat().st_size - 1
    for room in rooms:
        assert attempt(room) == (FULL, True, 1)  # an OSError, the old content, and no other file
    for room in rooms:
        status, is_old, _ = attempt(room, kills=True)
        assert is_old and status not in (0, FULL)
