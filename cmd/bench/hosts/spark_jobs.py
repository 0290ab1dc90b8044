"""map_sql beside plain mapInArrow, on cached DataFrames with one partition per core."""

import os
import sys
from collections.abc import Iterable, Iterator

import numba
import numpy as np
import pyarrow as pa
import pyspark
from numpy.typing import NDArray
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from timing import Suite

from pintail_spark import map_sql

Offsets = NDArray[np.int32]
Bytes = NDArray[np.uint8]


def distances(a_at: Offsets, a: Bytes, b_at: Offsets, b: Bytes) -> NDArray[np.int64]:
    """Levenshtein distance by the usual one-row table, straight on Arrow's buffers."""
    result = np.empty(len(a_at) - 1, np.int64)
    row = np.empty(np.diff(b_at).max() + 1, np.int32)
    for pair in range(len(result)):
        s, t = a[a_at[pair] : a_at[pair + 1]], b[b_at[pair] : b_at[pair + 1]]
        for j in range(len(t) + 1):
            row[j] = j
        for i in range(len(s)):
            diagonal, left = row[0], i + 1
            row[0] = left
            for j in range(len(t)):
                above = row[j + 1]
                left = min(min(above, left) + 1, diagonal + (s[i] != t[j]))
                row[j + 1], diagonal = left, above
        result[pair] = row[len(t)]
    return result


# A worker compiles this once: numba knows a function that it has unpickled before.
compiled_distances = numba.njit(nogil=True)(distances)


def buffers(strings: pa.Array) -> tuple[Offsets, Bytes]:
    _, offsets, data = strings.buffers()
    return np.frombuffer(offsets, np.int32, len(strings) + 1), np.frombuffer(data, np.uint8)


def numba_distances(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        yield pa.record_batch({"v": compiled_distances(*buffers(batch["a"]), *buffers(batch["b"]))})


def identity(batches: Iterable[pa.RecordBatch]) -> Iterable[pa.RecordBatch]:
    return batches


def cached(spark: SparkSession, rows: int, partitions: int, *columns: str) -> DataFrame:
    df = spark.range(rows, numPartitions=partitions).selectExpr(*columns).cache()
    df.count()
    return df


def total(df: DataFrame, expression: str) -> object:
    return df.select(F.sum(F.expr(expression))).collect()[0][0]


def main() -> None:
    suite = Suite.from_stdin(
        f"spark-{pyspark.__version__}", warm_ups=2
    )  # The JVM is slow to settle.
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.memory": "3g",
        "spark.log.level": "ERROR",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    builder = SparkSession.Builder().master(f"local[{suite.threads}]")
    with builder.config(map=dict(settings)).getOrCreate() as spark:
        columns = ["double(id % 1000) AS x", "double(id % 77) AS y"]
        numbers = cached(spark, suite.rows, suite.threads, *columns)
        kernel = map_sql(numbers, "SELECT linear_kernel(x, y) AS x, y FROM input", suite.extension)
        unchanged = numbers.mapInArrow(identity, numbers.schema)
        suite.compare(
            "numeric kernel",
            lambda: total(kernel, "x + y"),
            "identity mapInArrow",
            lambda: total(unchanged, "x * 2 + y * 2"),
            target=1 / 1.1,
        )

        text = "left(sha2(string({0}), 256), 5 + pmod(hash({0}), 41))"
        columns = [text.format("id") + " AS a", text.format("-id") + " AS b"]
        strings = cached(spark, suite.rows // 5, suite.threads, *columns)
        ours = map_sql(strings, "SELECT edit_distance(a, b) AS v FROM input", suite.extension)
        theirs = strings.mapInArrow(numba_distances, "v long")
        suite.compare(
            "edit_distance",
            lambda: total(ours, "v"),
            "mapInArrow, numba",
            lambda: total(theirs, "v"),
            target=2,
        )
    suite.report()


if __name__ == "__main__":
    main()
