"""Writes the built-in `_pb2` modules and their stubs from tools/schemas.binpb."""

from pathlib import Path

from tfwire._codegen.builtin import generate_builtin

TOOLS = Path(__file__).parent


def main() -> None:
    for name, text in generate_builtin((TOOLS / "schemas.binpb").read_bytes()).items():
        path = TOOLS.parent / "python" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main()
