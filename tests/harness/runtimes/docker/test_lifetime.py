"""No container outlives its run."""

import os
import signal

import psutil
import pytest

pytestmark = [pytest.mark.containers, pytest.mark.usefixtures("engine")]

HANG = ("runtime=docker", "system.act=hang")


def hanging(project):
    run = project.start(*HANG)
    project.wait_for(lambda: list(project.root.glob("runs/trainings/*/work/model/started")))
    return run


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_removes_the_container_and_the_next_run_goes_on(stranger, containers, number):
    run = hanging(stranger)
    assert len(containers()) == 1
    os.killpg(run.pid, number)
    assert run.wait() == 130
    assert containers() == []
    assert [row["status"] for row in stranger.rows()] == ["pending"]

    stranger.run(*HANG)
    assert [row["stats"]["resumed"] for row in stranger.rows(status="ok")] == [True]


def test_kill_9_removes_the_container_too(stranger, containers):
    os.killpg(hanging(stranger).pid, signal.SIGKILL)
    stranger.wait_for(lambda: not containers())


def test_the_next_run_clears_what_a_crash_left_and_nothing_that_is_in_use(stranger, containers):
    run = hanging(stranger)
    assert "crashed" not in stranger.run("runtime=docker", "out=other").err
    assert len(containers()) == 1

    for guard in psutil.Process(run.pid).children():
        guard.kill()
    run.kill()
    run.wait()
    assert len(containers()) == 1
    assert "removed 1 container that a crashed run left" in stranger.run(*HANG).err
    assert containers() == []
