"""Apptainer as a cluster may have set it up: a run is either confined or refused."""

import json
import os
import shutil
from pathlib import Path

import pytest


@pytest.fixture
def cluster(stranger, apptainer, image_store, monkeypatch):
    """Puts a wrapper script on PATH, with some lines of apptainer.conf and some options of `exec`."""

    def set_up(*lines, options=""):
        configuration = stranger.write("apptainer.conf", list(lines))
        script = [
            "#!/bin/sh",
            f'if [ "$3" = exec ]; then shift 3; set -- --silent exec {options} "$@"; fi',
            f'exec {apptainer} --config {configuration} "$@"',
        ]
        stranger.write("bin/apptainer", script).chmod(0o755)
        monkeypatch.setenv("PATH", f"{stranger.root / 'bin'}{os.pathsep}{os.environ['PATH']}")

    return set_up


def finding(project):
    found = json.loads(project.bench("doctor", "suite=suite.yaml", "format=json").out)
    [one] = [finding for finding in found if finding["check"] == "apptainer"]
    return one


@pytest.mark.apptainer
def test_the_folders_that_a_cluster_mounts_everywhere_stay_outside(stranger, cluster):
    cluster(f"bind path = {stranger.root}:/mnt", "mount hostfs = yes", "mount dev = yes")
    stranger.run("runtime=apptainer", "system.act=spy", f"system.path={stranger.test[0][1][::-1]}")
    seen = stranger.rows()[0]["stats"]["train"]
    assert seen["leaks"] == [] and "/mnt" not in seen["mounts"]
    assert finding(stranger)["status"] == "ok"


@pytest.mark.apptainer
@pytest.mark.parametrize(
    ("line", "options", "cause"),
    [
        ("", "--bind /var/log:/scratch", "a job would get the folder /scratch"),
        ("allow pid ns = no", "", "a job would get this machine's processes"),
        ("", "--writable-tmpfs", "a job would get a writable root"),
        ("user bind control = no", "", "cannot start a container"),
    ],
)
def test_a_setup_that_cannot_confine_a_job_is_refused(stranger, cluster, line, options, cause):
    cluster(line, options=options)
    assert cause in stranger.refused("runtime=apptainer")
    assert not (stranger.root / "runs/trainings").exists()
    found = finding(stranger)
    assert found["status"] == "note" and cause in found["detail"] and "administrator" in found["remedy"]


def test_without_apptainer_the_message_says_what_to_do(stranger, monkeypatch):
    folders = os.environ["PATH"].split(os.pathsep)
    monkeypatch.setenv("PATH", os.pathsep.join(f for f in folders if not shutil.which("apptainer", path=f)))
    monkeypatch.setenv("DOCKER_HOST", f"unix://{Path.cwd()}/none.sock")
    assert "apptainer is not on PATH" in stranger.refused("runtime=apptainer")
    assert "load its module" in finding(stranger)["remedy"]
