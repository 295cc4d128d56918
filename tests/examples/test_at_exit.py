"""Examples and columns, once the main thread has ended."""

import threading

import pytest

from tests.support.process import run_python
from tfwire import examples

PROGRAM = """
import atexit, io, threading, tfwire

def job():
    from tfwire import examples

    file = io.BytesIO()
    examples.write(file, {"a": [1, 2]}, threads=2)
    file.seek(0)
    print(next(examples.read_numpy(file, {"a": "int64"}, threads=2))["a"].tolist())
    if tfwire.backend == "rust":
        tfwire.columns.decode([b""], tfwire.NodeDef, fields=["name"], threads=2)
"""


@pytest.mark.parametrize(
    "start",
    [
        "atexit.register(job)",
        "threading.Thread(target=lambda: (threading.main_thread().join(), job())).start()",
    ],
)
def test_a_first_use_after_the_main_thread(start):
    done = run_python(PROGRAM + start)
    assert (done.stdout, done.stderr) == ("[1, 2]\n", "")


def test_a_pandas_frame_is_written_at_exit():
    script = """
        import atexit, io, pandas, tfwire
        from tfwire import examples

        frame = pandas.DataFrame({"step": range(999), "wall_time": 1.5})
        atexit.register(lambda: print(examples.write(io.BytesIO(), frame, threads=2)))
        if tfwire.backend == "rust":
            atexit.register(tfwire.columns.write, io.BytesIO(), frame, tfwire.Event, threads=2)
    """
    assert run_python(script).stdout == "999\n"


def test_work_goes_on_where_no_thread_can_start(tmp_path, monkeypatch):
    def refuse(self):
        raise RuntimeError("can't create new thread at interpreter shutdown")

    monkeypatch.setattr(threading.Thread, "start", refuse)
    examples.write(tmp_path / "a", ({"a": [n]} for n in range(9)), threads=2)
    (batch,) = examples.read_numpy(tmp_path / "a", {"a": "int64"}, threads=2)
    assert batch["a"].tolist() == list(range(9))
