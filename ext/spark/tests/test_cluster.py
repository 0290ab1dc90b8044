"""map_sql on a cluster of two executor processes."""

import os
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal

import duckdb
import pytest
from pyspark.errors import PythonException
from pyspark.sql import Row
from pyspark.sql import functions as F

from pintail_spark import map_sql


def test_functions_run_on_both_executors_in_reused_workers(spark, extension):
    sql = """SELECT count(*) AS n, sum(edit_distance(id::VARCHAR, '')) AS digits,
                    fx_process_id() AS worker, fx_parent_id() AS daemon FROM input"""
    rows = map_sql(spark.range(0, 400_000, numPartitions=16), sql, extension).collect()
    assert [row.n for row in rows] == [25_000] * 16
    assert sum(row.digits for row in rows) == sum(len(str(i)) for i in range(400_000))
    assert len({row.daemon for row in rows}) == 2
    workers = {row.worker for row in rows}
    assert len(workers) < 16
    assert os.getpid() not in workers


def test_every_type_and_its_null_come_back_unchanged(spark, extension):
    schema = """flag boolean, tiny byte, small short, i int, big long, f float, d double,
        price decimal(12, 3), text string, bytes binary, day date, at timestamp,
        wall timestamp_ntz, span interval day to second, list array<string>,
        lookup map<string, int>, nested struct<z: int, a: array<struct<at: timestamp>>>"""
    at = datetime(2024, 3, 10, 9, 30, 0, 1, timezone.utc)
    values = (
        *(True, 1, 2, 3, 4, 0.5, 0.25, Decimal("1.125"), "né\0e", b"\xff", date(1969, 12, 31), at),
        *(datetime(2024, 3, 10, 2, 30), timedelta(days=-2, microseconds=5), ["a", None]),
        *({"k": None}, (None, [(at,), None])),
    )
    df = spark.createDataFrame([values, (None,) * len(values)], schema)
    result = map_sql(df, "FROM input", extension)
    assert result.schema == df.schema
    assert result.collect() == df.collect()


def test_sql_works_in_the_sessions_time_zone(spark, extension):
    spark.conf.set("spark.sql.session.timeZone", "America/New_York")
    try:
        df = spark.range(1, numPartitions=1).select(F.timestamp_seconds("id").alias("t"))
        sql = "SELECT hour(t) AS hour, date_trunc('day', t) AS midnight FROM input"
        result = map_sql(df, sql, extension).select("hour", F.unix_seconds("midnight"))
        assert tuple(result.first()) == (19, -19 * 3600)
    finally:
        spark.conf.set("spark.sql.session.timeZone", "UTC")


def test_a_given_schema_binds_by_name(spark, extension):
    sql = "SELECT {a: 1, z: 2} AS s, 'spare' AS other, fx_axpy(id, 3) AS Y FROM input"
    df = spark.range(1, numPartitions=1)
    result = map_sql(df, sql, extension, "y float, s struct<z: long, a: int>")
    assert result.collect() == [Row(y=3.0, s=Row(z=2, a=1))]


def test_empty_partitions_give_no_rows(spark, extension):
    df = spark.range(0, 4, numPartitions=4)
    sql = "SELECT count(*) AS n FROM input"
    assert map_sql(df.where("id = 2"), sql, extension).collect() == [Row(n=1)]
    assert map_sql(df, "FROM input WHERE id < 0", extension).collect() == []


def test_a_panic_fails_the_task_and_the_next_job_runs(spark, extension):
    df = spark.range(0, 100_000, numPartitions=2)
    with pytest.raises(PythonException, match="fx_panic.*unlucky 70000"):
        map_sql(df, "SELECT fx_panic(id, 70000) AS v FROM input", extension).collect()
    assert map_sql(df, "SELECT fx_panic(id, -1) AS v FROM input", extension).count() == 100_000


def test_stopping_early_leaves_the_workers_usable(spark, extension):
    df = spark.range(0, 2_000_000, numPartitions=2)
    assert map_sql(df, "FROM input LIMIT 3", extension).count() == 6
    assert len(map_sql(df, "FROM input", extension).take(3)) == 3
    assert map_sql(df, "FROM input", extension).count() == 2_000_000


def test_a_rebuilt_extension_of_the_same_name_is_shipped_too(spark, extension, namesake):
    df = spark.range(0, 4, numPartitions=4)
    first = map_sql(df, "SELECT fx_panic(id, -1) AS id FROM input", extension)
    second = map_sql(first, "SELECT twin_panic(id, -1) AS id FROM input", namesake)
    assert [row.id for row in second.collect()] == [0, 1, 2, 3]


def test_mistakes_are_reported_before_a_job_starts(spark, extension, tmp_path):
    df = spark.range(1)
    with pytest.raises(duckdb.Error, match="no_such_function"):
        map_sql(df, "SELECT no_such_function(id) FROM input", extension)
    with pytest.raises(FileNotFoundError, match="absent.duckdb_extension"):
        map_sql(df, "FROM input", tmp_path / "absent.duckdb_extension")
    with pytest.raises(ValueError, match="make one with `pintail build`"):
        map_sql(df, "FROM input", tmp_path / "functions.so")
    with pytest.raises(TypeError, match="schema must name its columns"):
        map_sql(df, "FROM input", extension, "long")
