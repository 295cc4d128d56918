"""The data source on real Spark, in local mode."""

import json
import sys
from itertools import cycle

import pytest

import tfwire
from tests.columns.shop import PAYLOADS, TEXT, THEIRS
from tests.support.framings import MANY, written
from tests.support.loaded import SHOP, loaded
from tests.support.records import UNEVEN, example, flip, framed, row_of, save, sequence
from tfwire import records

pytestmark = pytest.mark.spark


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    from pyspark.sql import SparkSession

    from tfwire.spark import TFRecordDataSource

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        settings = {
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
        }
        with SparkSession.builder.master("local[2]").config(map=settings).getOrCreate() as session:
            session.dataSource.register(TFRecordDataSource)
            yield session


def load(spark, path, schema=None, **options):
    return spark.read.load(
        path if isinstance(path, list) else str(path), "tfrecord", schema, **options
    )


def store(frame, path, mode="overwrite", **options):
    frame.write.save(str(path), "tfrecord", mode, **options)


def stored(path):
    return sorted(map(row_of, records.read(path)), key=lambda row: row["id"])


def test_a_task_for_each_shard_and_a_column_for_each_feature(spark, tmp_path):
    save(tmp_path / "a", *UNEVEN)
    save(tmp_path / "day=2/b", sequence({"id": [13]}, id=[[1], [2, 3]]))
    (tmp_path / "_committed").write_text("{}")
    frame = load(spark, tmp_path, text="tag")
    assert frame.dtypes == [
        ("box", "array<float>"),
        ("id", "bigint"),
        ("tag", "array<string>"),
        ("feature_lists.id", "array<array<bigint>>"),
    ]
    assert list(map(tuple, frame.selectExpr("*", "spark_partition_id()").collect())) == [
        ([0.5, 1.5], 10, ["cat"], None, 0),
        ([], 11, None, None, 0),
        ([2.5], 12, [], None, 0),
        (None, 13, None, [[1], [2, 3]], 1),
    ]


def test_a_given_schema_with_globs_and_uris(spark, tmp_path):
    save(tmp_path / "a/train-0", example(id=[1], x=[0.5], s=[b"a"], on=[1], unread=[0]))
    save(tmp_path / "a/test-0", example(id=[2]))
    other = save(tmp_path / "with space", example(id=[3]))
    paths = [f"{tmp_path}/*/train-*", f"file://{other}"]
    frame = load(spark, paths, "id int, x array<double>, s string, on boolean")
    assert list(map(tuple, frame.collect())) == [(1, [0.5], "a", True), (3, None, None, None)]


NAMES = [
    *("flat/" + name for name in ["a1", "a2", "b1", "c,d", "e[1]", "e1", "*", "_k=1", ".k=1"]),
    *("flat/" + name for name in ["_SUCCESS", "_metadata", ".a1", "a3._COPYING_"]),
    *("tree/" + name for name in ["a1", "x/a2", "x/y/b1", "_t/a3", "_t/0/a4", ".h/a5"]),
    *("parts/" + name for name in ["a0", "_k=1/a1", "_k=2/a2", "_k=2/_b"]),
    *(f"odd/{name}/a" for name in ["run", "run#2", "run?x=1", "a b", "a%20b", "t=1%3A0", "é+"]),
]
FLAT, DEEP = {"recursiveFileLookup": "false"}, {"recursiveFileLookup": "TRUE"}
LISTINGS = [
    *(
        (f"flat/{each}", {})
        for each in ["", "*", "a?", "[ab]1", "[^a]1", "[!a]?", "[a-c]*", "e[1]"]
    ),
    *((f"flat/{each}", {}) for each in [r"e\[1\]", r"\*", "c,d", "{a,b}1", "{a{1,2},a*,z}", "z*"]),
    *((f"odd/{each}", {}) for each in ["run#2", r"run\?x=1", "a b", "a%20b", "t=1%3A0/a", "é+"]),
    *(("flat", {"pathGlobFilter": each}) for each in ["a*", "{a,b}1", "[^a]*", "z", "_*"]),
    *((each, how) for each in ["tree", "tree/*", "tree/_t", "parts"] for how in (FLAT, DEEP)),
    *((["tree/x", "tree/x/a2"], how) for how in (FLAT, DEEP)),
    ("tree", DEEP | {"pathGlobFilter": "a*"}),
    ("tree/*/a?", {}),
    ("flat/a1", {"pathGlobFilter": "b*"}),
    ("{flat/a1,tree/x/y}", {}),
    ("tree//x/../../flat/./a1", {}),
    ("absent", {}),
    ("flat/{a", {}),
    ("flat/[a", {}),
]


