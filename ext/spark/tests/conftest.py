import os
import shutil
import subprocess
import sys
from pathlib import Path

import pyspark
import pytest
from pyspark.sql import SparkSession

PACKAGE = Path(__file__).resolve().parents[1]
REPOSITORY = PACKAGE.parents[1]


def build(directory, name, *packages):
    command = ["go", "run", "./cmd/pintail", "build", "--name", name, "--out", directory, *packages]
    return Path(subprocess.check_output(command, cwd=REPOSITORY, text=True).strip())


@pytest.fixture(scope="session")
def extension(tmp_path_factory):
    directory = tmp_path_factory.mktemp("it's built")
    return build(directory, "fixture", "./functions", "./internal/hosttest/fixture")


@pytest.fixture(scope="session")
def namesake(tmp_path_factory):
    """An extension with the same file name and other functions, as after a rebuild."""
    return build(tmp_path_factory.mktemp("rebuilt"), "fixture", "./internal/hosttest/twin")


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    """A directory into which pip has installed the package."""
    root = tmp_path_factory.mktemp("pip")
    shutil.copytree(PACKAGE, root / "source")  # pip writes into the source tree.
    offline = ["--no-deps", "--no-build-isolation", "--no-index", "--quiet"]
    pip = [sys.executable, "-m", "pip", "install", *offline, "--target", root / "site"]
    subprocess.check_call([*pip, root / "source"])
    return root / "site"


@pytest.fixture(scope="session")
def spark(installed, tmp_path_factory):
    """Two executor processes of one core each, which import the package as pip installed it."""
    scratch = tmp_path_factory.mktemp("spark")
    home = scratch / "home"  # A local cluster keeps its executors' files in $SPARK_HOME/work.
    home.mkdir()
    for name in ("bin", "jars", "python"):
        (home / name).symlink_to(Path(pyspark.__file__).parent / name)
    os.environ.update(
        SPARK_HOME=str(home),
        SPARK_LOCAL_IP="127.0.0.1",
        SPARK_LOCAL_HOSTNAME="127.0.0.1",
        PYSPARK_PYTHON=sys.executable,
    )
    settings = {
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.host": "127.0.0.1",
        "spark.executorEnv.PYTHONPATH": installed,
        "spark.local.dir": scratch,
        "spark.scheduler.minRegisteredResourcesRatio": 1,
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.shuffle.partitions": 2,
        "spark.sql.warehouse.dir": scratch,
        "spark.task.maxFailures": 1,
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    builder = SparkSession.builder.master("local-cluster[2,1,1024]")
    with builder.config(map=settings).getOrCreate() as session:
        yield session
