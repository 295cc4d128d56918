"""Loaded services on loopback, against google's classes and grpcio's own reflection."""

import pytest

from tests.support.dropin import on_dropin
from tests.support.process import run_python

PROGRAM = """
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    import grpc
    from google.protobuf import descriptor_pool, message_factory
    from grpc_reflection.v1alpha import reflection
    from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
        ProtoReflectionDescriptorDatabase,
    )

    from tests.support.loaded import loaded
    from tfwire.protobuf.empty_pb2 import Empty

    protos = loaded('''
        syntax = "proto3";
        package sums;
        import "google/protobuf/empty.proto";
        message N { int32 n = 1; }
        service Sums {
          rpc Twice(N) returns (N);
          rpc Count(N) returns (stream N);
          rpc Total(stream N) returns (N);
          rpc Echo(stream N) returns (stream N);
          rpc Missing(N) returns (N);
          rpc pass(google.protobuf.Empty) returns (google.protobuf.Empty);
          rpc pass_(N) returns (N);
        }
    ''')
    N, DIRECT = protos.N, [("grpc.enable_http_proxy", 0)]
    some = [N(n=0), N(n=1), N(n=2)]

    class Sums(protos.SumsServicer):
        def Twice(self, request, context): return N(n=2 * request.n)
        def Count(self, request, context): return (N(n=n) for n in range(request.n))
        def Total(self, requests, context): return N(n=sum(each.n for each in requests))
        def Echo(self, requests, context): yield from requests
        def pass__(self, request, context): return Empty()
        def pass_(self, request, context): return request

    def code(call, request):
        try:
            call(request, timeout=60)
        except grpc.RpcError as error:
            return error.code().name

    server = grpc.server(ThreadPoolExecutor(4))
    protos.add_SumsServicer_to_server(Sums(), server)
    reflection.enable_server_reflection(["sums.Sums"], server, N.DESCRIPTOR.file.pool)
    address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    server.start()
    with grpc.insecure_channel(address, DIRECT) as channel:
        stub = protos.SumsStub(channel)
        assert stub.Twice(N(n=2)) == N(n=4) and list(stub.Count(N(n=3))) == some
        assert stub.Total(iter(some)) == N(n=3) and list(stub.Echo(iter(some))) == some
        assert stub.pass__(Empty()).ByteSize() == 0 and stub.pass_(N(n=1)) == N(n=1)
        assert code(stub.Missing, N()) == "UNIMPLEMENTED"
        assert code(stub.Twice, Empty()) == "INTERNAL"

        pool = descriptor_pool.DescriptorPool(ProtoReflectionDescriptorDatabase(channel))
        method = pool.FindServiceByName("sums.Sums").methods_by_name["Twice"]
        cls = message_factory.GetMessageClass(method.input_type)
        twice = channel.unary_unary("/sums.Sums/Twice", cls.SerializeToString, cls.FromString)
        assert twice(cls(n=4)).n == 8
    server.stop(None).wait()

    class Later(protos.SumsServicer):
        async def Twice(self, request, context): return N(n=2 * request.n)
        async def Total(self, requests, context): return N(n=sum([x.n async for x in requests]))
        async def Count(self, request, context):
            for n in range(request.n):
                yield N(n=n)
        async def Echo(self, requests, context):
            async for each in requests:
                yield each

    async def main():
        server = grpc.aio.server()
        protos.add_SumsServicer_to_server(Later(), server)
        address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
        await server.start()
        async with grpc.aio.insecure_channel(address, DIRECT) as channel:
            stub = protos.SumsStub(channel)
            assert await stub.Twice(N(n=2)) == N(n=4) and await stub.Total(iter(some)) == N(n=3)
            assert [each async for each in stub.Count(N(n=3))] == some
            assert [each async for each in stub.Echo(iter(some))] == some
        await server.stop(None)

    asyncio.run(main())
    print("served")
"""


@pytest.mark.parametrize("run", [run_python, on_dropin])
def test_every_kind_of_call_and_reflection(run):
    pytest.importorskip("grpc")  # it has no build for free-threaded Python
    result = run(PROGRAM, check=False)  # grpc logs the calls that fail
    assert (result.returncode, result.stdout) == (0, "served\n"), result.stderr
