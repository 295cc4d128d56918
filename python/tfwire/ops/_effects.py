"""The ops that reach outside the model. `is_stateful` is no guide: ReadFile is stateless."""

__all__ = ["EFFECTS", "NETWORK", "READS", "reaches_out"]

READS, WRITES, NETWORK, PYTHON = "reads-files", "writes-files", "network", "python"
PROGRAM, PROCESS = "program", "process"

# For each kind: the ops, by the inputs or `@attrs` that say where they reach.
_OPS = {
    READS: {
        "filenames": """CSVDataset CSVDatasetV2 ExperimentalCSVDataset ExperimentalLMDBDataset
            FixedLengthRecordDataset FixedLengthRecordDatasetV2 LMDBDataset TFRecordDataset
            TFRecordDatasetV2 TextLineDataset""",
        "filename": "InitializeTableFromTextFile InitializeTableFromTextFileV2 ReadFile",
        "new_vocab_file old_vocab_file": "GenerateVocabRemapping",
        "pattern": "MatchingFiles",
        "patterns": "ExperimentalMatchingFilesDataset MatchingFilesDataset",
        "prefix": "DTensorRestoreV2 RestoreV2",
        "file_pattern": "Restore RestoreSlice",
        "ckpt_path": "LoadAndRemapMatrix",
        "path": "LoadDataset",
        "snapshot_path": "ListSnapshotChunksDataset",
        "chunk_file": "SnapshotChunkDataset",
        "shard_dir": "SnapshotDatasetReader",
        "@descriptor_source": "DecodeProtoV2 EncodeProto",
        "@file_pattern": "RecordInput",
        "@filename": "Skipgram",
        "@memory_region_name": "ImmutableConst",
        "@vocab_file": "FixedUnigramCandidateSampler",
        "": """FixedLengthRecordReader FixedLengthRecordReaderV2 LMDBReader TFRecordReader
            TFRecordReaderV2 TextLineReader TextLineReaderV2 WholeFileReader WholeFileReaderV2""",
    },
    WRITES: {
        "filename": """CacheDataset CacheDatasetV2 DatasetToTFRecord ExperimentalDatasetToTFRecord
            Save SaveSlices WriteFile""",
        "prefix": "SaveV2",
        "checkpoint_prefixes destination_prefix": "MergeV2Checkpoints",
        "path": "SaveDataset SaveDatasetV2 SnapshotDataset SnapshotDatasetV2",
        "logdir": "CreateSummaryFileWriter",
        "db_uri": "CreateSummaryDbWriter",
        # SQLite opens the database for writing, and the query may be any statement.
        "data_source_name": "ExperimentalSqlDataset SqlDataset",
        "@debug_urls": """DebugIdentity DebugIdentityV2 DebugIdentityV3 DebugNanCount
            DebugNumericSummary""",
        "@log_dir_path": "DumpTensor",
        "@output_file_path": "CalibrationStatisticsSaver",
        "@output_stream": "PrintV2",
    },
    NETWORK: {
        "address": """DataServiceDataset DataServiceDatasetV2 DataServiceDatasetV3
            DataServiceDatasetV4 DistributedSave RegisterDataset RegisterDatasetV2""",
        "server_address": "RpcClient RpcServer",
        "target": "RemoteCall",
        "": """ConfigureTPUEmbeddingHost ConnectTPUEmbeddingHosts Rpc RpcCall RpcServerRegister
            RpcServerStart TryRpc""",
    },
    PYTHON: {"": "EagerPyFunc PyFunc PyFuncStateless"},
    PROGRAM: {
        "@target_name": "XlaCustomCall",
        "@call_target_name": "XlaCustomCallV2",
        "": """DatasetFromGraph MlirPassthroughOp XlaCallModule _TPUCompileMlir
            _XlaHostComputeMlir""",
    },
    # A heartbeat's request can set a watchdog that ends the worker.
    PROCESS: {"": "Abort FileSystemSetConfiguration WorkerHeartbeat"},
}

EFFECTS = {
    op: (kind, places.split())
    for kind, groups in _OPS.items()
    for places, ops in groups.items()
    for op in ops.split()
}


def reaches_out(op: str, path: str) -> bool:
    """Whether an op of `EFFECTS` does I/O with this path. CacheDataset with "" does not."""
    if op == "PrintV2":
        return path.startswith("file://")
    if op in ("DecodeProtoV2", "EncodeProto"):
        return path not in ("", "local://") and not path.startswith("bytes://")
    return bool(path) or not op.startswith(("CacheDataset", "Debug", "FixedUnigram"))
