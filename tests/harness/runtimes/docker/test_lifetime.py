"""No container outlives its run."""

import os
import signal

import psutil
import pytest

pytestmark = [pytest.mark.containers, pytest.mark.usefixtures("engine")]

HANG = ("runtime=docker", "system.act=hang")


def start_hanging_run(project):
    run = project.start(*HANG)
    project.wait_for(lambda: list(project.root.glob("runs/trainings/*/work/model/started")))
    return run


def test_an_interrupt_removes_the_container(stranger, containers):
    run = start_hanging_run(stranger)
    assert len(containers()) == 1
    os.killpg(run.pid, signal.SIGINT)
    assert run.wait() == 130
    assert containers() == []


def test_kill_9_removes_the_container_too(stranger, containers):
    os.killpg(start_hanging_run(stranger).pid, signal.SIGKILL)
    stranger.wait_for(lambda: not containers())


def test_the_next_run_removes_the_containers_of_a_crashed_run_and_no_others(stranger, containers):
    run = start_hanging_run(stranger)
    assert "crashed" not in stranger.run("runtime=docker", "out=other").err
    assert len(containers()) == 1

    for cleaner in psutil.Process(run.pid).children():
        cleaner.kill()
    run.kill()
    run.wait()
    assert len(containers()) == 1
    assert "removed 1 container that a crashed run left" in stranger.run(*HANG).err
    assert containers() == []
