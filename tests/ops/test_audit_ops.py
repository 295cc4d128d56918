"""Which ops `ops.audit` lists, and the graphs that it finds inside others."""

import re

import pytest

import tfwire
from tests.support.command import run
from tfwire import ops
from tfwire.ops._effects import EFFECTS

STRING = 7
# Words that hint at a file, an address or a program, in an op's name and in those of its strings.
IN_OPS = re.compile(
    r"File|Reader|Writer|Write.*Summary|Save|Restore|Dump|Debug|Print|Rpc|Remote|Server|Service"
    r"|Graph|Mlir|Module|Call|Compile|Execute|PyFunc|Abort|Exit|Sql|Snapshot|Worker"
)
IN_STRINGS = re.compile(
    r"file|path|dir|folder|prefix|pattern|source|region|stream|scheme|query|(^|_)(db|ur[il]|port)"
    r"|addr|endpoint|server|network|target|graph|module|mlir|hlo|program|library|plugin|(^|_)code"
    r"|(^|_)script|command|token|debug_ops|request"
)
# The ops with such a word that `audit` leaves out, by the reason.
HARMLESS = {
    "works through a reader, writer or client, and the op that opens that is listed": """
        CloseSummaryWriter DeleteRpcFutureResource FlushSummaryWriter ReaderNumRecordsProduced
        ReaderNumRecordsProducedV2 ReaderNumWorkUnitsCompleted ReaderNumWorkUnitsCompletedV2
        ReaderRead ReaderReadUpTo ReaderReadUpToV2 ReaderReadV2 ReaderReset ReaderResetV2
        ReaderRestoreState ReaderRestoreStateV2 ReaderSerializeState ReaderSerializeStateV2
        RpcCheckStatus RpcGetValue SnapshotNestedDatasetReader StatsAggregatorSetSummaryWriter
        SummaryWriter WriteAudioSummary WriteGraphSummary WriteHistogramSummary WriteImageSummary
        WriteRawProtoSummary WriteScalarSummary WriteSummary""",
    "runs a function of the graph's library, and those are all audited": """
        PartitionedCall StatefulPartitionedCall TPUCompile TPUExecute TPUExecuteAndUpdateVariables
        TPUPartitionedCall _XlaCompile""",
    "the string is a regular expression, a label or a key": """
        ExperimentalSetStatsAggregatorDataset GetMinibatchSplitsWithPhysicalReplica
        GetMinibatchesInCsrWithPhysicalReplica RegexFullMatch RegexReplace
        SetStatsAggregatorDataset StaticRegexFullMatch StaticRegexReplace
        StoreMinibatchStatisticsInFdo TensorArrayGrad TensorArrayGradV2 TensorArrayGradV3
        TensorArrayGradWithShape""",
    "only computes a value": """
        BoostedTreesExampleDebugOutputs DatasetToGraph DatasetToGraphV2 DebugGradientIdentity
        DebugGradientRefIdentity DebugNumericSummaryV2 GraphDefVersion IdentityReader
        IdentityReaderV2 RequiresOlderGraphVersion ShardedFilename ShardedFilespec Snapshot
        ExecuteTPUEmbeddingPartitioner TPUCompileSucceededAssert
        _XlaCompileMlirPlaceholderProgramKey""",
    "leaves a loop, not the process": "Exit RefExit",
    "its URLs only say whether to copy a tensor for a debug op": "Copy CopyHost",
    "writes to standard error": "Print",
}


def is_suspect(op):
    strings = [arg.name for arg in op.input_arg if arg.type == STRING] + [
        attr.name for attr in op.attr if "string" in attr.type and not attr.allowed_values.list.s
    ]
    return IN_OPS.search(op.name) or any(map(IN_STRINGS.search, strings))


def test_each_op_that_hints_at_files_addresses_or_programs_is_classified():
    """After a failure, read the op's description, and add it to `EFFECTS` or to `HARMLESS`."""
    suspects = {name for name, op in ops.registry().items() if is_suspect(op)}
    assert suspects - EFFECTS.keys() == set(" ".join(HARMLESS.values()).split())


def node(name, op, *inputs, **attr):
    return {"name": name, "op": op, "input": inputs, "attr": attr}


def text(name, value):
    return node(name, "Const", value={"tensor": {"dtype": STRING, "string_val": [value]}})


def running(data, times=1):
    runners = [node(f"run{n or ''}", "DatasetFromGraph", "graph") for n in range(times)]
    return tfwire.GraphDef(node=[text("graph", data), *runners])


def found(graph):
    return [(risk.kind, risk.node, risk.path) for risk in ops.audit(graph)]


