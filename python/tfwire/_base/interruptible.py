"""Lets Ctrl-C end a long call that looks at no signals, and keeps it out of a short step."""

from __future__ import annotations

from contextlib import ExitStack, contextmanager

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import ParamSpec, TypeVar

    _P = ParamSpec("_P")
    _T = TypeVar("_T")

__all__ = ["call", "signals_held"]

_LONG = 16 << 20  # the slowest work, printing JSON, takes about 0.1 s for this many bytes


def call(size: int, work: Callable[_P, _T], *args: _P.args, **kwargs: _P.kwargs) -> _T:
    """Calls `work`, which lets go of the GIL and changes nothing that the caller can see.

    For an input of `size` bytes that is long, it runs on another thread, while this one waits and
    can be interrupted. The work then runs to its end unless the process exits.
    """
    if size < _LONG:
        return work(*args, **kwargs)

    import threading
    from concurrent.futures import Future, wait

    if threading.current_thread() is not threading.main_thread():
        return work(*args, **kwargs)
    outcome: Future[_T] = Future()

    def run() -> None:
        try:
            outcome.set_result(work(*args, **kwargs))
        except BaseException as error:
            outcome.set_exception(error)

    try:
        threading.Thread(target=run, name="tfwire", daemon=True).start()
    except RuntimeError:  # Python 3.12 starts no thread in an atexit function
        run()
    while wait([outcome], 0.05).not_done:  # on Windows, Ctrl-C ends no wait for a lock
        pass
    return outcome.result()


@contextmanager
def signals_held() -> Iterator[None]:
    """Puts off Ctrl-C, and a request to terminate, until the block has ended."""
    import signal

    held: list[int] = []

    def deliver() -> None:
        for number in dict.fromkeys(held):
            signal.raise_signal(number)

    with ExitStack() as stack:
        stack.callback(deliver)
        for name in "SIGTERM", "SIGBREAK", "SIGINT":
            if not (number := getattr(signal, name, None)):  # only Windows has Ctrl-Break
                continue
            if signal.getsignal(number) in (None, signal.SIG_IGN):
                continue
            try:
                handler = signal.signal(number, lambda number, _: held.append(number))
            except ValueError:  # not the main thread, which alone runs handlers
                break
            stack.callback(signal.signal, number, handler)
        yield
