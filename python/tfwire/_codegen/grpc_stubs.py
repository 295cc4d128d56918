"""Writes a file's `_pb2_grpc.py`, with the names that grpcio-tools would give it.

Users keep these modules, so they call nothing but the public names of tfwire and grpc.
"""

from collections.abc import Callable

from tfwire._codegen.comments import Comments
from tfwire._codegen.grpc_types import UNTYPED, async_stub_name, grpc_stub_lines
from tfwire._codegen.methods import attributes, call_kind
from tfwire._codegen.module import header_of
from tfwire.protobuf.descriptor import FileDescriptor, MethodDescriptor, ServiceDescriptor

__all__ = ["generate_grpc"]

_HEAD = """\
from importlib import import_module as _import_module
from typing import Any as _Any

import grpc as _grpc{untyped}
from tfwire.protobuf.message import Message as _Message
from tfwire.protobuf.message_factory import GetMessageClass as _class

_SERVICES = _import_module({module!a}).DESCRIPTOR.services_by_name


def _parser(service: str, method: str, side: str) -> _Any:
    return _class(getattr(_SERVICES[service].methods_by_name[method], side)).FromString


def _writer(service: str, method: str, side: str) -> _Any:
    cls = _class(getattr(_SERVICES[service].methods_by_name[method], side))

    def write(message: _Any) -> _Any:
        if type(message) is cls:
            return _Message.SerializeToString(message)
        # An installed package's class for the same type, such as google's Operation, will do.
        name = getattr(getattr(type(message), "DESCRIPTOR", None), "full_name", None)
        if name != cls.DESCRIPTOR.full_name or isinstance(message, _Message):
            raise TypeError(f"expected a {{cls.DESCRIPTOR.full_name}}, not {{type(message)}}")
        return message.SerializeToString()

    return write
"""

_SERVICE = """

class {name}Stub:
    \"""The client of {full_name}.\"""

    def __init__(self, channel: _Any) -> None:
{calls}

{async_stub} = {name}Stub


class {name}Servicer:
    \"""The server of {full_name}. Derive from it, and override the methods.\"""
{methods}

def add_{name}Servicer_to_server(servicer: _Any, server: _Any) -> None:
    handlers = {{
{handlers}    }}
    handler = _grpc.method_handlers_generic_handler({full_name!r}, handlers)
    server.add_generic_rpc_handlers([handler])
"""

_CALL = """\
        self.{attribute} = channel.{kind}(
            {path!r},
            request_serializer=_writer({names}, 'input_type'),
            response_deserializer=_parser({names}, 'output_type'),
        )
"""

_METHOD = """
    def {attribute}(self, {request}: _Any, context: _Any) -> _Any:
        context.set_code(_grpc.StatusCode.UNIMPLEMENTED)
        context.set_details('Method not implemented!')
        raise NotImplementedError('Method not implemented!')
"""

_HANDLER = """\
        {name!r}: _grpc.{kind}_rpc_method_handler(
            servicer.{attribute},
            request_deserializer=_parser({names}, 'input_type'),
            response_serializer=_writer({names}, 'output_type'),
        ),
"""


def generate_grpc(
    file: FileDescriptor,
    module: str,
    beside: str,
    typed_module_of: Callable[[str], str],
    comments: Comments,
) -> dict[str, str]:
    """The module and its stub by path, or nothing if the file has no service.

    `module` holds the file's messages, and the two are named after the module `beside`.
    """
    if not file.services_by_name:
        return {}
    code = _HEAD.format(module=module, untyped=UNTYPED)
    code += "".join(map(_service, file.services_by_name.values()))
    header, path = header_of(file), beside.replace(".", "/")
    types = grpc_stub_lines(file, typed_module_of, comments)
    return {
        f"{path}_grpc.py": "\n".join([*header, code]),
        f"{path}_grpc.pyi": "\n".join([*header, *types, ""]),
    }


def _service(service: ServiceDescriptor) -> str:
    words = [_words(method, attribute) for method, attribute in attributes(service).items()]
    calls, methods, handlers = (
        "".join(template.format(**each) for each in words)
        for template in (_CALL, _METHOD, _HANDLER)
    )
    return _SERVICE.format(
        name=service.name,
        async_stub=async_stub_name(service),
        full_name=service.full_name,
        calls=calls or "        pass\n",
        methods=methods,
        handlers=handlers,
    )


def _words(method: MethodDescriptor, attribute: str) -> dict[str, str]:
    name, service = method.name, method.containing_service
    return {
        "name": name,
        "attribute": attribute,
        "names": f"{service.name!r}, {name!r}",
        "path": f"/{service.full_name}/{name}",
        "kind": call_kind(method),
        "request": "request_iterator" if method.client_streaming else "request",
    }