@pytest.mark.parametrize(
    ("op", "attr", "expected"),
    [
        ("DecodeProtoV2", {}, []),
        ("DecodeProtoV2", {"descriptor_source": {"s": b"local://"}}, []),
        ("EncodeProto", {"descriptor_source": {"s": b"bytes://\n\xff"}}, []),
        ("EncodeProto", {"descriptor_source": {"s": b"a.pb"}}, [("reads-files", "a.pb")]),
        ("DecodeProtoV2", {"descriptor_source": {"placeholder": "p"}}, [("reads-files", "")]),
        ("PrintV2", {"output_stream": {"placeholder": "p"}}, [("writes-files", "")]),
        ("DebugIdentityV2", {}, []),
        (
            "DebugIdentityV3",
            {"debug_urls": {"list": {"s": [b"file://dump", b"grpc://debugger.invalid"]}}},
            [("writes-files", "file://dump"), ("network", "grpc://debugger.invalid")],
        ),
        ("XlaCallModule", {"module": {"s": b"ML\xefR"}}, [("program", "")]),
        ("XlaCustomCallV2", {"call_target_name": {"s": b"mine"}}, [("program", "mine")]),
        ("DatasetFromGraph", {}, [("program", "")]),
        ("Abort", {}, [("process", "")]),
    ],
)
def test_what_an_op_does_with_its_attrs(op, attr, expected, tmp_path):
    graph = tfwire.GraphDef(node=[node("n", op, **attr)], versions={"producer": 1})
    assert [(kind, path) for kind, _, path in found(graph)] == expected
    tfwire.save(graph, tmp_path / "graph.pb")
    status, printed, _ = run("audit", tmp_path / "graph.pb")
    assert (status, printed.count(f": {op} ")) == (bool(expected), len(expected))


def test_a_constant_that_the_caller_fills_in_may_be_any_path():
    body = [node("p", "Const", value={"placeholder": "p"}), node("n", "CacheDataset", "d", "p")]
    graph = tfwire.GraphDef(library={"function": [{"signature": {"name": "f"}, "node_def": body}]})
    assert found(graph) == [("writes-files", "n", "")]


def test_an_embedded_graph_has_no_saver_of_its_own():
    saver = tfwire.GraphDef(node=[text("save/Const", b"x"), node("n", "SaveV2", "save/Const")])
    assert found(saver) == []
    assert found(running(saver.SerializeToString()))[1:] == [("writes-files", "run > n", "x")]


def test_an_embedded_graph_that_is_damaged_is_still_a_program():
    assert found(running(b"\n\x7f")) == [("program", "run", "")]


def test_nesting_is_limited_and_a_shared_graph_is_opened_once():
    graph = tfwire.GraphDef(node=[node("n", "Abort")])
    for _ in range(8):
        graph = running(graph.SerializeToString(), times=20)
    risks = found(graph)
    assert len(risks) == 8 * 20 + 1 and risks[-1] == ("process", "run > " * 8 + "n", "")
    with pytest.raises(tfwire.Error, match="more than 8 deep"):
        ops.audit(running(graph.SerializeToString()))


@pytest.mark.tensorflow
def test_the_files_that_tensorflow_is_seen_to_use(tf, tmp_path):
    from google.protobuf import descriptor_pb2

    note, schema, database = (tmp_path / name for name in ("note", "schema", "database"))
    note.write_bytes(b"hello\n")
    fields = [{"name": "n", "number": 1, "type": "TYPE_INT64", "label": "LABEL_OPTIONAL"}]
    files = [{"name": "own.proto", "message_type": [{"name": "Own", "field": fields}]}]
    schema.write_bytes(descriptor_pb2.FileDescriptorSet(file=files).SerializeToString())
    pipeline = tf.data.TextLineDataset(str(note))._as_serialized_graph().numpy()

    @tf.function(input_signature=[tf.TensorSpec([], tf.bool)])
    def serve(on):
        # Given a bare constant, TensorFlow folds the dataset into a tensor that it cannot parse.
        variant = tf.raw_ops.DatasetFromGraph(graph_def=tf.where(on, pipeline, b""))
        lines = tf.data.experimental.from_variant(variant, tf.TensorSpec([], tf.string))
        _, [n] = tf.io.decode_proto(b"\x08\x05", "Own", ["n"], [tf.int64], str(schema))
        query = "PRAGMA journal_mode=WAL"
        rows = tf.data.experimental.SqlDataset("sqlite", str(database), query, (tf.string,))
        count = rows.reduce(0, lambda total, _: total + 1)
        return {"line": lines.get_single_element(), "n": n[0], "rows": count}

    tf.saved_model.save(tf.Module(), str(tmp_path / "model"), serve)
    risks = ops.audit(tmp_path / "model")
    assert {(risk.when, risk.kind, risk.op) for risk in risks} == {
        ("signature", "program", "DatasetFromGraph"),
        ("signature", "reads-files", "TextLineDataset"),
        ("signature", "reads-files", "DecodeProtoV2"),
        ("signature", "writes-files", "SqlDataset"),
    }
    assert not database.exists()
    result = tf.saved_model.load(str(tmp_path / "model")).signatures["serving_default"](on=True)
    assert (result["line"].numpy(), result["n"].numpy()) == (b"hello", 5)
    assert database.read_bytes().startswith(b"SQLite format 3")
