"""Builds a wheel without the extension, for platforms with no Rust. It needs only Python."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=ROOT / "dist", help="where it goes")
    folder = parser.parse_args().folder.resolve()
    # maturin always compiles, so hatchling builds this one, from the same pyproject.toml.
    with tempfile.TemporaryDirectory() as builder:
        install = ["pip", "install", "--quiet", "--target", builder, "hatchling>=1.27"]
        subprocess.run([sys.executable, "-m", *install], check=True)
        subprocess.run(
            [sys.executable, "-m", "hatchling", "build", "--target=wheel", f"--directory={folder}"],
            cwd=ROOT,
            env=os.environ | {"PYTHONPATH": builder},
            check=True,
        )


if __name__ == "__main__":
    main()
