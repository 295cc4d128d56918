"""The PyTorch example of docs/data.md, and what the page says of it. Run by tools/test-pytorch."""

import importlib
import multiprocessing
import subprocess
import sys

import numpy as np
import pytest

from tests.support.pages import ROOT, examples
from tfwire import examples as tf_examples

torch = pytest.importorskip("torch")
stateful = pytest.importorskip("torchdata.stateful_dataloader")

FILES, ROWS = 5, 40


@pytest.fixture
def train(tmp_path, monkeypatch):
    (example,) = (each for each in examples(ROOT / "docs/data.md") if each.file == "train.py")
    (tmp_path / "train.py").write_text(example.text, "utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    yield importlib.import_module("train")
    del sys.modules["train"]


@pytest.fixture
def paths(tmp_path):
    paths = [tmp_path / f"{number}.tfrecord" for number in range(FILES)]
    for number, path in enumerate(paths):
        tf_examples.write(path, {"id": np.arange(ROWS) + number * ROWS})
    return paths


def ids(batches):
    return [number for batch in batches for number in batch["id"].tolist()]


def test_the_example_runs_as_a_script(train):
    subprocess.run([sys.executable, train.__file__], cwd=ROOT, check=True, timeout=600)


@pytest.mark.parametrize("start", multiprocessing.get_all_start_methods())
def test_the_workers_of_all_ranks_give_each_row_once(train, paths, start):
    found = []
    for rank in range(2):
        dataset = train.Batches(paths, {"id": "int64"}, 7, rank, world_size=2)
        found += ids(
            torch.utils.data.DataLoader(dataset, None, num_workers=2, multiprocessing_context=start)
        )
    assert sorted(found) == list(range(FILES * ROWS))


@pytest.mark.parametrize("workers", [0, 2])
def test_a_stateful_loader_resumes_where_it_stopped(train, paths, workers):
    def loader():
        dataset = train.Batches(paths, {"id": "int64"}, 7)
        dataset.epoch = 3
        return stateful.StatefulDataLoader(dataset, None, num_workers=workers)

    first = loader()
    batches = iter(first)
    before = ids(next(batches) for _ in range(5))
    second = loader()
    second.load_state_dict(first.state_dict())
    after = ids(second)
    assert after == ids(batches)
    assert sorted(before + after) == list(range(FILES * ROWS))