def test_the_files_are_those_that_sparks_own_source_reads(spark, tmp_path):
    from py4j.protocol import Py4JJavaError
    from pyspark.errors import PySparkException
    from pyspark.sql.datasource import CaseInsensitiveDict
    from pyspark.sql.types import LongType, StructType

    from tfwire.spark import TFRecordDataSource

    names = {
        save(tmp_path / name, example(id=[n])).read_bytes(): name for n, name in enumerate(NAMES)
    }

    def theirs(paths, options):
        try:
            rows = spark.read.load(paths, "binaryFile", **options).collect()
        except (PySparkException, Py4JJavaError):
            return "refused"
        return sorted(names[bytes(row.content)] for row in rows)

    # Without a session, which would start several processes for each case.
    def ours(paths, options):
        source = TFRecordDataSource(CaseInsensitiveDict(options, paths=json.dumps(paths)))
        try:
            reader = source.reader(StructType().add("id", LongType()))
        except (ValueError, FileNotFoundError):
            return "refused"
        batches = [batch for part in reader.partitions() for batch in reader.read(part)]
        return sorted(NAMES[n] for batch in batches for n in batch["id"].to_pylist())

    found, expected = {}, {}
    for (given, options), scheme in zip(LISTINGS, cycle(["file://", "file:", ""])):
        paths = [f"{scheme}{tmp_path}/{p}" for p in ([given] if isinstance(given, str) else given)]
        case = f"{given} {options}"
        found[case], expected[case] = ours(paths, options), theirs(paths, options)
    assert {
        case: (found[case], each) for case, each in expected.items() if found[case] != each
    } == {}
    assert ours([f"{tmp_path}/tree"], {}) == theirs([f"{tmp_path}/tree"], DEEP)
    assert ours([f"{tmp_path}/tree/*"], {}) == sorted([*expected[f"tree/* {FLAT}"], "tree/x/y/b1"])


def test_overwriting_takes_the_path_as_spark_does(spark, tmp_path):
    name = "run#2?x=%41 [*]"
    for kind in "text", "tfrecord":
        other = save(tmp_path / kind / "run/a", example(id=[1]))
        old = save(tmp_path / kind / name / "_k=1/a", example(id=[2]))
        frame = spark.sql("select 'a' as id")
        frame.write.save(f"file://{tmp_path}/{kind}/{name}", kind, "overwrite")
        assert sorted(path.name for path in (tmp_path / kind).iterdir()) == ["run", name]
        assert other.exists() and not old.exists()
    assert stored(tmp_path / "tfrecord" / name) == [{"id": [b"a"]}]


def test_a_path_on_another_file_system_is_not_decoded_either():
    from pyspark.sql.types import LongType, StructType

    from tfwire.spark import TFRecordDataSource

    source = TFRecordDataSource({"path": "mock:///d/run#2?x=%41 é/"})  # pyarrow's, in memory
    assert source.writer(StructType().add("id", LongType()), True).folder == "d/run#2?x=%41 é"


