"""The Protocol Buffers runtime, under the module names of `google.protobuf`."""

__all__: list[str] = []
