"""Python imports this as it starts, when `tfwire.install` has put this folder on PYTHONPATH.

Any Python may run it, however old, and whether or not it has tfwire. Python runs only the first
`sitecustomize` on its path, so `tfwire_dropin.pth` steps in where a launcher puts its own in front.
"""

import os
import sys

__all__ = []  # type: list[str]


def _switch_on():
    # type: () -> None
    # `tfwire run` names the process that it becomes. That one was meant to have tfwire. On Windows
    # it starts a child, whose number it cannot know, so the first Python takes that place.
    is_asked = os.environ.pop("TFWIRE_RUN", "") in (str(os.getpid()), "first")
    try:
        from tfwire._dropin import install
    except (ImportError, SyntaxError) as error:
        if is_asked or getattr(error, "name", "tfwire") not in ("tfwire", None):
            warning = "tfwire: warning: " + sys.executable + " keeps its own protobuf: "
            sys.stderr.write(warning + str(error) + "\n")
    else:
        install()


def _run_the_hidden_one():
    # type: () -> None
    this = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ImportError as error:
        if getattr(error, "name", "sitecustomize") != "sitecustomize":
            raise
    finally:
        sys.modules.setdefault("sitecustomize", this)


_HERE = os.path.dirname(os.path.abspath(__file__))
sys.path[:] = [folder for folder in sys.path if os.path.abspath(folder) != _HERE]
try:
    _switch_on()
finally:
    _run_the_hidden_one()