def test_an_option_is_applied_or_refused(spark, tmp_path):
    save(tmp_path / "a", example(id=[1]))
    nothing = load(spark, tmp_path, "id long", pathGlobFilter="b*", ignoreCorruptFiles=False)
    assert nothing.collect() == []
    with pytest.raises(Exception, match="does not apply the option modifiedafter"):
        load(spark, tmp_path, modifiedAfter="2020-01-01T00:00:00")
    with pytest.raises(Exception, match="does not apply the option ignorecorruptfiles"):
        load(spark, tmp_path, "id long", ignoreCorruptFiles=True).collect()
    with pytest.raises(Exception, match="does not apply the option partitionoverwritemode"):
        store(spark.range(1), tmp_path, partitionOverwriteMode="dynamic")
    with pytest.raises(Exception, match=r"(?i)partition"):
        store(spark.range(1).selectExpr("id", "1 as day"), tmp_path, partitionBy="day")
    assert stored(tmp_path) == [{"id": [1]}]


def test_damage_is_named_or_skipped(spark, tmp_path):
    (tmp_path / "a").write_bytes(flip(framed(*(example(id=[n]) for n in (10, 11, 12))), 50))
    with pytest.raises(Exception, match="a: data checksum mismatch in record 1 at byte 31"):
        load(spark, tmp_path, "id long").collect()
    assert [row.id for row in load(spark, tmp_path, "id long", skip_bad=True).collect()] == [10, 12]


def test_writing_appending_and_overwriting_what_is_being_read(spark, tmp_path):
    folder = tmp_path / "out"
    columns = "id", "id / 2 as x", "if(id = 0, null, 'é') as s", "array(array(id)) as steps"
    store(spark.range(0, 4, 1, 2).selectExpr(*columns), folder, compression="gzip")
    expected = [
        {"id": [n], "x": [n / 2], "steps": [[n]]} | ({"s": ["é".encode()]} if n else {})
        for n in range(4)
    ]
    assert stored(folder) == expected
    assert sorted(path.name[:10] for path in folder.iterdir()) == [
        "_SUCCESS",
        "part-00000",
        "part-00001",
    ]
    assert [path.read_bytes()[:2] for path in folder.glob("*.gz")] == [b"\x1f\x8b"] * 2
    store(spark.range(4, 5, 1, 1), folder, "append")
    assert stored(folder) == [*expected, {"id": [4]}]
    store(load(spark, folder, "id long").where("id > 2"), folder)
    assert stored(folder) == [{"id": [3]}, {"id": [4]}]
    outside = save(tmp_path / "elsewhere/a", example(id=[9]))
    (folder / "link").symlink_to(outside.parent)
    store(spark.range(0), folder)
    assert stored(folder) == [] and not (folder / "link").exists()
    assert stored(outside) == [{"id": [9]}]


def test_a_failed_job_leaves_the_folder_as_it_was(spark, tmp_path):
    save(tmp_path / "old", example(id=[1]))
    with pytest.raises(Exception, match="does not fit a float32"):
        store(spark.range(0, 2, 1, 2).selectExpr("id * 1e300 as x"), tmp_path)
    with pytest.raises(Exception, match="the column 'day' has the type date32"):
        store(spark.sql("select current_date() as day"), tmp_path)
    assert stored(tmp_path) == [{"id": [1]}]
    assert not list(tmp_path.glob("part-*"))


@pytest.fixture
def shop(tmp_path):
    if tfwire.backend != "rust":
        pytest.skip("other types need the extension")
    (tmp_path / "shop.proto").write_text(TEXT)
    return {"proto": str(tmp_path / "shop.proto"), "type": "Order"}


@pytest.mark.parametrize("framing", ["tfrecord", "delimited", "be32", "le32", "grpc", "jsonl"])
def test_files_of_any_type(spark, shop, framing, tmp_path):
    save(tmp_path / "in", *PAYLOADS)
    frame = load(spark, tmp_path / "in", enums="name", **shop)
    assert [(row.id, row.state, len(row.lines)) for row in frame.collect()] == [
        (1, "PAID", 2),
        (0, "OPEN", 0),
        (3, "OPEN", 0),
    ]
    store(frame, tmp_path / "out", framing=framing, compression="zstd", **shop)
    again = tfwire.columns.read(tmp_path / "out", THEIRS.Order, format=framing)
    assert list(tfwire.columns.encode(again, THEIRS.Order)) == PAYLOADS
    assert [row.id for row in load(spark, tmp_path / "out", "id int", **shop).collect()] == [
        1,
        0,
        3,
    ]


