"""Systems that fail, and runs that are interrupted, killed or started twice."""

import os
import signal

import psutil
import pytest


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize(
    ("words", "status", "step", "cause"),
    [
        (["system.fault=exit"], "failed", "train", "exited with status 3"),
        (["system.fault=silent"], "invalid-output", "translate", "wrote no {output} file"),
        (["system.fault=drop"], "invalid-output", "translate", "11 lines for 12"),
        (["system.fault=latin"], "invalid-output", "translate", "line 1: not UTF-8"),
        (["system.fault=bad-stages"], "invalid-output", "train", "did you mean 'translate'?"),
        (["system.fault=hang", "timeout=0.3"], "timeout", "train", "limit of 0.3s"),
        (["system.fault=allocate", "memory=64MB"], "out-of-memory", "train", "cap of 64 MB"),
        (["system.fault=child-allocates", "memory=64MB"], "out-of-memory", "train", "cap of 64 MB"),
        (["system.fault=children-allocate", "memory=64MiB"], "out-of-memory", "train", "cap of 64 MiB"),
    ],
)
def test_a_failure_has_its_step_and_cause_and_no_score(project, words, status, step, cause):
    finished = project.run(*words, status=1)
    [row] = project.rows()
    assert (row["status"], row["failed_step"], row["final"]) == (status, step, True)
    assert (row["bleu"], row["chrf"], row["bli"], row["below_floor"]) == (None,) * 4
    assert cause in row["error"] and cause in finished.err and status in finished.out
    assert (project.root / "runs" / row["log"]).is_file()
    assert all(has_ended(call["child"]) for call in project.calls() if call["child"])


def test_the_manifest_sets_limits_too(project):
    project.manifest(resources={"memory": "64MB"})
    project.run("system.fault=allocate", status=1)
    project.run("system.fault=allocate", "memory=2GB")
    assert project.rows()[0]["peak_memory"] > 200_000_000


def test_other_jobs_go_on_and_the_end_of_the_log_is_shown(project):
    finished = project.run("system.fault=exit-seed-2", "seeds=3", status=1)
    assert [row["status"] for row in project.rows()] == ["ok", "failed", "ok"]
    assert "a <b>bold</b> claim [/red]" in finished.err
    assert project.rows(seed=2)[0]["log_tail"].endswith("a <b>bold</b> claim [/red]")


def test_the_next_run_retries_a_failed_job(project):
    project.run("system.fault=exit-once", status=1)
    project.run("system.fault=exit-once")
    assert [row["status"] for row in project.rows()] == ["ok"]


def test_unreadable_stats_cost_only_a_warning(project):
    assert "stats.json is not readable JSON" in project.run("system.fault=bad-stats").err
    assert round(project.rows()[0]["bleu"]) == 100


@pytest.mark.parametrize(
    ("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 130), (signal.SIGKILL, -signal.SIGKILL)]
)
def test_a_stopped_run_leaves_no_process_and_goes_on_where_it_stopped(project, number, status):
    project.suite(baselines=["copy"])
    project.run("system=copy")
    process = project.start("system.fault=hang")
    [call] = project.wait_for(project.calls)
    os.killpg(process.pid, number)
    assert process.wait() == status
    assert "Traceback" not in process.log.read_text()
    project.wait_for(lambda: has_ended(call["pid"]) and has_ended(call["child"]))
    assert [row["status"] for row in project.rows()] == ["ok", "pending"]
    assert "This run is not finished" in (project.root / project.bench("report").out.strip()).read_text()

    assert "1 finished already, 1 to run" in project.run("system.fault=hang").err
    assert [call["resumed"] for call in project.calls()] == [False, True]
    assert [row["status"] for row in project.rows()] == ["ok", "ok"]


def test_a_command_that_outlives_even_its_supervisor_keeps_its_job_locked(project):
    first = project.start("system.fault=wait")
    [call] = project.wait_for(project.calls)
    try:
        supervisor = psutil.Process(call["pid"]).parent()
        supervisor.suspend()
        first.kill()
        supervisor.kill()
        second = project.start("system.fault=wait", "seeds=2", "jobs=1")
        # Seed 1 is first in line, so seed 2 starts only if seed 1 was found locked.
        project.wait_for(lambda: len(project.calls()) == 2)
        assert project.calls()[1]["seed"] == 2
    finally:
        project.end_waiting()
    assert second.wait() == 0
    assert [row["status"] for row in project.rows()] == ["ok", "ok"]


def test_two_runs_on_one_folder_share_the_work(project):
    runs = [project.start("system.fault=wait", "seeds=3", "jobs=1") for _ in range(2)]
    project.wait_for(lambda: len(project.calls()) == 2)
    project.end_waiting()
    assert [run.wait() for run in runs] == [0, 0]
    assert sorted(call["seed"] for call in project.calls()) == [1, 2, 3]
    assert len(project.calls("translate")) == 3
    assert [(row["seed"], row["status"]) for row in project.rows()] == [(1, "ok"), (2, "ok"), (3, "ok")]
