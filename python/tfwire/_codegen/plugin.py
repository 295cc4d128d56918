"""`protoc-gen-tfwire`, the plugin behind `protoc --tfwire_out=FOLDER`."""

import sys
from collections.abc import Iterator

from tfwire._base.errors import Error
from tfwire._codegen.generator import generate_files
from tfwire.protobuf import descriptor_pb2
from tfwire.protobuf.compiler.plugin_pb2 import CodeGeneratorRequest, CodeGeneratorResponse

__all__ = ["main"]

_USAGE = """\
protoc-gen-tfwire is a plugin that protoc runs. It writes a _pb2.py module and a typed stub for
each .proto file:

    protoc -I protos --tfwire_out=FOLDER [--tfwire_opt=package=NAME,grpc] protos/FILE.proto

With package=NAME, the modules go into that Python package under FOLDER and import each other
from it. With grpc, each file that has a service also gets a _pb2_grpc.py.
`tfwire generate` writes the same files with no protoc."""


def main() -> None:
    """Answers the CodeGeneratorRequest on standard input."""
    if {"-h", "--help"} & set(sys.argv):
        print(_USAGE)
        return
    if sys.argv[1:] or sys.stdin.isatty():
        sys.exit(_USAGE)
    response = CodeGeneratorResponse(
        supported_features=CodeGeneratorResponse.FEATURE_PROTO3_OPTIONAL
        | CodeGeneratorResponse.FEATURE_SUPPORTS_EDITIONS,
        minimum_edition=descriptor_pb2.EDITION_PROTO2,
        maximum_edition=descriptor_pb2.EDITION_2026,
    )
    try:
        request = CodeGeneratorRequest.FromString(sys.stdin.buffer.read())
        response.file.extend(list(_output(request)))
    except Error as error:
        response.error = str(error)
    sys.stdout.buffer.write(response.SerializeToString())


def _output(request: CodeGeneratorRequest) -> Iterator[CodeGeneratorResponse.File]:
    options = str(request.parameter).split(",")
    package = _package([option for option in options if option not in ("", "grpc")])
    output = generate_files(
        request.proto_file,
        request.file_to_generate,
        package=package,
        grpc="grpc" in options,
        package_option="--tfwire_opt=package=NAME",
    )
    for note in output.notes:
        print(note, file=sys.stderr)
    for path, text in output.texts.items():
        yield CodeGeneratorResponse.File(name=path, content=text)


def _package(options: list[str]) -> str:
    package = ""
    for option in options:
        key, _, package = option.partition("=")
        if key != "package" or not package:
            raise Error(f"unknown option {option!r}; there are package=NAME and grpc")
    return package


if __name__ == "__main__":
    main()
