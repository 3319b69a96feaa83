"""Fixtures for the tests that use a real Slurm cluster."""

import os
import subprocess

import pytest


@pytest.fixture
def slurm(monkeypatch):
    """Runs one of Slurm's commands, and returns its output. Tests never use a machine's cluster unasked."""
    if not (conf := os.environ.get("BENCH_TEST_SLURM")):
        pytest.skip("set BENCH_TEST_SLURM to the slurm.conf of a cluster that these tests may use")
    monkeypatch.setenv("SLURM_CONF", conf)
    return lambda *words: subprocess.run(words, check=True, capture_output=True, text=True).stdout


@pytest.fixture
def queued(project, slurm):
    """Lists this project's tasks in some states. Those that are left at the end are killed."""

    def tasks(states="pending,running,completing"):
        names = ",".join(path.name for path in project.root.glob("*/slurm/umtbench-*"))
        return slurm("squeue", "-hr", "-o%i", f"-t{states}", f"-n{names}").split() if names else []

    yield tasks
    if left := tasks():
        slurm("scancel", "--signal=KILL", "--full", *left)
