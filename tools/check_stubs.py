"""Checks with mypy's stubtest that every `.pyi` file matches its module on the current back end."""

import sys
from pathlib import Path

from mypy import stubtest

ROOT = Path(__file__).parents[1]


def main() -> int:
    source = ROOT / "python"
    modules = [
        ".".join(path.relative_to(source).with_suffix("").parts)
        for path in sorted(source.rglob("*.pyi"))
    ]
    options = ["--concise", "--mypy-config-file", str(ROOT / "pyproject.toml")]
    options += ["--allowlist", str(ROOT / "tools" / "stub_exceptions.txt")]
    options += ["--ignore-unused-allowlist"]  # which exceptions apply depends on the back end
    return stubtest.test_stubs(stubtest.parse_options([*options, *modules]))


if __name__ == "__main__":
    sys.exit(main())
