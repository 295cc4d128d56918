"""The entry point through which PyInstaller finds tfwire's hook."""

import os

__all__ = ["hook_folders"]


def hook_folders() -> list[str]:
    return [os.path.dirname(__file__)]
