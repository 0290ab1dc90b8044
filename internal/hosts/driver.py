"""Takes the steps on standard input in DuckDB's Python client; prints a line of JSON for each."""

import json
import sys
import time

import duckdb

databases: dict[int, duckdb.DuckDBPyConnection] = {}


def take(database: int, action: str, text: str) -> str:
    if action == "open":
        databases[database] = duckdb.connect(text, config={"allow_unsigned_extensions": True})
        databases[database].execute("SET enable_progress_bar = false")
    elif action == "close":
        databases.pop(database).close()
    elif rows := databases[database].execute(text).fetchall():
        return "NULL" if rows[0][0] is None else str(rows[0][0])
    return ""


for step in json.load(sys.stdin):
    value, error, start = "", "", time.perf_counter()
    try:
        value = take(**step)
    except duckdb.Error as failure:
        error = str(failure)
    seconds = time.perf_counter() - start
    print(json.dumps({"value": value, "error": error, "seconds": seconds}), flush=True)
