"""Messages from and to files."""

from tfwire._files._load import load
from tfwire._files._save import save

__all__ = ["load", "save"]
