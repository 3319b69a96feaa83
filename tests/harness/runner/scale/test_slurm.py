"""`executor=slurm` on a real cluster."""

import os
import re
import signal
import subprocess

import pytest

pytestmark = pytest.mark.slurm


def slurm(*words):
    return subprocess.run(words, check=True, capture_output=True, text=True).stdout


@pytest.fixture(autouse=True)
def queued(project, monkeypatch):
    """Lists this project's tasks in some states. Tests never use a machine's own cluster unasked."""
    if not (conf := os.environ.get("BENCH_TEST_SLURM")):
        pytest.skip("set BENCH_TEST_SLURM to the slurm.conf of a cluster that these tests may use")
    monkeypatch.setenv("SLURM_CONF", conf)

    def tasks(states="pending,running,completing"):
        names = ",".join(path.name for path in project.root.glob("*/slurm/umtbench-*"))
        return slurm("squeue", "-hr", "-o%i", f"-t{states}", f"-n{names}").split() if names else []

    yield tasks
    if left := tasks():
        slurm("scancel", "--signal=KILL", "--full", *left)


def scores(project, out="runs"):
    keys = ("job", "stage", "test", "status", "bleu", "chrf", "bli")
    return sorted(str([row[key] for key in keys]) for row in project.rows(out))


def test_a_new_submitter_takes_over_without_doubling_a_job(project, queued):
    words = (
        "executor=slurm",
        "seeds=3",
        "system.fault=wait",
        "slurm.time=10m",
        "slurm.partition=main",
        "memory=1GB",
    )
    for ending in (signal.SIGKILL, signal.SIGINT):
        submitter = project.start(*words)
        project.wait_for(lambda log=submitter.log: "started toy" in log.read_text())
        submitter.send_signal(ending)
        submitter.wait()
    assert (
        "stay in Slurm's queue" in submitter.log.read_text() and "submitted" not in submitter.log.read_text()
    )
    assert len(tasks := queued()) == 3
    assert {"TimeLimit=00:10:00", "MinMemoryNode=1908M", "Partition=main"} <= set(
        slurm("scontrol", "show", "job", tasks[0]).split()
    )
    project.write("calls.jsonl.go", "")
    assert "submitted" not in project.run(*words).err
    assert sorted(call["seed"] for call in project.calls()) == [1, 2, 3]


@pytest.mark.parametrize("event", ["cancelled", "pre-empted", "at its time limit"])
def test_a_stopped_task_resumes(project, queued, event):
    submitter = project.start("executor=slurm", "seeds=1", "system.fault=hang")
    project.wait_for(project.calls)
    [task] = queued()
    if event == "cancelled":
        slurm("scancel", task)
    else:
        slurm(*(("scontrol", "requeue") if event == "pre-empted" else ("scancel", "--signal=USR2")), task)
        project.wait_for(lambda: queued("pending"))
        slurm("scontrol", "update", f"JobId={task}", "StartTime=now")  # Slurm would wait two minutes.
    assert submitter.wait(120) == 0, submitter.log.read_text()
    assert [call["resumed"] for call in project.calls()] == [False, True]
    assert ("submitted again" in submitter.log.read_text()) == (event == "cancelled")
    assert project.rows()[0]["bleu"] == pytest.approx(100)


def test_a_failed_job_is_reported_and_not_submitted_again(project):
    err = project.run("executor=slurm", "seeds=2", "system.fault=exit-seed-2", status=1).err
    assert "exited with status 3" in err and err.count("submitted") == 1
    assert [row["status"] for row in project.rows()] == ["ok", "failed"]


def test_a_task_that_never_gives_a_result_fails_with_its_log(project, monkeypatch):
    project.write("broken/submitit/__init__.py", "raise SystemExit('no such environment')")
    monkeypatch.setenv("PYTHONPATH", str(project.root / "broken"))
    err = project.run("executor=slurm", "seeds=1", status=1).err
    assert "ended 3 times without a result" in err and "no such environment" in err


def test_what_slurm_refuses_is_bad_input(project):
    assert "invalid partition" in project.run("executor=slurm", "slurm.partition=none", status=2).err.lower()
    assert "generic resource" in project.run("executor=slurm", "gpus=1", status=2).err


def test_the_smoke_suite_scores_as_locally_after_a_cancel_and_a_killed_submitter(
    project, queued, monkeypatch
):
    if not (cache := os.environ.get("BENCH_TEST_CACHE")):
        pytest.skip("set BENCH_TEST_CACHE to a data cache that holds the smoke suite's corpus")
    monkeypatch.setenv("BENCH_CACHE", cache)
    words = "suite=smoke", "system=artetxe", "seeds=1"
    submitter = project.start(*words, "executor=slurm")

    def past_mapping():
        return [
            log
            for log in project.root.glob("runs/trainings/*/logs/train.log")
            if "source_lm" in log.read_text()
        ]

    project.wait_for(past_mapping)
    slurm("scancel", min(queued("running")))
    project.wait_for(lambda: re.search(r"submitted again\n.*submitted 1 job", submitter.log.read_text()))
    submitter.kill()
    assert "submitted" not in project.run(*words, "executor=slurm").err
    project.run(*words, "out=local")
    assert scores(project) == scores(project, "local")