def test_each_file_is_told_apart(spark, shop, tmp_path):
    (tmp_path / "in").mkdir()
    for number, format in enumerate(["message", *MANY]):
        orders = [THEIRS.Order(id=number, card="visa")] * (1 if format == "message" else 2)
        (tmp_path / "in" / format).write_bytes(written(format, orders))
    found = load(spark, tmp_path / "in", **shop).collect()
    assert sorted(row.id for row in found) == sorted([*range(7), *range(1, 7)])


@pytest.mark.usefixtures("shop")
def test_a_binary_column_is_decoded_beside_the_others(spark):
    from tfwire.spark import decode

    frame = spark.createDataFrame(enumerate([*PAYLOADS, None]), "offset int, value binary")
    rows = decode(frame, "value", THEIRS.Order, fields=["id", "note"]).collect()
    assert list(map(tuple, rows)) == [(0, 1, ""), (1, 0, None), (2, 3, "hello"), (3, None, None)]
    lines = decode(frame, "value", THEIRS.Order, rows="lines", parents=["id"], fields=["price"])
    assert list(map(tuple, lines.collect())) == [(0, 1, 2.5), (0, 1, None)]


def test_rows_parents_and_unknown_fields(spark, shop, tmp_path):
    save(tmp_path / "in", *[payload + b"\x78\1" for payload in PAYLOADS] * 20)
    options = {"rows": "lines", "parents": "id, placed.seconds", "split_bytes": "3000"}
    rows = load(
        spark, tmp_path / "in", filename="true", defaults="true", **options, **shop
    ).collect()
    assert [(row["placed.seconds"], row.price) for row in rows] == [(-5, 2.5), (-5, 0)] * 20
    assert {row["_filename"] for row in rows} == {(tmp_path / "in").as_posix()}
    store(load(spark, tmp_path / "in", **shop), tmp_path / "out", **shop)
    assert list(tfwire.records.read(tmp_path / "out")) == list(tfwire.records.read(tmp_path / "in"))


@pytest.mark.parametrize("size", [10, 3000])
def test_a_large_file_is_split(spark, size, tmp_path):
    # A value that is itself a file of records offers false places to cut.
    inner = framed(b"x") * (size // 17)
    save(
        tmp_path / "a",
        *(example(id=[n], blob=[inner + b"."]) for n in range(200_000 // (size + 60))),
    )
    frame = load(spark, tmp_path / "a", "id long", split_bytes="30000")
    assert frame.rdd.getNumPartitions() >= 5
    assert [row.id for row in frame.collect()] == list(range(200_000 // (size + 60)))


def test_a_split_of_tensorflow_datasets(spark, tmp_path):
    splits = [{"name": name, "shardLengths": ["2"]} for name in ("train", "test")]
    (tmp_path / "dataset_info.json").write_text(json.dumps({"name": "toy", "splits": splits}))
    save(tmp_path / "toy-train.tfrecord-00000-of-00001", example(id=[1]), example(id=[2]))
    save(tmp_path / "toy-test.tfrecord-00000-of-00001", example(id=[3]))
    assert [row.id for row in load(spark, tmp_path, split="train").collect()] == [1, 2]
    with pytest.raises(Exception, match="holds 1 record, but"):
        load(spark, tmp_path, "id long", split="test").collect()


def test_loaded_classes_and_messages_reach_a_function_and_come_back(spark):
    protos = loaded(SHOP)
    orders = spark.sparkContext.parallelize([protos.Order(id=n) for n in range(4)], 2)
    doubled = orders.map(lambda order: (type(order) is protos.Order, protos.Order(id=2 * order.id)))
    assert doubled.collect() == [(True, protos.Order(id=2 * n)) for n in range(4)]
