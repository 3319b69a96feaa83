"""`executor=slurm` on a real cluster."""

import signal

import pytest

pytestmark = [pytest.mark.slurm, pytest.mark.usefixtures("queued")]


def test_a_new_submitter_takes_over_without_doubling_a_job(project, slurm, queued, monkeypatch):
    # The key has priority over the first variable, and umtbench's own options over the last two.
    variables = {"PARTITION": "none", "ACCOUNT": "mt", "TIMELIMIT": "5", "JOB_NAME": "mine"}
    for name, value in variables.items():
        monkeypatch.setenv(f"SBATCH_{name}", value)
    words = "executor=slurm", "seeds=3", "system.fault=wait", "slurm.time=10m", "slurm.partition=main"
    for ending in (signal.SIGKILL, signal.SIGINT):
        submitter = project.start(*words, "memory=1GB")
        project.wait_for(lambda log=submitter.log: "started toy" in log.read_text())
        submitter.send_signal(ending)
        submitter.wait()
    assert len(tasks := queued()) == 3
    log = submitter.log.read_text()
    assert f"`scancel {tasks[0].partition('_')[0]}` ends them" in log and "submitted" not in log
    assert {"TimeLimit=00:10:00", "MinMemoryNode=1908M", "Partition=main", "Account=mt"} <= set(
        slurm("scontrol", "show", "job", tasks[0]).split()
    )
    project.end_waiting()
    assert "submitted" not in project.run(*words).err
    assert sorted(call["seed"] for call in project.calls()) == [1, 2, 3]


def test_a_task_resumes_after_a_requeue_its_time_limit_and_a_cancel(project, slurm, queued):
    submitter = project.start("executor=slurm", "seeds=1", "system.fault=wait")
    project.wait_for(project.calls)
    [task] = queued()
    for starts, command in enumerate([("scontrol", "requeue"), ("scancel", "--signal=USR2")], 2):
        slurm(*command, task)
        project.wait_for(lambda: queued("pending"))
        slurm("scontrol", "update", f"JobId={task}", "StartTime=now")  # Slurm would wait two minutes.
        project.wait_for(lambda starts=starts: len(project.calls()) == starts)
    assert "submitted again" not in submitter.log.read_text()
    slurm("scancel", task)
    project.wait_for(lambda: len(project.calls()) == 4)
    project.end_waiting()
    assert submitter.wait(120) == 0, submitter.log.read_text()
    assert [call["resumed"] for call in project.calls()] == [False, True, True, True]
    assert submitter.log.read_text().count("ended without a result, so it is submitted again") == 1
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
