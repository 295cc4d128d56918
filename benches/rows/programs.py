"""What a whole program gains under `tfwire run`, where protobuf is only a part of its work."""

import random
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from benches.harness import Case, Job, row
from benches.programs import SERVICE
from benches.rows.dropin import ON_TFWIRE, cases

_REQUESTS = 50


def _export(count: int) -> bytes:
    from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

    rng, request = random.Random(0), ExportTraceServiceRequest()
    spans = request.resource_spans.add().scope_spans.add().spans
    for _ in range(count):
        span = spans.add(trace_id=rng.randbytes(16), span_id=rng.randbytes(8), name="GET /api")
        span.start_time_unix_nano = rng.randrange(2**60, 2**61)
        span.end_time_unix_nano = span.start_time_unix_nano + rng.randrange(10**9)
        for key in "http.request.method", "client.address", "url.path", "user_agent.original":
            span.attributes.add(key=key).value.string_value = str(rng.randrange(10**9))
    return request.SerializeToString()


@contextmanager
def _client(prefix: list[str], spans: int) -> Iterator[Job]:
    """Starts a server. The job sends it ready-made bytes, and waits for each reply."""
    import grpc

    command = [*prefix, sys.executable, "-m", "benches.programs", "serve"]
    pipe, root, request = subprocess.PIPE, Path(__file__).parents[2], _export(spans)
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, cwd=root) as server:
        assert server.stdout
        address = f"127.0.0.1:{int(server.stdout.readline())}"
        with grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]) as channel:
            export = partial(channel.unary_unary(f"/{SERVICE}/Export"), request, timeout=30)
            assert export().endswith(b"kept %d" % spans)
            yield lambda: [export() for _ in range(_REQUESTS)]


@row("Whole program: a gRPC server on loopback", needs="grpc opentelemetry.proto")
def server() -> Iterator[Case]:
    for spans in 1, 32, 512:
        with _client(ON_TFWIRE, spans) as ours, _client([], spans) as theirs:
            yield Case(f"requests of {spans} span{'s' * (spans > 1)}", ours, theirs)


@row("Whole program: a proto-plus client", needs="google.pubsub_v1")
def client() -> Iterator[Case]:
    return cases(("publish",), ("subscribe",), ("pull",), module="benches.programs")
