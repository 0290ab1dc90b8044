"""DuckDB's results become what Spark expects. These tests start no Spark."""

from datetime import datetime, timedelta
from decimal import Decimal

import duckdb
import pyarrow as pa
import pytest
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema

from pintail_spark._columns import conform_batch, spark_compatible


def batch(sql):
    with duckdb.connect() as connection:
        return connection.execute(sql).to_arrow_table().to_batches()[0]


def inferred(source):
    schema = from_arrow_schema(spark_compatible(source.schema), prefer_timestamp_ntz=True)
    result = conform_batch(source, to_arrow_schema(schema))
    result.validate(full=True)
    return result


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("255::UTINYINT", 255),
        ("4294967295::UINTEGER", 4294967295),
        ("18446744073709551615::UBIGINT", Decimal(2**64 - 1)),
        ("7::HUGEINT", Decimal(7)),
        ("'b'::ENUM('a', 'b')", "b"),
        ("'2024-01-02 03:04:05'::TIMESTAMP_S", datetime(2024, 1, 2, 3, 4, 5)),
        ("'2024-01-02 03:04:05.000006'::TIMESTAMP_NS", datetime(2024, 1, 2, 3, 4, 5, 6)),
        ("INTERVAL '-40000 days 3 microseconds'", timedelta(days=-40000, microseconds=3)),
        ("[1, NULL]::UTINYINT[2]", [1, None]),
        ("[{a: [1::USMALLINT]}, NULL, {a: NULL}]", [{"a": [1]}, None, {"a": None}]),
        ("MAP {1::UTINYINT: INTERVAL 1 DAY, 2: NULL}", [(1, timedelta(days=1)), (2, None)]),
        ("[]::INTERVAL[]", []),
    ],
)
def test_types_that_spark_lacks_keep_values_and_nulls(value, expected):
    source = batch(f"SELECT {value} AS v UNION ALL SELECT NULL UNION ALL SELECT {value}")
    assert inferred(source)["v"].to_pylist() == [expected, None, expected]


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("SELECT {t: TIME '12:00'} AS v", "no type for column v.t"),
        ("SELECT union_value(a := 1) AS v", "no type for column v"),
        ("SELECT 1::BIGNUM AS v", "no type for column v"),
        ("SELECT INTERVAL 1 MONTH AS v", "column v holds an interval with months"),
        ("SELECT '2024-01-01 00:00:00.000000001'::TIMESTAMP_NS AS v", "column v is timestamp"),
        ("SELECT 1 AS v, 2 AS V", "gives v more than once"),
    ],
)
def test_what_spark_cannot_hold_is_refused(sql, message):
    with pytest.raises((TypeError, ValueError), match=message):
        inferred(batch(sql))


def test_columns_and_fields_bind_by_name_in_any_case():
    point = pa.struct([("z", pa.int64()), ("A", pa.int32())])
    target = pa.schema([("points", pa.list_(point)), ("ID", pa.int64())])
    source = batch("SELECT 7 AS id, 'spare' AS other, [{a: 1, b: 5, z: 2}, NULL] AS points")
    expected = [{"points": [{"z": 2, "A": 1}, None], "ID": 7}]
    assert conform_batch(source, target).to_pylist() == expected


@pytest.mark.parametrize(
    ("sql", "kind", "message"),
    [
        ("SELECT 1 AS w", pa.int32(), "wants v, but the SQL gives only w"),
        ("SELECT {a: 1} AS v", pa.struct([("b", pa.int32())]), "wants v.b, but .* only v.a"),
        ("SELECT 300 AS v", pa.int8(), "column v is int32 and does not convert to int8"),
        ("SELECT 1.5::DOUBLE AS v", pa.int64(), "does not convert"),
        ("SELECT TIMESTAMP '2024-01-01' AS v", pa.timestamp("us", "UTC"), "cast it to TIMESTAMPTZ"),
        ("SELECT now() AS v", pa.timestamp("us"), "cast it to the schema's type"),
        ("SELECT now() AS v", pa.date32(), "cast it to the schema's type"),
    ],
)
def test_a_schema_that_does_not_fit_is_refused(sql, kind, message):
    with pytest.raises((TypeError, ValueError), match=message):
        conform_batch(batch(sql), pa.schema([("v", kind)]))


def test_matching_values_are_not_copied():
    source = batch("SELECT range AS v FROM range(100)")
    assert inferred(source)["v"].buffers()[1].address == source["v"].buffers()[1].address
