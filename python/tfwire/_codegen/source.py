"""One .proto file: its text, what it imports, and errors that point into it."""

import contextlib
import re
from pathlib import Path

from tfwire._base.errors import Error
from tfwire.protobuf._formats.transcoding import place, printable
from tfwire.protobuf.text_encoding import CUnescape

__all__ = ["CompileError", "Source", "compile_error"]

_MAX_NESTING = 100
_TOKEN = re.compile(
    r"""//.* | /\*[\s\S]*?(?:\*/|\Z) | "(?:\\.|[^"\\\n])*"? | '(?:\\.|[^'\\\n])*'? | [\w.]+ | \S""",
    re.VERBOSE,
)
# Reading with "surrogateescape" turns each byte that is not UTF-8 into one of these.
_NOT_UTF8 = re.compile("[\0\udc80-\udcff]")
_SAVE_AS_UTF8 = "the text is not UTF-8; save the file as UTF-8"


class CompileError(Error):
    """A .proto file is not valid. `file`, `line` and `column` say where, as far as is known."""

    file: str
    line: int | None = None
    column: int | None = None


def compile_error(file: object, problem: str, spot: tuple[int, int] | None = None) -> CompileError:
    error = CompileError(printable(f"{':'.join(map(str, (file, *(spot or ()))))}: {problem}", 2000))
    error.file = str(file)
    error.line, error.column = spot or (None, None)
    return error


class Source:
    """Reading a file refuses what is past a limit, so that no compiler has to."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.text = path.read_text("utf-8-sig", "surrogateescape")
        self.imports: dict[str, int] = {}  # each with its index in the text
        self.needs_protoc: tuple[int, str] | None = None  # where, and why
        self.braced_methods: set[tuple[str, str]] = set()  # the service and name of `rpc ... {}`
        if _NOT_UTF8.search(self.text):
            self.text = _TOKEN.sub(self._clean, self.text)
        self._scan()

    def error(self, at: int | None, problem: str) -> CompileError:
        return compile_error(self.path, problem, None if at is None else place(self.text, at))

    def _clean(self, token: re.Match[str]) -> str:
        """Comments may be in any encoding. Every character keeps its place."""
        if token[0].startswith(("//", "/*")):
            return _NOT_UTF8.sub("\ufffd", token[0])
        if _NOT_UTF8.search(token[0]):
            if token[0][0] not in "\"'":
                raise self.error(token.start(), _SAVE_AS_UTF8)
            self.needs_protoc = token.start(), _SAVE_AS_UTF8
        return token[0]

    def _scan(self) -> None:
        depth, service = 0, ""
        statement: list[re.Match[str]] = []
        for match in _TOKEN.finditer(self.text):
            token = match[0]
            if token.startswith(("//", "/*")):
                continue
            if token in ("{", "<", "["):
                depth += 1
                if depth > _MAX_NESTING:
                    problem = f"the nesting passes the limit of {_MAX_NESTING}"
                    raise self.error(match.start(), problem)
            elif token in ("}", ">", "]"):
                depth = max(depth - 1, 0)
            if token not in (";", "{", "}"):
                statement.append(match)
                continue
            keyword = statement[0][0] if len(statement) > 1 else ""
            if token == "{" and depth == 1:
                service = statement[1][0] if keyword == "service" else ""
            elif token == "{" and service and keyword == "rpc":
                self.braced_methods.add((service, statement[1][0]))
            elif keyword == "edition" and not depth:
                self.needs_protoc = statement[0].start(), "the built-in compiler has no editions"
            elif keyword == "import" and not depth:
                self._add_import([each for each in statement if each[0][0] in "\"'"])
            statement = []

    def _add_import(self, strings: list[re.Match[str]]) -> None:
        """Strings side by side are one name. The compiler reports those that are malformed."""
        if strings and all(each[0][1:].endswith(each[0][0]) for each in strings):
            name = "".join(each[0][1:-1] for each in strings)
            with contextlib.suppress(ValueError):
                name = CUnescape(name).decode() if "\\" in name else name
            self.imports.setdefault(name, strings[0].start())
