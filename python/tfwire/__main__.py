"""Runs the command line as `python -m tfwire`."""

from tfwire.cli import main

__all__: list[str] = []

if __name__ == "__main__":
    raise SystemExit(main())
