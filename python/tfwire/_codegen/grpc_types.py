"""Writes the `_pb2_grpc.pyi` stub of a file, for clients and servers of both grpc and grpc.aio."""

from collections.abc import Callable, Iterator

from tfwire._codegen.comments import Comments
from tfwire._codegen.methods import attributes, call_kind
from tfwire._codegen.stub import Stub, indent
from tfwire.protobuf.descriptor import FileDescriptor, ServiceDescriptor

__all__ = ["UNTYPED", "async_stub_name", "grpc_stub_lines"]

# grpc has types only where types-grpcio is installed.
UNTYPED = "  # type: ignore[import-untyped, import-not-found, unused-ignore]"
_NEW = "  # type: ignore[misc, overload-cannot-match, overload-overlap, unused-ignore]"


def async_stub_name(service: ServiceDescriptor) -> str:
    """The name of the client's type on a channel of grpc.aio."""
    is_taken = f"{service.name}Async" in service.file.services_by_name
    return f"{service.name}AsyncStub{'_' * is_taken}"


def grpc_stub_lines(
    file: FileDescriptor, module_of: Callable[[str], str], comments: Comments
) -> list[str]:
    """The stub of the services of `file`. `module_of` is as for `stub_lines`."""
    return _GrpcStub(file, module_of, comments).lines()


class _GrpcStub(Stub):
    def lines(self) -> list[str]:
        services = self._file.services_by_name.values()
        self._inner |= set(self._file.message_types_by_name)  # which are in another module
        self._taken.update(name for each in services for name in attributes(each).values())
        self._requests, item = self._fresh("_Requests"), self._fresh("_Request")
        bases = [self._abc(name, item) for name in ("Iterator", "AsyncIterator")]
        bases.append(self._generic("typing", "Protocol", item))
        body = [
            f'{item} = {self._imported("typing", "TypeVar")}("{item}", covariant=True)',
            "",
            f"class {self._requests}({', '.join(bases)}):",
            '    """An iterator in a server of grpc, and an async iterator in one of grpc.aio."""',
            *(line for each in services for line in self._service(each)),
        ]
        imports = [
            f"import {module} as {alias}{UNTYPED if module in ('grpc', 'grpc.aio') else ''}"
            for module, alias in sorted(self._aliases.items())
        ]
        return [*imports, "", *body]

    def _abc(self, name: str, argument: str) -> str:
        return self._generic("collections.abc", name, argument)

    def _service(self, service: ServiceDescriptor) -> Iterator[str]:
        name, docstring = service.name, self._comments.docstring(service)
        clients = {"grpc": f"{name}Stub", "grpc.aio": async_stub_name(service)}
        for module, client in clients.items():
            # A method could hide the name of the class in its body.
            clients[module] = self._fresh(f"_{client.lstrip('_')}")
            yield f"\n{clients[module]}: {self._imported('typing', 'TypeAlias')} = {client}"
        new = {
            module: f"def __new__(cls, channel: {self._imported(module, 'Channel')}) -> {to}: ..."
            for module, to in clients.items()
        }
        yield f"\nclass {name}Stub:"
        yield from indent(docstring)
        for line in new.values():
            yield from indent([f"@{self._imported('typing', 'overload')}{_NEW}", line + _NEW])
        yield from indent(self._calls(service, "grpc"))
        yield f"\nclass {async_stub_name(service)}:"
        yield from indent([*docstring, new["grpc.aio"], *self._calls(service, "grpc.aio")])
        yield f"\nclass {name}Servicer:"
        yield from indent([*docstring, *self._handlers(service)] or ["..."])
        server = " | ".join(self._imported(module, "Server") for module in clients)
        yield (
            f"\ndef add_{name}Servicer_to_server(servicer: {name}Servicer, server: {server})"
            " -> None: ..."
        )

    def _calls(self, service: ServiceDescriptor, module: str) -> Iterator[str]:
        for method, name in attributes(service).items():
            kind = call_kind(method).title().replace("_", "")
            types = map(self._class_name, (method.input_type, method.output_type))
            yield f"{name}: {self._generic(module, f'{kind}MultiCallable', *types)}"
            yield from self._comments.docstring(method)

    def _handlers(self, service: ServiceDescriptor) -> Iterator[str]:
        # The context is Any so that an override may take that of grpc or that of grpc.aio.
        context = f"context: {self._imported('typing', 'Any')}"
        for method, name in attributes(service).items():
            takes, gives = map(self._class_name, (method.input_type, method.output_type))
            request = f"request: {takes}"
            if method.client_streaming:
                request = f"request_iterator: {self._requests}[{takes}]"
            results = [gives, self._abc("Awaitable", gives)]
            if method.server_streaming:  # The last is a coroutine that calls `context.write`.
                results = [self._abc(each, gives) for each in ("Iterator", "AsyncIterator")]
                results.append(self._abc("Awaitable", "None"))
            yield f"def {name}(self, {request}, {context}) -> {' | '.join(results)}:"
            yield from indent(self._comments.docstring(method) or ["..."])
