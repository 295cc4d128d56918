"""What a service's methods are called, in generated and in loaded stubs alike."""

from keyword import iskeyword

from tfwire.protobuf.descriptor import MethodDescriptor, ServiceDescriptor

__all__ = ["attributes", "call_kind"]


def attributes(service: ServiceDescriptor) -> dict[MethodDescriptor, str]:
    """The name of each method in Python: its own, with underscores after it if need be."""
    taken, names = set(service.methods_by_name), {}
    for method in service.methods:
        name = method.name
        # A class would mangle `__x` and give `__x__` a meaning, but leaves `__x___` alone.
        while (
            iskeyword(name)
            or name == "DESCRIPTOR"
            or (name.startswith("__") and not name.endswith("___"))
            or (name != method.name and name in taken)
        ):
            name += "_"
        taken.add(name)
        names[method] = name
    return names


def call_kind(method: MethodDescriptor) -> str:
    """grpc's name for the kind of call, such as "unary_stream"."""
    sides = method.client_streaming, method.server_streaming
    return "_".join("stream" if streams else "unary" for streams in sides)
