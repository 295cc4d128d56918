"""Names that Windows takes for devices in every folder, such as `con` and `aux.txt`."""

import re
import sys

__all__ = ["device_in"]

# `os.path.isreserved` needs Python 3.13.
_DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[1-9¹²³]) *([.:]|\Z)", re.I)


def device_in(path: str) -> str | None:
    """The first part of the path that names a device on this system."""
    parts = re.split(r"[/\\]", path) if sys.platform == "win32" else []
    return next(filter(_DEVICE.match, parts), None)
