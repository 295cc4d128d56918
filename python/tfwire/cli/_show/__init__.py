"""`tfwire show`: what a file is, what it takes and returns, and how large it is."""

from tfwire.cli._show._command import command

__all__ = ["command"]
