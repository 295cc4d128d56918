"""The frames of gRPC and gRPC-Web."""

import io
import socket
import threading
from concurrent import futures

import pytest

import tfwire
from tests.columns.shop import OURS, PAYLOADS, THEIRS
from tests.support.framings import PACKS, frame
from tfwire import messages

grpc = pytest.importorskip("grpc")  # it has no build for free-threaded Python


def read(data, **options):
    return list(messages.payloads(io.BytesIO(data), OURS.Order, **options))


def body_sent(payloads, compression):
    """What a real client sends to a real server, as seen by a relay between them."""
    handler = grpc.stream_unary_rpc_method_handler(lambda requests, _: b"%d" % len(list(requests)))
    server = grpc.server(
        futures.ThreadPoolExecutor(1), [grpc.method_handlers_generic_handler("S", {"M": handler})]
    )
    port, sent = server.add_insecure_port("127.0.0.1:0"), bytearray()
    server.start()

    def copy(source, target, seen):
        try:
            while data := source.recv(1 << 16):
                seen += data
                target.sendall(data)
        except OSError:
            pass

    with (
        socket.create_server(("127.0.0.1", 0)) as relay,
        grpc.insecure_channel(
            f"127.0.0.1:{relay.getsockname()[1]}", [("grpc.enable_http_proxy", 0)], compression
        ) as channel,
    ):
        relay.settimeout(30)
        call = channel.stream_unary("/S/M").future(iter(payloads), timeout=30)
        with relay.accept()[0] as near, socket.create_connection(("127.0.0.1", port)) as far:
            for ends in ((near, far, sent), (far, near, bytearray())):
                threading.Thread(target=copy, args=ends, daemon=True).start()
            assert call.result() == b"%d" % len(payloads)
    server.stop(None).wait()
    body, at = b"", 24  # past HTTP/2's preface; frames of type 0 hold the data
    while at < len(sent):
        end = at + 9 + int.from_bytes(sent[at : at + 3])
        body += sent[at + 9 : end] if sent[at + 3 : at + 4] == b"\0" else b""
        at = end
    return body


@pytest.mark.parametrize("compression", grpc.Compression)
def test_frames_of_real_grpc(compression):
    payloads = [*PAYLOADS, THEIRS.Order(card="long " * 9000).SerializeToString()]
    body = body_sent(payloads, compression)
    assert read(body) == payloads
    if compression == grpc.Compression.NoCompression:
        messages.write(ours := io.BytesIO(), payloads, format="grpc")
        assert ours.getvalue() == body
    else:
        assert len(body) < 2000


def test_trailers_that_report_a_failure():
    trailers = frame(b"Grpc-Status: 5\r\ngrpc-message: no%20such%1B order\r\n", 0x80)
    data = frame(PAYLOADS[0]) + trailers
    found = messages.payloads(io.BytesIO(data))
    assert next(found) == PAYLOADS[0]
    with pytest.raises(tfwire.DecodeError, match=r"5 \(NOT_FOUND\): 'no such\\x1b order'"):
        next(found)
    with pytest.raises(tfwire.DecodeError, match="NOT_FOUND"):
        read(trailers)
    with pytest.warns(tfwire.records.DamageWarning, match="NOT_FOUND"):
        assert read(data, skip_bad=True) == PAYLOADS[:1]


@pytest.mark.parametrize("compression", ["gzip", "zlib", "zstd"])
def test_compressed_frames_keep_to_the_limits(compression):
    payload = THEIRS.Order(token=bytes(50_000)).SerializeToString()
    data = frame(PACKS[compression](payload), 1) * 50
    assert read(data) == [payload] * 50
    for limit, size in ("max_record_bytes", 40_000), ("max_decompressed_bytes", 120_000):
        with pytest.raises(tfwire.DecodeError, match=limit):
            read(data, **{limit: size})
    with pytest.raises(tfwire.DecodeError, match="stream is truncated"):
        read(frame(PACKS[compression](payload)[:-2], 1))
