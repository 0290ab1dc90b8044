"""The part that knows Spark: shipping the extension, schemas and mapInArrow."""

import hashlib
import itertools
import os
import tempfile
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

import pyarrow as pa
from pyspark import SparkFiles
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema
from pyspark.sql.types import DataType, StructType

from pintail_spark._columns import conform_batch, spark_compatible
from pintail_spark._query import Query

SUFFIX = ".duckdb_extension"


def map_sql(
    df: DataFrame,
    sql: str,
    extension: str | os.PathLike[str],
    schema: StructType | str | None = None,
) -> DataFrame:
    """Run sql once on each non-empty partition of df, which it sees as the table ``input``.

    sql is one DuckDB SELECT statement, optionally after SET statements. extension is the path,
    on the driver, of a file made by ``pintail build``; it is shipped to the executors.

    schema, a StructType or a DDL string, picks result columns and struct fields by name and
    converts them to its types. Without it the driver loads the extension and infers the schema.
    """
    spark = df.sparkSession
    query = Query.parse(
        sql,
        time_zone=str(spark.conf.get("spark.sql.session.timeZone")),
        batch_rows=int(str(spark.conf.get("spark.sql.execution.arrow.maxRecordsPerBatch"))),
    )
    staged = _stage(Path(extension))
    if schema is None:
        inferred = query.result_schema(staged, to_arrow_schema(df.schema))
        result = from_arrow_schema(spark_compatible(inferred), prefer_timestamp_ntz=True)
    else:
        result = _struct_type(schema)
    result = result.toNullable()
    large_types = spark.conf.get("spark.sql.execution.arrow.useLargeVarTypes") == "true"
    target = to_arrow_schema(result, prefers_large_types=large_types)
    shipped = _ship(spark, staged)

    def run_partition(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        rest = iter(batches)
        first = next(rest, None)
        if first is None:
            return
        partition = pa.RecordBatchReader.from_batches(first.schema, itertools.chain([first], rest))
        for batch in query.run(Path(SparkFiles.get(shipped)), partition):
            yield conform_batch(batch, target)

    return df.mapInArrow(run_partition, result)


def _struct_type(schema: StructType | str) -> StructType:
    parsed = DataType.fromDDL(schema) if isinstance(schema, str) else schema
    if not isinstance(parsed, StructType):
        raise TypeError(f"schema must name its columns, as in 'id long, name string'; got {schema}")
    return parsed


@cache
def _staging_directory() -> tempfile.TemporaryDirectory[str]:
    """Spark serves a file from where it was added, so this lives as long as the process."""
    return tempfile.TemporaryDirectory(prefix="pintail-spark-")


def _stage(extension: Path) -> Path:
    """Copy the extension to NAME.DIGEST.duckdb_extension.

    Spark and the dynamic loader both know a file by its name for good, so a rebuilt extension
    needs a new one. DuckDB reads the name only up to the first dot.
    """
    if extension.suffix != SUFFIX:
        raise ValueError(f"{extension} is not a {SUFFIX} file; make one with `pintail build`")
    content = extension.read_bytes()
    name = extension.name.partition(".")[0]
    digest = hashlib.sha256(content).hexdigest()[:16]
    staged = Path(_staging_directory().name, f"{name}.{digest}{SUFFIX}")
    if not staged.exists():
        with tempfile.NamedTemporaryFile(dir=staged.parent, delete=False) as partial:
            partial.write(content)
        os.replace(partial.name, staged)
    return staged


def _ship(spark: SparkSession, staged: Path) -> str:
    """Send a file to the executors and return its name for SparkFiles.get."""
    spark.addArtifacts(str(staged), file=True)
    return staged.name
