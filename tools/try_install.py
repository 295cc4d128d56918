"""Installs tfwire in a new environment outside the checkout, and uses it there."""

import argparse
import os
import shutil
import subprocess
import tempfile
import venv
from pathlib import Path

MODEL = Path(__file__).parents[1] / "examples" / "model"
CHECK = """
import importlib.resources, importlib.util, sys, tfwire
assert tfwire.backend == sys.argv[1], f"the back end is {tfwire.backend}"
assert not importlib.util.find_spec("google") and not importlib.util.find_spec("tensorflow")
for name in ("py.typed", "tensorflow/core/framework/graph_pb2.pyi"):
    assert importlib.resources.files("tfwire").joinpath(name).is_file(), f"{name} is missing"
for name in tfwire.__all__:
    getattr(tfwire, name)
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", help="a wheel, an sdist or a git URL, as pip takes it")
    parser.add_argument("--backend", choices=["rust", "python"], default="rust")
    options = parser.parse_args()
    source = options.source if "://" in options.source else os.path.abspath(options.source)
    environment = os.environ | {"PYTHONPATH": "", "TFWIRE_BACKEND": ""}

    with tempfile.TemporaryDirectory() as folder:
        venv.create(Path(folder, "env"), with_pip=True)
        scripts = Path(folder, "env", "Scripts" if os.name == "nt" else "bin")
        shutil.copytree(MODEL, Path(folder, "model"))
        for program, *arguments in [
            ["pip", "install", "--quiet", "--no-compile", source],
            ["python", "-c", CHECK, options.backend],
            ["tfwire", "show", "model"],
            ["tfwire", "check", "model"],
            ["protoc-gen-tfwire", "--help"],
        ]:
            command = [str(scripts / program), *arguments]
            subprocess.run(command, cwd=folder, env=environment, check=True, stdout=subprocess.PIPE)
    print(f"{options.source} installs and runs on the {options.backend} back end")


if __name__ == "__main__":
    main()
