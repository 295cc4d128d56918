"""The data source on real Spark, in local mode."""

import sys

import pytest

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
    paths = [f"{tmp_path}/*/train-*", other.as_uri()]
    frame = load(spark, paths, "id int, x array<double>, s string, on boolean")
    assert list(map(tuple, frame.collect())) == [(1, [0.5], "a", True), (3, None, None, None)]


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
