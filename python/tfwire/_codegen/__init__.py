"""The generator of `_pb2` modules and their stubs, for the built-in schemas and for anyone's."""

__all__: list[str] = []
