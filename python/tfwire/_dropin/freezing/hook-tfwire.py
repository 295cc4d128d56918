"""Tells PyInstaller to bundle all of tfwire, as files.

tfwire imports most of its modules by name when they are first used, and the drop-in and the
built-in schemas look for theirs on disk.
"""

from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files

__all__ = ["datas", "hiddenimports", "module_collection_mode"]

_PACKAGE = Path(__file__).parents[2]
# No program imports these by name; PyInstaller finds those that it does import.
_LEFT_OUT = {"__main__", "boot", "cli", "freezing", "spark"}

module_collection_mode = "py"
datas = collect_data_files("tfwire", include_py_files=True, excludes=["**/*.pyi", "**/*.pyc"])
_paths = (path.relative_to(_PACKAGE.parent).with_suffix("") for path in _PACKAGE.rglob("*.py"))
hiddenimports = ["tfwire._native"] + [
    ".".join(path.parts).removesuffix(".__init__")
    for path in _paths
    if _LEFT_OUT.isdisjoint(path.parts)
]
