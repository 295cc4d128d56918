"""Measures leaks. Use it in a new process, whose peak is not yet above what it holds."""

import gc
import sys
from contextlib import suppress
from pathlib import Path


def _peak():
    if sys.platform == "win32":
        import ctypes

        counters = (ctypes.c_size_t * 9)(72)  # PROCESS_MEMORY_COUNTERS, which starts with its size
        assert ctypes.windll.psapi.GetProcessMemoryInfo(ctypes.c_void_p(-1), counters, 72)
        return counters[1]
    import resource

    with suppress(OSError):  # on Linux, getrusage starts from the peak of the parent process
        return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def growth(action, times):
    """How many bytes the process's peak memory grows by over that many calls, after a warm-up."""
    for _ in range(100):
        action()
    before = _peak()
    for _ in range(times):
        action()
    return _peak() - before


def kept(action, times, watched):
    """How many more Python blocks, and references to the watched objects, the calls leave."""

    def count(calls):
        for _ in range(calls):
            action()
        # CPython's cache of attributes keeps the names that were looked up.
        (sys._clear_internal_caches if sys.version_info >= (3, 13) else sys._clear_type_cache)()
        gc.collect()
        return sys.getallocatedblocks(), sum(map(sys.getrefcount, watched))

    before, after = count(100), count(times)
    return after[0] - before[0], after[1] - before[1]
