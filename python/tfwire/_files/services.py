"""A loaded service's stub, servicer and `add_..._to_server`, as grpcio-tools names them."""

from collections.abc import Callable
from keyword import iskeyword
from typing import Any

from tfwire.protobuf._pool.classes import is_special
from tfwire.protobuf.descriptor import Descriptor, MethodDescriptor, ServiceDescriptor
from tfwire.protobuf.message import Message

__all__ = ["service_members"]

_UNIMPLEMENTED = "Method not implemented!"


def service_members(service: ServiceDescriptor) -> dict[str, object]:
    """What a `_pb2_grpc` module would hold for the service. Only their use imports grpc."""
    if "_grpc" not in vars(service):
        vars(service).setdefault("_grpc", _members(service))
    return vars(service)["_grpc"]  # type: ignore[no-any-return]


def _members(service: ServiceDescriptor) -> dict[str, object]:
    def connect(self: object, channel: Any) -> None:
        for method in service.methods:
            call = getattr(channel, _kind(method))(
                f"/{service.full_name}/{method.name}",
                request_serializer=_writer(method.input_type),
                response_deserializer=method.output_type._concrete_class.FromString,
            )
            setattr(self, _attribute(method), call)

    def add(servicer: object, server: Any) -> None:
        import grpc  # type: ignore[import-untyped, unused-ignore]

        handlers = {
            method.name: getattr(grpc, f"{_kind(method)}_rpc_method_handler")(
                getattr(servicer, _attribute(method)),
                request_deserializer=method.input_type._concrete_class.FromString,
                response_serializer=_writer(method.output_type),
            )
            for method in service.methods
        }
        handler = grpc.method_handlers_generic_handler(service.full_name, handlers)
        server.add_generic_rpc_handlers([handler])

    add.__name__ = add.__qualname__ = f"add_{service.name}Servicer_to_server"
    client = {"__doc__": f"The client of {service.full_name}.", "__init__": connect}
    server: dict[str, object] = {_attribute(each): _unimplemented for each in service.methods}
    server["__doc__"] = f"The server of {service.full_name}. Derive from it, and override methods."
    stub = type(f"{service.name}Stub", (), client)
    servicer = type(f"{service.name}Servicer", (), server)
    return {stub.__name__: stub, servicer.__name__: servicer, add.__name__: add}


def _unimplemented(self: object, request: object, context: Any) -> None:
    import grpc

    context.set_code(grpc.StatusCode.UNIMPLEMENTED)
    context.set_details(_UNIMPLEMENTED)
    raise NotImplementedError(_UNIMPLEMENTED)


def _attribute(method: MethodDescriptor) -> str:
    name = method.name
    return f"{name}_" if iskeyword(name) or is_special(name) else name


def _kind(method: MethodDescriptor) -> str:
    sides = method.client_streaming, method.server_streaming
    return "_".join("stream" if streams else "unary" for streams in sides)


def _writer(described: Descriptor) -> Callable[[Any], bytes]:
    """Takes the type from any pool, since a method's `Empty` is often `empty_pb2`'s."""

    def write(message: Any) -> bytes:
        given = getattr(type(message), "DESCRIPTOR", None)
        if getattr(given, "full_name", None) != described.full_name:
            raise TypeError(f"expected a {described.full_name}, not {type(message)}")
        of = Message if isinstance(message, Message) else type(message)
        return of.SerializeToString(message)

    return write
