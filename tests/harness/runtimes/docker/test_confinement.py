"""What a system can see and do in its container, and what the harness takes from it."""

import os
import subprocess
import sys

import pytest

from umtbench.runtimes.docker.monitor import LOG_HEAD_BYTES, LOG_TAIL_BYTES

pytestmark = [pytest.mark.containers, pytest.mark.usefixtures("engine")]

OWN_FOLDERS = ["/dev/mqueue", "/dev/shm", "/job/cache", "/job/home", "/job/out", "/job/scratch", "/tmp"]


def run_in_docker(project, *words, status=0):
    project.run("runtime=docker", *words, status=status)
    [row] = project.rows()
    return row


@pytest.mark.parametrize("command", ["train", "translate"])
def test_a_spy_finds_no_network_no_references_and_nowhere_else_to_write(stranger, monkeypatch, command):
    monkeypatch.setenv("A_TOKEN", "of the caller")
    # Run from its own folder, beside the suite and the results, as authors do.
    stranger.write("toy/suite.yaml", (stranger.root / "suite.yaml").read_text())
    for name in ("train.fr", "train.en", "test.fr", "test.en"):
        stranger.write(f"toy/{name}", (stranger.root / name).read_text())
    secret = stranger.test[0][1][::-1]
    words = ["runtime=docker", "suite=toy/suite.yaml", "out=toy/runs", "system.act=spy"]
    stranger.run(*words, f"system.path={secret}")

    [row] = stranger.rows(out="toy/runs")
    seen = row["stats"][command]
    assert row["bleu"] == pytest.approx(100)
    assert seen["interfaces"] == ["lo"]
    assert seen["leaks"] == seen["sockets"] == []
    kept = ["/job/model"] if command == "train" else []
    # /dev is the container's own tmpfs, which only its root can write to.
    assert [folder for folder in seen["writable"] if folder != "/dev"] == sorted(OWN_FOLDERS + kept)
    assert not [mount for mount in seen["mounts"] if mount.startswith("/usr/") and "init" not in mount]
    assert (seen["capabilities"], seen["no_new_privileges"]) == (0, "1")
    assert seen["user"] == [os.getuid(), os.getgid()]
    assert "A_TOKEN" not in seen["environment"]
    assert str(stranger.root) not in str(seen["environment"])


def test_a_container_gets_no_output_of_the_harness_and_no_test_of_any_tier(stranger):
    stranger.run()
    for language in ("fr", "en"):
        stranger.write(f"toy/final.{language}", (stranger.root / f"test.{language}").read_text())
    stranger.suite(tiers={"small": {}, "full": {"tests": {"news": {"files": stranger.files("toy/final")}}}})
    assert stranger.bench("data", "export", "suite=suite.yaml", "to=toy/splits").status == 0
    assert stranger.bench("report", "to=toy/public").status == 0
    row = run_in_docker(stranger, "system.act=spy", f"system.path={stranger.test[0][1][::-1]}")
    assert row["stats"]["train"]["leaks"] == []


def test_the_spy_does_find_a_reference_that_is_there(stranger):
    stranger.write("toy/notes.txt", [stranger.test[0][1]])
    row = run_in_docker(stranger, "system.act=spy", f"system.path={stranger.test[0][1][::-1]}")
    assert row["stats"]["train"]["leaks"] == ["/system/notes.txt"]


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


@pytest.mark.parametrize(
    ("act", "cause"),
    [
        ("link", "output.txt is a link, which is never followed"),
        ("link-stages", "stages.json is a link, which is never followed"),
        ("pipe", "output.txt is not a regular file"),
        ("pickle", "stages.json is not readable JSON"),
        ("flood", "it wrote over the limit of"),
    ],
)
def test_irregular_or_huge_output_is_invalid(stranger, act, cause):
    row = run_in_docker(stranger, f"system.act={act}", f"system.path={stranger.root / 'test.en'}", status=1)
    assert (row["status"], row["bleu"]) == ("invalid-output", None)
    assert cause in row["error"]


def test_cleanup_follows_no_link(stranger):
    kept = stranger.write("elsewhere/precious.txt", "mine")
    assert run_in_docker(stranger, "system.act=link-folder", f"system.path={kept}")["status"] == "ok"
    assert kept.read_text() == "mine"


def test_a_log_keeps_its_start_and_its_end(stranger):
    run_in_docker(stranger, "system.act=flood-log")
    [log] = (stranger.root / "runs").rglob("train.log")
    text = log.read_text()
    assert len(text) < LOG_HEAD_BYTES + LOG_TAIL_BYTES + 1000
    assert "bytes of this log were dropped]" in text
    assert text.endswith("the last line\n")


def test_a_failure_has_its_status_and_the_end_of_its_log(stranger):
    row = run_in_docker(stranger, "system.act=exit", status=1)
    assert (row["status"], row["failed_step"], row["error"]) == ("failed", "train", "exited with status 3")
    assert row["log_tail"].endswith("the last line")


@pytest.mark.parametrize("act", ["allocate", "child-allocates"])
def test_200_mb_under_a_cap_of_64_is_out_of_memory(stranger, act):
    row = run_in_docker(stranger, f"system.act={act}", "memory=64MiB", status=1)
    assert (row["status"], row["memory_limit"]) == ("out-of-memory", 64 * 2**20)
    assert "memory cap of 64 MiB" in row["error"]


def test_peak_memory_is_sampled_while_a_command_runs(stranger):
    assert 200e6 < run_in_docker(stranger, "system.act=allocate")["peak_memory"] < 260e6


def test_four_processes_share_the_one_core_of_their_job(stranger):
    row = run_in_docker(stranger, "system.act=spin")
    assert row["threads"] == 1
    assert 0 < row["cpu_seconds"] < 1.1 * row["seconds"] + 0.1


def test_a_job_past_its_time_limit_is_killed(stranger, containers):
    row = run_in_docker(stranger, "system.act=hang", "timeout=1s", status=1)
    assert (row["status"], row["time_limit"]) == ("timeout", 1)
    assert containers() == []
