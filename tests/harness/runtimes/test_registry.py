"""A new runtime needs one module and one line in the registry."""

import subprocess
import sys

import pytest
from pydantic import ValidationError

from umtbench.api import RunSettings
from umtbench.runtimes.registry import RUNTIMES

TOY_RUNTIME = """
import subprocess
from umtbench.runtimes.calls import CommandResult, Image
from umtbench.runtimes.interface import Runtime
from umtbench.runtimes.probes import Probe
from umtbench.system.command import fill

class ToyRuntime(Runtime):
    @classmethod
    def probes(cls):
        return [Probe("toy-engine", lambda probe: [probe.passed("it is there")], "note", "install it")]

    def prepare(self, snapshot, gpus, job_image=None):
        return job_image or Image(id=open("image-id").read(), name="toy-image", repo_digests=[])

    def run(self, snapshot, call):
        words = fill(call.command, {**call.values, "python": snapshot.system.python})
        call.start_log(["in-toy-runtime", *words])
        folder = snapshot.copy_of(snapshot.system.folder)
        code = subprocess.call(words, cwd=folder, env=call.environment)
        return CommandResult(ending="exited", exit_code=code)

    def stop(self):
        pass
"""


@pytest.fixture
def toy_runtime(project, monkeypatch):
    monkeypatch.syspath_prepend(project.write("modules/toy_runtime.py", TOY_RUNTIME).parent)
    monkeypatch.setitem(RUNTIMES, "toy", "toy_runtime:ToyRuntime")
    project.write("image-id", "first")


def test_a_registered_runtime_runs_jobs_and_its_image_is_in_their_identity(project, toy_runtime):
    project.run("runtime=toy")
    [row] = project.rows()
    assert (row["runtime"], row["image"], round(row["bleu"])) == ("toy", "first", 100)
    [log] = project.root.glob("runs/trainings/*/logs/train.log")
    assert log.read_text().startswith("$ in-toy-runtime ")

    project.write("image-id", "second")
    translated = project.bench("translate", f"job={row['job']}", "input=test.fr")
    assert (translated.out, translated.err) == ((project.root / "test.en").read_text(), "")
    assert "toy runs 1 job again: the image changed" in project.run("runtime=toy").err


def test_results_of_an_unknown_runtime_still_open(project, toy_runtime):
    project.run("runtime=toy")
    del RUNTIMES["toy"]
    [row] = project.rows()
    assert row["runtime"] == "toy" and project.bench("submit", "to=board").status == 0
    translate = ["translate", f"job={row['job']}", "input=test.fr"]
    assert "unknown runtime 'toy'" in project.bench(*translate).err
    assert project.bench(*translate, "runtime=local").status == 0


def test_errors_and_the_doctor_know_a_registered_runtime(project, toy_runtime, monkeypatch):
    with pytest.raises(ValidationError, match="'local' or 'docker' or 'apptainer' or 'toy', not 'tyo'"):
        RunSettings(suite="suite.yaml", system="toy", runtime="tyo")
    monkeypatch.setenv("DOCKER_HOST", f"unix://{project.root}/none.sock")
    assert "toy-engine" in project.bench("doctor", "suite=suite.yaml").out


def test_help_lists_a_registered_runtime_and_a_local_run_does_not_import_docker(project):
    script = """
import sys
from umtbench.runtimes.registry import RUNTIMES
RUNTIMES["toy"] = "never_imported:ToyRuntime"
sys.modules["docker"] = None
from umtbench.api import RunSettings, run_suite
from umtbench.cli import main
assert run_suite(RunSettings(suite="suite.yaml", system="toy"))[0].status == "ok"
main()
"""
    process = subprocess.run([sys.executable, "-c", script, "run", "--help"], capture_output=True, text=True)
    assert "local or docker or apptainer or toy." in " ".join(process.stdout.split()), process.stderr
