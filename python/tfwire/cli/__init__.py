"""The `tfwire` command."""

from tfwire.cli._main import main

__all__ = ["main"]
