"""Whole programs that know only google's names. Each line of input runs the chosen one.

The server's client is another process, which sends bytes, so only the server's runtime differs.
"""

import random
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from typing import Any

from benches import harness

Job = Callable[[], object]
SERVICE = "opentelemetry.proto.collector.trace.v1.TraceService"


def serve() -> None:
    """A collector of traces on loopback. Prints its port, and serves until its input ends."""
    import grpc
    from opentelemetry.proto.collector.trace.v1 import trace_service_pb2 as messages
    from opentelemetry.proto.collector.trace.v1 import trace_service_pb2_grpc as service

    class Collector(service.TraceServiceServicer):
        def Export(self, request: Any, context: Any) -> Any:
            spans = [
                (span.trace_id, span.name, span.end_time_unix_nano - span.start_time_unix_nano)
                for resource in request.resource_spans
                for scope in resource.scope_spans
                for span in scope.spans
                if any(each.key == "url.path" for each in span.attributes)
            ]
            reply = messages.ExportTraceServiceResponse()
            reply.partial_success.error_message = f"kept {len(spans)}"
            return reply

    server = grpc.server(ThreadPoolExecutor(4))
    service.add_TraceServiceServicer_to_server(Collector(), server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    print(port, flush=True)
    sys.stdin.read()
    server.stop(None).wait()


def _events(count: int) -> list[dict[str, Any]]:
    rng = random.Random(0)
    return [
        {
            "data": rng.randbytes(rng.randrange(20, 400)),
            "attributes": {"kind": rng.choice(["order", "refund"]), "id": str(rng.random())},
            "ordering_key": f"customer-{rng.randrange(1000)}",
        }
        for _ in range(count)
    ]


def publish() -> Job:
    """What Pub/Sub's client does to send a batch."""
    from google.pubsub_v1.types import PublishRequest

    request = {"topic": "projects/shop/topics/orders", "messages": _events(50)}
    return lambda: [PublishRequest.serialize(PublishRequest(request)) for _ in range(20)]


def subscribe() -> Job:
    """A small request with nested settings."""
    from google.pubsub_v1.types import Subscription

    request = {
        "name": "projects/shop/subscriptions/billing",
        "topic": "projects/shop/topics/orders",
        "ack_deadline_seconds": 30,
        "labels": {"team": "billing"},
        "message_retention_duration": timedelta(days=3),
        "push_config": {"push_endpoint": "https://example.com/push"},
        "dead_letter_policy": {"max_delivery_attempts": 5},
    }
    return lambda: [Subscription.serialize(Subscription(request)) for _ in range(200)]


def pull() -> Job:
    """Reading every message of a response."""
    from google.pubsub_v1.types import PullResponse

    sent = datetime(2026, 1, 1, 12, 30, 15, 250, UTC)
    received = [
        {"ack_id": f"ack-{at}", "message": event | {"message_id": str(at), "publish_time": sent}}
        for at, event in enumerate(_events(200))
    ]
    data = PullResponse.serialize(PullResponse(received_messages=received))

    def read(each: Any) -> object:
        message = each.message
        return each.ack_id, message.data, message.attributes["kind"], message.publish_time

    return lambda: [read(each) for each in PullResponse.deserialize(data).received_messages]


if __name__ == "__main__":
    harness.set_allocator(default=False)
    if sys.argv[1] == "serve":
        serve()
    else:
        job = {"publish": publish, "subscribe": subscribe, "pull": pull}[sys.argv[1]]()
        for _ in sys.stdin:
            job()
            print(flush=True)
