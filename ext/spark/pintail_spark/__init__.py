"""Run DuckDB SQL, with the Go functions of a Pintail extension, on a Spark DataFrame."""

from pintail_spark._spark import map_sql

__all__ = ["map_sql"]
