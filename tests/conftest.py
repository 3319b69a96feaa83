import os
import shutil

import pytest

from umtbench.runtimes.docker.engine import connect

# No test, and no command that a test starts, may contact Debian's public archives.
os.environ["BENCH_DEBIAN_ARCHIVES"] = "none"


@pytest.fixture(scope="session")
def engine():
    """The Docker engine that DOCKER_HOST names. Tests never use the machine's default engine."""
    if not os.environ.get("DOCKER_HOST"):
        pytest.skip("set DOCKER_HOST to a Docker engine that these tests may use")
    client = connect()
    yield client
    client.close()


@pytest.fixture(scope="session")
def apptainer(engine):
    """The program. The tests' images are built by the engine."""
    return shutil.which("apptainer") or pytest.skip("apptainer is not on PATH")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """With BENCH_TEST_NO_SKIP, as in CI, a test that could not run has failed."""
    report = yield
    if report.skipped and os.environ.get("BENCH_TEST_NO_SKIP"):
        report.outcome, report.longrepr = "failed", f"skipped under BENCH_TEST_NO_SKIP: {report.longrepr[2]}"
    return report
