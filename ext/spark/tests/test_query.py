"""One partition through DuckDB and a real extension. These tests start no Spark."""

import duckdb
import pyarrow as pa
import pytest

from pintail_spark._query import Query, duckdb_time_zone

BATCH_ROWS = 10_000


class Partition:
    """Batches of the numbers from 0 up, which counts how many have been read."""

    def __init__(self, batches):
        self.read = 0
        schema = pa.schema([("x", pa.int64())])
        self.reader = pa.RecordBatchReader.from_batches(schema, self._generate(batches))

    def _generate(self, batches):
        for i in range(batches):
            self.read += 1
            yield pa.record_batch({"x": pa.arange(i * BATCH_ROWS, (i + 1) * BATCH_ROWS)})


def run(extension, sql, partition, time_zone="UTC"):
    return Query.parse(sql, time_zone, BATCH_ROWS).run(extension, partition.reader)


def only_value(batches):
    (row,) = pa.Table.from_batches(batches).to_pylist()
    (value,) = row.values()
    return value


def test_input_is_read_only_as_fast_as_the_result(extension):
    partition, rows = Partition(300), 0
    for batch in run(extension, "SELECT fx_axpy(x, 1) FROM input", partition):
        rows += batch.num_rows
        assert partition.read - rows // BATCH_ROWS < 30
    assert rows == 300 * BATCH_ROWS


@pytest.mark.parametrize("threads", [1, 2])
def test_limit_stops_reading(extension, threads):
    partition = Partition(300)
    sql = f"SET threads = {threads}; SELECT x FROM input LIMIT 1"
    assert only_value(run(extension, sql, partition)) == 0
    assert partition.read < 300


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("SELECT count(*) FROM input a JOIN input b USING (x)", 30_000),
        ("SELECT count(*) FROM (FROM input UNION ALL FROM input)", 60_000),
        ("SELECT count(*) FROM input WHERE x > (SELECT avg(x) FROM input)", 15_000),
        ("WITH t AS (FROM input) SELECT count(*) FROM t a JOIN t b USING (x)", 30_000),
        (
            "WITH RECURSIVE r(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM r JOIN input ON x = n "
            "WHERE n < 3) SELECT max(n) FROM r",
            3,
        ),
        (
            "\ufeffset default_order = 'desc';\r\nselect x from INPUT order by x limit 1; -- end",
            29_999,
        ),
    ],
)
def test_any_select_sees_the_whole_partition(extension, sql, expected):
    assert only_value(run(extension, sql, Partition(3))) == expected


def test_nothing_carries_over_between_tasks(extension):
    once, twice = "SELECT count(*) FROM input", "SELECT count(*) FROM (FROM input UNION FROM input)"
    for batches, sql in enumerate([once, twice, twice, once, once], start=1):
        assert only_value(run(extension, sql, Partition(batches))) == batches * BATCH_ROWS
    first = "SELECT x FROM input ORDER BY x LIMIT 1"
    assert only_value(run(extension, f"SET default_order = 'desc'; {first}", Partition(1))) == 9999
    assert only_value(run(extension, first, Partition(1))) == 0
    abandoned = run(extension, "FROM input", Partition(100))
    next(abandoned)
    assert only_value(run(extension, once, Partition(2))) == 2 * BATCH_ROWS


def test_a_sort_beyond_the_memory_limit_spills(extension):
    sql = "SET memory_limit = '40MB'; SELECT x, x + 1, x + 2 FROM input ORDER BY -x"
    assert sum(batch.num_rows for batch in run(extension, sql, Partition(300))) == 3_000_000


def test_a_late_panic_is_not_taken_for_the_end(extension):
    with pytest.raises((OSError, duckdb.Error), match="fx_panic.*unlucky 900000"):
        list(run(extension, "SELECT fx_panic(x, 900000) FROM input", Partition(100)))


@pytest.mark.parametrize("sql", ["", "-- nothing", "DROP TABLE input", "SELECT 1; SELECT 2"])
def test_only_one_select_is_accepted(sql):
    with pytest.raises(ValueError, match="must be one SELECT"):
        Query.parse(sql, "UTC", BATCH_ROWS)


@pytest.mark.parametrize(
    ("zone", "hour"),
    [("Z", 12), ("+08:00", 20), ("-0300", 9), ("GMT+2", 14), ("UTC+00:00", 12), ("Asia/Tokyo", 21)],
)
def test_java_time_zones(extension, zone, hour):
    sql = "SELECT hour(TIMESTAMPTZ '2024-01-01 12:00:00Z')"
    assert only_value(run(extension, sql, Partition(0), zone)) == hour


@pytest.mark.parametrize("zone", ["+05:30", "+0530", "GMT-3:30"])
def test_an_offset_that_duckdb_lacks_is_refused(zone):
    with pytest.raises(ValueError, match="set spark.sql.session.timeZone to a region"):
        duckdb_time_zone(zone)
