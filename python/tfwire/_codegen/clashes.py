"""What installed packages already have at the name of a module that is to be generated.

protoc does not tell a plugin the output folder, and that folder may be on the path. So "installed"
means in a folder that an installer fills, and not everything that Python could import.
"""

import json
import os
import sys
from contextlib import redirect_stdout
from importlib import import_module
from pathlib import Path
from typing import Any

from tfwire._codegen.installed import package_folders
from tfwire._codegen.module import MARK

__all__ = ["Installed"]

_ALWAYS = sys.stdlib_module_names | {"grpc", "tfwire"}


class Installed:
    """The packages of this Python, but for the project in the current folder."""

    def __init__(self) -> None:
        self._sites = package_folders()
        self._own = {name for site in self._sites for name in _own_names(site)}

    def has(self, module: str) -> bool:
        """Whether a package has this module. One that tfwire wrote into a site does not count."""
        return module.partition(".")[0] not in self._own and any(
            MARK.encode() not in path.read_bytes()[:100] or self._is_recorded(module)
            for path in self._sources(module)
        )

    def descriptor(self, module: str) -> Any:
        """The FileDescriptor of an installed module, in whichever runtime it uses, or None."""
        if not self.has(module):
            return None
        try:
            with redirect_stdout(sys.stderr):  # protoc reads the plugin's output
                return import_module(module).DESCRIPTOR
        except Exception:  # Whatever stops the import would stop a generated module's too.
            return None

    def package_above(self, module: str, package: str) -> str | None:
        """The installed package that Python would search for `module`, and not the output folder.

        A namespace package, such as `google`, spans folders and so is no obstacle. A `package` that
        the user chose is taken to be the user's own.
        """
        parts = module.split(".")
        if parts[0] in _ALWAYS:
            return parts[0]
        if package or parts[0] in self._own:
            return None
        above = (".".join(parts[:count]) for count in range(1, len(parts)))
        return next((name for name in above if self._sources(name)), None)

    def _is_recorded(self, module: str) -> bool:
        start = f"\n{module.replace('.', '/')}.py,".encode()
        records = (path for site in self._sites for path in site.glob("*.dist-info/RECORD"))
        return any(start in b"\n" + path.read_bytes() for path in records)

    def _sources(self, module: str) -> list[Path]:
        stem = module.replace(".", "/")
        paths = (site / f"{stem}{end}" for site in self._sites for end in (".py", "/__init__.py"))
        return list(filter(os.path.isfile, paths))


def _own_names(site: Path) -> set[str]:
    """The top-level names that `pip install .` put in `site`, from the current folder or above."""
    here = Path.cwd()
    projects = [folder.as_uri() for folder in (here, *here.parents)]
    names: set[str] = set()
    for origin in site.glob("*.dist-info/direct_url.json"):
        try:
            if json.loads(origin.read_bytes()).get("url") in projects:
                lines = origin.with_name("RECORD").read_text("utf-8").splitlines()
                names.update(line.partition("/")[0].partition(".")[0] for line in lines)
        except (OSError, ValueError):
            continue
    return names
