"""Runs fuzzers one after another. They need Linux on x86-64, cargo-fuzz and the `fuzz` extra.

A `core-` fuzzer runs the Rust core alone, under cargo-fuzz with AddressSanitizer. The others run
under atheris, on a build of the extension with coverage and overflow checks, or on the fallback if
TFWIRE_BACKEND=python. Each keeps its corpus, and any input that fails, in .cache/fuzz/NAME.
"""

import argparse
import os
import pkgutil
import random
import subprocess
import sys
import time
from importlib import import_module
from pathlib import Path

import tfwire
from fuzz import schemas, targets

ROOT = Path(__file__).parents[1]
WORK = ROOT / ".cache" / "fuzz"
NAMES = [
    *(f"core-{path.stem}" for path in sorted(ROOT.glob("rust/fuzz/fuzz_targets/*.rs"))),
    *(module.name for module in pkgutil.iter_modules(targets.__path__)),
]

_SEEDS = 300
_SEEDED_AS = {"tables": "columns"}
_HOST = "x86_64-unknown-linux-gnu"  # naming it keeps the flags away from build scripts
_INSTRUMENT = (
    "-Cdebug-assertions -Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-level=3 "
    "-Cllvm-args=-sanitizer-coverage-inline-8bit-counters -Cllvm-args=-sanitizer-coverage-pc-table "
    "-Cllvm-args=-sanitizer-coverage-trace-compares"
)


def write_seeds(target: str, corpus: Path) -> None:
    seed, rng = import_module(f"fuzz.targets.{target}").seed, random.Random(0)
    corpus.mkdir(parents=True, exist_ok=True)
    for number in range(_SEEDS):
        (corpus / f"seed-{number}").write_bytes(seed(rng))


def run_core(target: str, arguments: list[str]) -> int:
    table = WORK / "schema.tsv"
    table.write_text(schemas.as_table(), "utf-8")
    command = ["cargo", "fuzz", "run", "--fuzz-dir=rust/fuzz", f"--target-dir={WORK / 'core'}"]
    command += ["--codegen-units=16", target, arguments[0], "--", *arguments[1:]]
    # The sanitizer is an unstable option of the compiler.
    settings = {"RUSTC_BOOTSTRAP": "1", "TFWIRE_FUZZ_SCHEMA": str(table)}
    return subprocess.call(command, cwd=ROOT, env=os.environ | settings)


def build_extension() -> Path:
    folder = WORK / "extension"
    command = ["cargo", "build", "--package=tfwire-python", "--profile=quick"]
    command += [f"--target={_HOST}", f"--target-dir={folder}"]
    settings = {
        "RUSTFLAGS": _INSTRUMENT,
        "PYO3_PYTHON": sys.executable,
        "PYO3_BUILD_EXTENSION_MODULE": "1",
    }
    subprocess.run(command, cwd=ROOT, env=os.environ | settings, check=True)
    return folder / _HOST / "quick" / "lib_native.so"


def run_atheris(target: str, arguments: list[str]) -> int:
    import atheris

    extension = str(build_extension()) if tfwire.backend == "rust" else ""
    command = [sys.executable, "-m", "fuzz._atheris", extension, target, str(WORK / target)]
    # The extension's coverage hooks are in libFuzzer, so that has to be loaded first.
    settings = {"LD_PRELOAD": f"{atheris.path()}/ubsan_with_fuzzer.so", "PYTHONMALLOC": "debug"}
    start = time.time()
    status = subprocess.call([*command, *arguments], cwd=ROOT, env=os.environ | settings)
    return status or sum(path.stat().st_mtime > start for path in WORK.glob(f"{target}/failure-*"))


def main() -> None:
    parser = argparse.ArgumentParser("python -m fuzz", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"of {', '.join(NAMES)} (default: all)")
    parser.add_argument("--seconds", type=int, default=600, help="for each (default: 600)")
    parser.add_argument("--input", type=Path, help="run this one input, to reproduce a failure")
    options = parser.parse_args()
    if unknown := set(options.names) - set(NAMES):
        parser.error(f"no such fuzzer: {', '.join(sorted(unknown))}")
    failed = []
    for name in options.names or NAMES:
        target, folder = name.removeprefix("core-"), WORK / name
        write_seeds(_SEEDED_AS.get(target, target), folder / "corpus")
        arguments = [
            str((options.input or folder / "corpus").resolve()),
            f"-artifact_prefix={folder}/",
            f"-max_total_time={options.seconds}",
            "-max_len=4096",
            "-timeout=30",
            "-print_final_stats=1",
            "-rss_limit_mb=2048",
            "-malloc_limit_mb=2048",
        ]
        if (run_atheris if name == target else run_core)(target, arguments):
            failed.append(name)
    if failed:
        sys.exit(f"failed: {', '.join(failed)}; the inputs are in {WORK}")


if __name__ == "__main__":
    main()
