"""`bench status` and `bench log`, and what the other commands do while a run is going."""

import json
import os
import socket

from umtbench.common import locks
from umtbench.results.folder import ResultsFolder
from umtbench.runner.execution.activity import announce_job, announce_run


def test_a_live_run_is_shown_and_left_alone_and_a_killed_one_is_not_running(project, upkeep):
    words = "seeds=2", "jobs=1", "system.fault=hang", "baselines=false"
    process = project.start(*words)
    project.wait_for(project.calls)
    running, waiting = sorted(upkeep.states(), key=lambda job: job["state"])
    assert (running["state"], running["step"], waiting["state"]) == ("running", "train", "waiting")
    assert (running["host"], running["process"]) == (socket.gethostname(), process.pid)
    assert 0 <= running["step_seconds"] <= running["seconds"] <= waiting["seconds"] + 0.1
    table = upkeep("status").out
    assert f"process {process.pid}  train" in table and "2 jobs: 1 running, 1 waiting" in table
    assert "toy.py train" in upkeep("log", f"job={running['job'][:8]}").out
    assert "has not come so far" in upkeep("log", f"job={waiting['job']}", status=2).err

    project.write(f"runs/text/{'0' * 20}.txt", "stored, but not yet named by a record")
    upkeep.age()
    before = upkeep.files()
    for job in (running, waiting):
        assert "nothing was removed" in upkeep("remove", f"job={job['job']}", status=2).err
    assert "a run is using" in upkeep("clean", "superseded=true", "models=true", "caches=true").err
    assert upkeep.files() == before
    assert "still running" in upkeep("merge", "sources=runs", "out=copy", status=1).err
    assert [job["state"] for job in upkeep.states("out=copy")] == ["stopped"]

    process.kill()
    process.wait()
    assert [job["state"] for job in upkeep.states()] == ["stopped", "stopped"]
    for path in upkeep.runs.glob("trainings/*/lock"):
        locks.acquire(path).close()  # The command outlives its run for a moment.
    upkeep("clean", "models=true")
    assert not list(upkeep.runs.glob("active/*")) and not list(upkeep.runs.glob("snapshots/run-*"))
    assert not list(upkeep.runs.glob("trainings/*/work/train/in"))
    project.run("seeds=1", *words[1:])
    assert [call["resumed"] for call in project.calls()] == [False, True]


def test_a_failure_has_its_step_cause_and_log_until_a_run_tries_it_again(project, upkeep):
    upkeep.run("seeds=2", "system.fault=exit-seed-2", status=1)
    folders = {path: path.stat().st_mtime_ns for path in [upkeep.runs, *upkeep.runs.rglob("*")]}
    ok, failed = upkeep.states()
    assert (ok["state"], failed["state"], failed["step"]) == ("ok", "failed", "train")
    table = upkeep("status").out
    assert "failed at train: exited with status 3" in table and f"log: runs/{failed['log']}" in table
    assert upkeep.states("status=failed") == [failed]
    assert upkeep("log", f"job={failed['job']}", "lines=1").out.splitlines()[1:] == [
        "a <b>bold</b> claim [/red]"
    ]
    upkeep("clean", "dry_run=true")
    upkeep("remove", "status=failed", "dry_run=true")
    assert {path: path.stat().st_mtime_ns for path in [upkeep.runs, *upkeep.runs.rglob("*")]} == folders

    folder = ResultsFolder(upkeep.runs)
    with announce_run(folder, [folder.find_job(failed["job"])]):
        assert upkeep.states()[1]["state"] == "waiting"
        folder.outcome_path(failed["job"]).touch()
        assert upkeep.states()[1]["state"] == "failed"


def test_logs_are_chosen_by_step_and_hold_no_control_codes(project, upkeep):
    upkeep.run("system.stages=true")
    job, log = f"job={upkeep.job()['id']}", upkeep.model().parents[1] / "logs/train.log"
    headings = [line.split(":")[0] for line in upkeep("log", job).out.splitlines() if line.startswith("==>")]
    assert headings[0] == "==> train" and headings[-1] == "==> translate, stage refined, test news"
    assert upkeep("log", job, "step=translate").out.count("==>") == 2

    long = "x" * 100_000
    log.write_bytes(f"first\n{long}\n\x1b[2J\x1b]0;title\x07\x9b1%\r2%\r\n".encode() + b"\xff\n")
    lines = upkeep("log", job, "step=train", "lines=4").out.split("\n")[1:]
    assert lines == [long, "]0;title1%", "2%", "\ufffd", ""]
    log.unlink()
    log.symlink_to(project.root / "test.en")
    assert "has no log of the step train" in upkeep("log", job, "step=train", status=2).err


def test_slurms_queue_says_which_submitted_jobs_are_alive(project, upkeep, monkeypatch):
    upkeep.run("seeds=3")
    folder, ids = ResultsFolder(upkeep.runs), [job["job"] for job in upkeep.states()]
    for job_id in ids:
        folder.outcome_path(job_id).unlink()
    project.write("runs/slurm/umtbench-a/batch.json", json.dumps({"format": 1, "tasks": [[i] for i in ids]}))
    project.write("runs/slurm/umtbench-a/7_1_0_log.out", "the second task\n")
    rows = "umtbench-a|0|7_0|RUNNING|None\numtbench-a|1|7_1|PENDING|Resources"
    squeue = project.write("bin/squeue", f"#!/bin/sh\necho '{rows}'\n")
    squeue.chmod(0o755)
    monkeypatch.setenv("PATH", f"{squeue.parent}{os.pathsep}{os.environ['PATH']}")
    for name, value in {"JOB_NAME": "umtbench-a", "ARRAY_JOB_ID": "7", "ARRAY_TASK_ID": "0"}.items():
        monkeypatch.setenv(f"SLURM_{name}", value)

    # The third job's lock is still held, as after the crash of its node.
    with announce_job(folder, folder.find_job(ids[0])), announce_job(folder, folder.find_job(ids[2])):
        found = [(job["state"], job["slurm_job"]) for job in upkeep.states()]
    assert found == [("running", "7_0"), ("queued", "7_1"), ("stopped", None)]
    assert "Slurm job 7_1, PENDING (Resources)" in upkeep("status").out
    assert "the second task" in upkeep("log", f"job={ids[1]}", "step=slurm").out
    upkeep("remove", f"job={ids[1]}", status=2)
    with locks.acquire(folder.training(folder.find_job(ids[2]).training) / "lock"):
        upkeep("remove", f"job={ids[2]}", status=2)

    squeue.write_text("#!/bin/sh\necho no controller >&2; exit 1\n")
    assert {job["state"] for job in upkeep.states()} == {"unknown"}
    assert "no controller" in upkeep("status").err
