"""What differs between the systems that the tests run on."""

import os
import sys
import tempfile
from functools import cache

import pytest

WINDOWS = sys.platform == "win32"
only_windows = pytest.mark.skipif(not WINDOWS, reason="is about Windows")


def not_windows(lacks):
    return pytest.mark.skipif(WINDOWS, reason=f"Windows has no {lacks}")


@cache
def has_symlinks():
    """Windows makes one only for a privileged user, and Wine only pretends to."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            os.symlink("target", link := os.path.join(folder, "link"))
        except OSError:
            return False
        return os.path.islink(link)


def symlink(target, link):
    """As `os.symlink`, or skips the test."""
    if not has_symlinks():
        pytest.skip("symbolic links cannot be made here")
    os.symlink(os.path.normpath(target), link)
