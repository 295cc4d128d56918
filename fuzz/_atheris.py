"""Runs one target under atheris. The arguments are an extension, the target, and libFuzzer's."""

import importlib
import importlib.util
import random
import sys

import atheris


def load_extension(path: str) -> None:
    """Puts an instrumented build in place of the installed one."""
    spec = importlib.util.spec_from_file_location("tfwire._native", path)
    assert spec and spec.loader
    sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[spec.name])


def main() -> None:
    extension, name = sys.argv.pop(1), sys.argv.pop(1)
    if extension:
        load_extension(extension)
    # The hook stays, since tfwire imports most of itself on first use.
    with atheris.instrument_imports(include=["tfwire"], enable_loader_override=False):
        target = importlib.import_module(f"fuzz.targets.{name}")

        def mutate(data: bytes, most: int, seed: int) -> bytes:
            if seed % 2 and hasattr(target, "mutate"):
                return bytes(target.mutate(data, random.Random(seed))[:most])
            return bytes(atheris.Mutate(data, most))

        atheris.Setup(sys.argv, target.check, custom_mutator=mutate)
        atheris.Fuzz()


main()
