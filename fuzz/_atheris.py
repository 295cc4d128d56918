"""Runs one target under atheris.

The arguments are an extension, the target, a folder for failing inputs, and libFuzzer's own.
"""

import importlib
import importlib.util
import random
import sys
import traceback
from collections.abc import Callable
from pathlib import Path

import atheris

Check = Callable[[bytes], None]


def load_extension(path: str) -> None:
    """Puts an instrumented build in place of the installed one."""
    spec = importlib.util.spec_from_file_location("tfwire._native", path)
    assert spec and spec.loader
    sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[spec.name])


def keeping_failures(check: Check, folder: Path) -> Check:
    """Goes on after an exception, and keeps the shortest input for each line that raises one."""
    shortest: dict[str, int] = {}

    def run(data: bytes) -> None:
        try:
            check(data)
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # a panic is no Exception
            frame = traceback.extract_tb(error.__traceback__)[-1]
            name = f"failure-{type(error).__name__}-{Path(frame.filename).stem}-{frame.lineno}"
            if name not in shortest:
                traceback.print_exc()
            if len(data) < shortest.get(name, sys.maxsize):
                shortest[name] = len(data)
                (folder / name).write_bytes(data)

    return run


def main() -> None:
    extension, name, folder = (sys.argv.pop(1) for _ in range(3))
    if extension:
        load_extension(extension)
    # The hook stays, since tfwire imports most of itself on first use.
    with atheris.instrument_imports(include=["tfwire"], enable_loader_override=False):
        target = importlib.import_module(f"fuzz.targets.{name}")

        def mutate(data: bytes, most: int, seed: int) -> bytes:
            if seed % 2 and hasattr(target, "mutate"):
                return bytes(target.mutate(data, random.Random(seed))[:most])
            return bytes(atheris.Mutate(data, most))

        atheris.Setup(sys.argv, keeping_failures(target.check, Path(folder)), custom_mutator=mutate)
        atheris.Fuzz()


main()
