"""Threads with little stack, which a recursion over a deep tree would overflow."""

import sys
import threading

import tfwire


def on_a_small_stack(work, kibibytes=128):
    # Python 3.13 overflows one when it frees any deep objects of its own, such as the fallback's.
    if tfwire.backend == "rust" or sys.version_info[:2] != (3, 13):
        threading.stack_size(kibibytes << 10)
    thread = threading.Thread(target=work)
    thread.start()
    thread.join()
