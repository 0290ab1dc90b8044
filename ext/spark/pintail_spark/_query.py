"""The part that knows DuckDB: one query over one stream of Arrow batches."""

import json
import os
import re
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

DEFAULT_BATCH_ROWS = 10_000

# At most one database, by its extension and settings. Opening one costs more than a small task.
_idle: dict[tuple[Path, tuple[str, ...]], duckdb.DuckDBPyConnection] = {}


@dataclass(frozen=True)
class Query:
    """A SELECT over the table ``input``, and the SET statements that precede it."""

    settings: tuple[str, ...]
    select: str
    batch_rows: int

    @classmethod
    def parse(cls, sql: str, time_zone: str, batch_rows: int) -> "Query":
        """Split sql into statements. time_zone and batch_rows are Spark's settings."""
        with duckdb.connect(config={"threads": 1}) as connection:
            statements = connection.extract_statements(sql.removeprefix("\ufeff"))
        kinds = [statement.type.name for statement in statements]
        if kinds[-1:] != ["SELECT"] or set(kinds[:-1]) - {"SET"}:
            raise ValueError(
                "sql must be one SELECT statement, optionally after SET statements; "
                f"got {', '.join(kinds) or 'no statement'}"
            )
        *settings, select = (statement.query for statement in statements)
        zone = f"SET TimeZone = {_literal(duckdb_time_zone(time_zone))}"
        return cls((zone, *settings), select, batch_rows if batch_rows > 0 else DEFAULT_BATCH_ROWS)

    def result_schema(self, extension: Path, input_schema: pa.Schema) -> pa.Schema:
        """Bind the query without running it."""
        with self._open(extension) as connection:
            connection.register("input", input_schema.empty_table())
            return connection.sql(self.select).limit(0).to_arrow_table().schema

    def run(self, extension: Path, partition: pa.RecordBatchReader) -> Iterator[pa.RecordBatch]:
        """Yield the result, pulling batches from partition as they are needed."""
        with self._worker_connection(extension) as connection:
            # Given the reader itself, DuckDB would scan it through pyarrow.dataset, which reads
            # ahead without limit on a thread of its own.
            stream = partition.__arrow_c_stream__()
            connection.register("input", stream)
            if self._rereads_input(connection):
                connection.unregister("input")
                connection.register("stream", stream)
                connection.execute("CREATE TEMPORARY TABLE input AS FROM stream")
                connection.unregister("stream")
            with closing(connection.execute(self.select).to_arrow_reader(self.batch_rows)) as rows:
                yield from rows

    def _rereads_input(self, connection: duckdb.DuckDBPyConnection) -> bool:
        plans = connection.execute(f"EXPLAIN (FORMAT json) {self.select}").fetchall()
        operators = list(_operators(json.loads(plans[-1][1])))
        scans = sum(name.startswith("ARROW_SCAN") for name in operators)
        return scans > 1 or any(name.startswith("REC_") for name in operators)

    def _open(self, extension: Path) -> duckdb.DuckDBPyConnection:
        scratch = os.environ.get("SPARK_LOCAL_DIRS", tempfile.gettempdir()).partition(",")[0]
        config: dict[str, Any] = {
            "allow_unsigned_extensions": True,
            "autoinstall_known_extensions": False,
            "python_enable_replacements": False,
            "temp_directory": os.path.join(scratch, f"pintail-{uuid.uuid4()}"),  # Made on demand.
            "threads": 1,  # Spark already runs one task per core.
        }
        database = duckdb.connect(config=config)
        load = f"LOAD {_literal(str(extension))}"
        for statement in ("SET enable_progress_bar = false", load, *self.settings):
            database.execute(statement)
        return database

    @contextmanager
    def _worker_connection(self, extension: Path) -> Iterator[duckdb.DuckDBPyConnection]:
        """Lend the database that this worker's last task left, if it was set up alike."""
        setup = (extension, self.settings)
        database = _idle.pop(setup, None)
        _idle.clear()
        if database is None:
            database = self._open(extension)
        try:
            yield database
        except BaseException:
            database.close()
            raise
        database.unregister("input")
        database.execute("DROP TABLE IF EXISTS input")
        _idle[setup] = database


def duckdb_time_zone(zone: str) -> str:
    """Spell a Java time zone for DuckDB, which has region names but no plain offsets."""
    if zone in ("Z", "UT"):
        return "UTC"
    offset = re.fullmatch(r"(?:UTC|GMT|UT)?([+-])(\d\d?)((?::?\d\d?){0,2})", zone)
    if offset is None:
        return zone
    sign, hours, fraction = offset.groups()
    if fraction.strip(":0"):
        raise ValueError(
            f"DuckDB has no time zone {zone}; "
            "set spark.sql.session.timeZone to a region, such as Asia/Kolkata"
        )
    return f"Etc/GMT{'-' if sign == '+' else '+'}{int(hours)}"  # These names count westwards.


def _operators(nodes: list[dict[str, Any]]) -> Iterator[str]:
    for node in nodes:
        yield node["name"]
        yield from _operators(node["children"])


def _literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
