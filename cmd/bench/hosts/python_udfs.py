"""Loaded kernels beside the fastest functions that one can write in Python for DuckDB."""

from collections.abc import Callable

import duckdb
import numba
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from duckdb.func import PythonUDFType
from duckdb.sqltypes import DOUBLE, VARCHAR
from numpy.typing import NDArray
from timing import Suite


def axpy(x: NDArray[np.float64], y: NDArray[np.float64]) -> NDArray[np.float64]:
    result = np.empty(len(x))
    for i in range(len(x)):
        result[i] = x[i] * 2 + y[i]
    return result


compiled_axpy = numba.njit(nogil=True)(axpy)


def arrow_axpy(x: pa.ChunkedArray, y: pa.ChunkedArray) -> pa.Array:
    return pa.array(compiled_axpy(x.chunk(0).to_numpy(), y.chunk(0).to_numpy()))


def arrow_upper(text: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.ascii_upper(text)


def main() -> None:
    suite = Suite.from_stdin(f"python-{duckdb.__version__}")
    connection = duckdb.connect(config={"allow_unsigned_extensions": True})
    connection.load_extension(suite.extension)
    for statement in ["SET enable_progress_bar = false", *suite.tables]:
        connection.execute(statement)
    arrow = PythonUDFType.ARROW
    connection.create_function("arrow_axpy", arrow_axpy, [DOUBLE, DOUBLE], DOUBLE, type=arrow)
    connection.create_function("arrow_upper", arrow_upper, [VARCHAR], VARCHAR, type=arrow)

    def query(sql: str) -> Callable[[], object]:
        return lambda: connection.execute(sql).fetchall()

    for work, column in [("numeric kernel", "x"), ("numeric kernel, 10% NULL", "gappy")]:
        ours = query(f"SELECT sum(linear_kernel({column}, y)) FROM numbers")
        theirs = query(f"SELECT sum(arrow_axpy({column}, y)) FROM numbers")
        suite.compare(work, ours, "Arrow UDF, numba", theirs, target=30)
    ours = query("SELECT max(u), sum(strlen(u)) FROM (SELECT upper_kernel(a) u FROM strings)")
    theirs = query("SELECT max(u), sum(strlen(u)) FROM (SELECT arrow_upper(a) u FROM strings)")
    suite.compare("upper case", ours, "Arrow UDF, pyarrow.compute", theirs, target=4)
    suite.report()


if __name__ == "__main__":
    main()
