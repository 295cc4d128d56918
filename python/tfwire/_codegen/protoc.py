"""Runs the real protoc, in a process of its own, on copies of the files.

The copies are in a temporary folder that is protoc's working directory. So none of the user's
folders is an argument, where `:`, `=`, `-` or `@` would mean something else, and protoc cannot
resolve an import in another way than `Tree` did.
"""

import os
import re
import subprocess
import sys
import tempfile
from importlib.machinery import PathFinder
from pathlib import Path

from tfwire._codegen.imports import Tree
from tfwire._codegen.installed import package_folders
from tfwire._codegen.source import CompileError, Source, compile_error
from tfwire.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet

__all__ = ["find_protocs", "run_protoc"]

_RUN_GRPC_TOOLS = """\
import sys
sys.path.append(sys.argv[1])
from grpc_tools import protoc
sys.exit(protoc.main(["protoc", *sys.argv[2:]]))
"""
_COMPLAINT = re.compile(r"(?:in[/\\])?(.+?):(?:(\d+):(\d+):)? (.*)")
_TOO_OLD = "later than the maximum supported edition"
_UPGRADE = "; that is this protoc's limit, so upgrade grpcio-tools or the protoc on PATH"


def find_protocs() -> list[list[str]]:
    """The commands for grpcio-tools' protoc and for the one on PATH, as far as they exist."""
    commands = []
    # The working directory may be a download of schemas, so nothing in it is run.
    installed = [str(each) for each in package_folders() if not each.samefile(os.curdir)]
    spec = PathFinder.find_spec("grpc_tools", installed)
    # In a frozen program, `sys.executable` is the program itself.
    if spec and spec.origin and sys.executable and not getattr(sys, "frozen", False):
        packages = os.path.abspath(Path(spec.origin).parents[1])
        commands.append([sys.executable, "-I", "-S", "-c", _RUN_GRPC_TOOLS, packages])
    # Not shutil.which, which on Windows tries the working directory first.
    for folder in filter(os.path.isabs, os.get_exec_path()):
        program = os.path.join(folder, "protoc.exe" if os.name == "nt" else "protoc")
        if os.path.isfile(program) and os.access(program, os.X_OK):
            return [*commands, [program]]
    return commands


def run_protoc(commands: list[list[str]], tree: Tree, source_info: bool) -> bytes:
    """The serialized FileDescriptorSet. Each protoc is asked, since any may be too old."""
    errors = []
    for command in commands:
        try:
            return _run(command, tree, source_info)
        except CompileError as error:
            errors.append(error)
    # An old protoc stops at the `edition` line, so the error that is furthest in is the real one.
    raise max(errors, key=lambda error: error.line or 0)


def _run(command: list[str], tree: Tree, source_info: bool) -> bytes:
    arguments = ["-Iin", "-oout", "--include_imports", "--experimental_allow_proto3_optional"]
    arguments += ["--include_source_info"] * source_info
    with tempfile.TemporaryDirectory() as folder:
        compiled = FileDescriptorSet()
        for name, file in tree.files.items():
            if not isinstance(file, Source):
                compiled.file.append(FileDescriptorProto.FromString(file))
                continue
            copy = Path(folder, "in", name)
            copy.parent.mkdir(parents=True, exist_ok=True)
            with copy.open("xb") as output:
                output.write(file.text.encode(errors="surrogateescape"))
        if compiled.file:
            Path(folder, "compiled").write_bytes(compiled.SerializeToString())
            arguments.append("--descriptor_set_in=compiled")
        if command[-2:-1] == [_RUN_GRPC_TOOLS]:  # a real protoc finds google's files by itself
            arguments += _googles_files(Path(command[-1], "grpc_tools", "_proto"), tree, folder)
        arguments += [f"in/{name}" for name in tree.names]
        # In a file, since a command line on Windows holds only a few hundred names.
        Path(folder, "arguments").write_bytes("\n".join(arguments).encode(errors="surrogateescape"))
        run = subprocess.run(
            [*command, "@arguments"], cwd=folder, stdin=subprocess.DEVNULL, capture_output=True
        )
        if run.returncode:
            raise _first_error(run.stderr.decode(errors="replace"), run.returncode, tree)
        return Path(folder, "out").read_bytes()


def _googles_files(shipped: Path, tree: Tree, folder: str) -> list[str]:
    """Copies the files that come with protoc and are not built in, such as cpp_features.proto."""
    for path in shipped.rglob("*.proto"):
        name = path.relative_to(shipped).as_posix()
        if name not in tree.files:
            copy = Path(folder, "google", name)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(path.read_bytes())
    return ["-Igoogle"] if Path(folder, "google").exists() else []


def _first_error(output: str, status: int, tree: Tree) -> CompileError:
    for line in output.splitlines():
        match = _COMPLAINT.fullmatch(line)
        source = match and tree.files.get(match[1].replace(os.sep, "/"))
        if match and isinstance(source, Source) and not match[4].startswith("warning:"):
            at = _index(source.text, int(match[2]), int(match[3])) if match[2] else None
            return source.error(at, match[4] + (_UPGRADE if _TOO_OLD in match[4] else ""))
    first = tree.files[tree.names[0]]
    problem = f"protoc ended with status {status}: {' '.join(output.split())}"
    return compile_error(first.path if isinstance(first, Source) else tree.names[0], problem)


def _index(text: str, line: int, column: int) -> int:
    """The character at protoc's place, which counts bytes and has a tab stop at every eighth."""
    at, width = sum(len(each) + 1 for each in text.split("\n")[: line - 1]), 0
    while width < column - 1 and at < len(text):
        size = len(text[at].encode(errors="surrogateescape"))
        width += 8 - width % 8 if text[at] == "\t" else size
        at += 1
    return min(at, len(text))
