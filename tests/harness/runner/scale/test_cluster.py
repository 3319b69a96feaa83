"""The smoke suite as researchers run it on a cluster: an ordinary user, Slurm, Apptainer and no Docker."""

import os
import re

import pytest

pytestmark = [pytest.mark.apptainer, pytest.mark.slurm]

SMOKE = ("suite=smoke", "system=artetxe")


def scores(project, out):
    keys = ("system", "cell", "seed", "stage", "test", "status", "bleu", "chrf", "bli")
    return sorted(str([row[key] for key in keys]) for row in project.rows(out))


def test_the_smoke_suite_scores_as_locally_after_a_cancel_and_a_killed_submitter(
    project, apptainer, slurm, queued, monkeypatch
):
    if os.geteuid() == 0:
        pytest.skip("run this test as an ordinary user")
    if not (cache := os.environ.get("BENCH_TEST_CACHE")):
        pytest.skip("set BENCH_TEST_CACHE to a writable data cache that holds the smoke suite's corpus")
    monkeypatch.setenv("BENCH_CACHE", cache)
    packed = project.bench("pack", *SMOKE)
    assert packed.status == 0, packed.err
    monkeypatch.setenv("DOCKER_HOST", f"unix://{project.root}/none.sock")

    words = (*SMOKE, "seeds=1", "executor=slurm", "runtime=apptainer", "images=images", "memory=2GB")
    submitter = project.start(*words)

    def is_past_mapping():
        assert submitter.poll() is None, submitter.log.read_text()
        return any(
            "source_lm" in log.read_text() for log in project.root.glob("runs/trainings/*/logs/train.log")
        )

    project.wait_for(is_past_mapping, seconds=900)
    slurm("scancel", min(queued("running")))
    project.wait_for(lambda: re.search(r"submitted again\n.*submitted 1 job", submitter.log.read_text()))
    submitter.kill()
    assert "submitted" not in project.run(*words).err

    rows = project.rows()
    assert {(row["status"], row["runtime"], row["image"][:7]) for row in rows} == {
        ("ok", "apptainer", "sha256:")
    }
    assert {row["system"] for row in rows} == {"artetxe", "pbsmt", "copy"}
    project.run(*SMOKE, "seeds=1", "out=local")
    assert scores(project, "runs") == scores(project, "local")
