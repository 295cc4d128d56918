"""Finds the examples of a Markdown page, and runs them: `python -m tests.support.pages PAGE`.

A `python` block runs, in one namespace for the page. So does each `$ ` line of a `console` block.
Output shown under a command must be what it prints, with `...` for anything; a command with none
shown must succeed. A comment just before a block changes its treatment:

    <!-- needs: tensorflow -->    run it only when that word follows PAGE
    <!-- file: protos/a.proto --> write it to that file
"""

import doctest
import os
import re
import shlex
import shutil
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]

BLOCK = re.compile(
    r"^(?: *<!-- (?P<key>needs|file): (?P<value>\S+) -->\n+)?"
    r"(?P<indent> *)```(?P<language>\w*)\n(?P<text>.*?)^(?P=indent)```$",
    re.MULTILINE | re.DOTALL,
)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)


@dataclass
class Example:
    language: str
    text: str
    line: int
    needs: str | None
    file: str | None


def examples(page):
    text = page.read_text("utf-8")
    for block in BLOCK.finditer(text):
        needs, file = (block["value"] if block["key"] == key else None for key in ("needs", "file"))
        if file or block["language"] in ("python", "console"):
            line = text.count("\n", 0, block.start("text"))
            yield Example(block["language"], textwrap.dedent(block["text"]), line, needs, file)


def run_command(command, shown):
    words = ["bash", "-o", "pipefail", "-c", command]
    if sys.platform == "win32":  # whose shells leave wildcards as they are
        program, *arguments = shlex.split(command.replace("\\\n", ""), comments=True)
        words = [shutil.which(program), *arguments]
    result = subprocess.run(
        words,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
    if shown.strip():
        loosely = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
        spellings = {result.stdout, result.stdout.replace(os.sep, "/")}  # pages show paths with `/`
        passed = any(doctest.OutputChecker().check_output(shown, s, loosely) for s in spellings)
    else:
        passed = result.returncode == 0
    if not passed:
        sys.exit(f"$ {command}\nended with status {result.returncode} after:\n{result.stdout}")


def run_page(page, available):
    namespace = {"__name__": "__main__"}
    for example in examples(page):
        if example.needs and example.needs not in available:
            continue
        if example.file:
            Path(example.file).parent.mkdir(parents=True, exist_ok=True)
            Path(example.file).write_text(example.text, "utf-8")
        elif example.language == "python":
            exec(compile("\n" * example.line + example.text, page, "exec"), namespace)
        else:
            for command, shown in COMMAND.findall(example.text):
                run_command(command, shown)


if __name__ == "__main__":
    run_page(Path(sys.argv[1]), sys.argv[2:])
