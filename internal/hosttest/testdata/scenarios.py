"""What Python programs do around a loaded extension. Usage: SCENARIO EXTENSION..."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import duckdb

WORK = "SELECT sum(fx_garbage(twin_recover(twin_garbage(fx_recover(n))))) FROM fx_count(4, {})"


def connect() -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect(config={"allow_unsigned_extensions": True})
    connection.execute("SET enable_progress_bar = false")
    for extension in sys.argv[2:]:
        connection.load_extension(extension)
    return connection


def work(connection: duckdb.DuckDBPyConnection) -> None:
    assert connection.execute(WORK.format(25_000)).fetchall() == [(4_999_950_000,)]


def connect_and_work(_: object = None) -> None:
    with connect() as connection:
        work(connection)


def threads() -> None:
    """Threads race to load the extensions first, each into its own database."""
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(connect_and_work, range(8)))


def signals() -> None:
    """Handlers installed after LOAD run, and Ctrl-C stops a query."""
    connection = connect()
    alarms = []
    signal.signal(signal.SIGALRM, lambda number, _: alarms.append(number))
    signal.setitimer(signal.ITIMER_REAL, 0.001, 0.001)
    work(connection)
    signal.setitimer(signal.ITIMER_REAL, 0)
    assert alarms

    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    try:
        connection.execute(WORK.format(10**12))
    except (KeyboardInterrupt, RuntimeError):
        connection.interrupt()
    else:
        raise AssertionError("the query was not interrupted")
    work(connection)


def in_children(method: str) -> None:
    with ProcessPoolExecutor(2, multiprocessing.get_context(method)) as pool:
        list(pool.map(connect_and_work, range(2)))


def spawn() -> None:
    connection = connect()
    in_children("spawn")
    subprocess.check_call(["true"], preexec_fn=os.getpid)  # preexec_fn forces a real fork.
    work(connection)


def fork_before_load() -> None:
    in_children("fork")


def fork_after_load() -> None:
    """The child is refused, and does not hang; the parent goes on."""
    connection = connect()
    connection.execute("SET threads = 1")  # DuckDB's own threads do not survive either.
    work(connection)
    refused_in_child(connect)
    refused_in_child(lambda: connection.execute("SELECT sum(twin_garbage(i)) FROM range(9) t(i)"))
    refused_in_child(lambda: connection.execute("FROM fx_count(1, 1)"))
    work(connection)


def refused_in_child(action: Callable[[], object]) -> None:
    def child() -> None:
        signal.alarm(30)
        try:
            action()
        except duckdb.Error as error:
            assert "fork" in str(error) and "spawn" in str(error), error
        else:
            raise AssertionError("the child was not refused")

    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    process.join()
    assert process.exitcode == 0, process.exitcode


if __name__ == "__main__":
    globals()[sys.argv[1]]()
    print("ok")
