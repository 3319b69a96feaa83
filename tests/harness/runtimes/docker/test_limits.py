"""What only an engine does for a container."""

import os
import subprocess
import sys

import pytest

pytestmark = [pytest.mark.containers, pytest.mark.usefixtures("engine")]


def test_the_caller_owns_what_a_container_writes(stranger):
    owner = (4321, 4322) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
    command = [sys.executable, "-m", "umtbench", "run", "suite=suite.yaml", "system=toy", "runtime=docker"]
    if os.geteuid() == 0:
        # Another user, who may still reach the engine and this checkout.
        rights = "+dac_override"
        user = [f"--reuid={owner[0]}", f"--regid={owner[1]}", "--clear-groups"]
        command = ["setpriv", *user, f"--inh-caps={rights}", f"--ambient-caps={rights}", *command]
    done = subprocess.run(
        command, capture_output=True, text=True, env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    )
    assert done.returncode == 0, done.stderr

    written = list((stranger.root / "runs").rglob("*"))
    assert "started" in [path.name for path in written]
    assert {(path.lstat().st_uid, path.lstat().st_gid) for path in written} == {owner}


def test_four_processes_share_the_one_core_of_their_job(stranger):
    stranger.run("runtime=docker", "system.act=spin")
    [row] = stranger.rows()
    assert row["threads"] == 1
    assert 0 < row["cpu_seconds"] < 1.1 * row["seconds"] + 0.1


def test_a_job_past_its_time_limit_leaves_no_container(stranger, containers):
    stranger.run("runtime=docker", "system.act=hang", "timeout=1s", status=1)
    assert containers() == []
