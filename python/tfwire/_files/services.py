"""A loaded service's stub, servicer and `add_..._to_server`, as grpcio-tools names them."""

from collections.abc import Callable
from typing import Any

from tfwire._codegen.methods import attributes, call_kind
from tfwire.protobuf.descriptor import Descriptor, ServiceDescriptor
from tfwire.protobuf.message import Message

__all__ = ["service_members"]

_UNIMPLEMENTED = "Method not implemented!"


def service_members(service: ServiceDescriptor) -> dict[str, object]:
    """What a `_pb2_grpc` module would hold for the service. Only their use imports grpc."""
    if "_grpc" not in vars(service):
        vars(service).setdefault("_grpc", _members(service))
    return vars(service)["_grpc"]  # type: ignore[no-any-return]


def _members(service: ServiceDescriptor) -> dict[str, object]:
    names = attributes(service)

    def connect(self: object, channel: Any) -> None:
        for method in service.methods:
            call = getattr(channel, call_kind(method))(
                f"/{service.full_name}/{method.name}",
                request_serializer=_writer(method.input_type),
                response_deserializer=method.output_type._concrete_class.FromString,
            )
            setattr(self, names[method], call)

    def add(servicer: object, server: Any) -> None:
        import grpc  # type: ignore[import-untyped, unused-ignore]

        handlers = {
            method.name: getattr(grpc, f"{call_kind(method)}_rpc_method_handler")(
                getattr(servicer, names[method]),
                request_deserializer=method.input_type._concrete_class.FromString,
                response_serializer=_writer(method.output_type),
            )
            for method in service.methods
        }
        handler = grpc.method_handlers_generic_handler(service.full_name, handlers)
        server.add_generic_rpc_handlers([handler])

    add.__name__ = add.__qualname__ = f"add_{service.name}Servicer_to_server"
    client = {"__doc__": f"The client of {service.full_name}.", "__init__": connect}
    server: dict[str, object] = dict.fromkeys(names.values(), _unimplemented)
    server["__doc__"] = f"The server of {service.full_name}. Derive from it, and override methods."
    stub = type(f"{service.name}Stub", (), client)
    servicer = type(f"{service.name}Servicer", (), server)
    return {stub.__name__: stub, servicer.__name__: servicer, add.__name__: add}


def _unimplemented(self: object, request: object, context: Any) -> None:
    import grpc

    context.set_code(grpc.StatusCode.UNIMPLEMENTED)
    context.set_details(_UNIMPLEMENTED)
    raise NotImplementedError(_UNIMPLEMENTED)


def _writer(described: Descriptor) -> Callable[[Any], bytes]:
    """Takes the type from any pool, since a method's `Empty` is often `empty_pb2`'s."""

    def write(message: Any) -> bytes:
        given = getattr(type(message), "DESCRIPTOR", None)
        if getattr(given, "full_name", None) != described.full_name:
            raise TypeError(f"expected a {described.full_name}, not {type(message)}")
        of = Message if isinstance(message, Message) else type(message)
        return of.SerializeToString(message)

    return write
