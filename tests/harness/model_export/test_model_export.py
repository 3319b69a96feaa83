"""`bench export`, with a toy system whose `export` command is a line of shell."""

import hashlib
import json

import pytest

from umtbench.common.written import MODEL_EXPORT, outputs_in
from umtbench.model_export import destination
from umtbench.results.folder import ResultsFolder
from umtbench.system.files import find_files
from umtbench.system.loader import load_system


class Exporter:
    def __init__(self, project, *keys):
        self.project, self.folder = project, project.root / "files"
        project.run("seeds=1", "baselines=false", "system.stages=true", *keys)
        self.job = project.rows()[0]["job"]

    def command(self, script):
        """The script runs in {output}, and gets the model and the stage as $1 and $2."""
        self.project.manifest(export=["sh", "-c", f'cd "$0" && {script}', "{output}", "{model}", "{stage}"])

    def __call__(self, *keys, status=0, to="files"):
        done = self.project.bench("export", f"job={self.job}", f"to={to}", *keys)
        assert done.status == status, done.err
        return done

    def files(self):
        return {path.name: path.read_text() for path in self.folder.glob("*") if path.name != MODEL_EXPORT}


@pytest.fixture
def export(project):
    return Exporter(project)


def test_the_files_are_those_of_the_chosen_stage_and_are_recorded(export):
    export.command('echo "$2" > stage; cp "$1/seed" seed')
    assert "stage refined\nfiles/seed (1 bytes)\nfiles/stage (8 bytes)\n" in export().out
    assert export.files() == {"seed": "1", "stage": "refined\n"}

    export("stage=mapping")
    record = json.loads((export.folder / MODEL_EXPORT).read_text())
    assert (record["job"], record["stage"], record["earlier_files"]) == (export.job, "mapping", [])
    hashed = hashlib.sha256(b"mapping\n").hexdigest()
    assert record["files"][1] == {"name": "stage", "bytes": 8, "sha256": hashed}
    assert "did you mean 'rough'" in export("stage=roug", status=2).err

    export.project.manifest(export="cp {model}/seed {output}")
    assert "is not told the stage" in export("stage=rough", status=2).err


def test_a_new_export_command_and_its_excluded_script_run_nothing_again(project, export):
    project.write("toy/export.sh", 'cat ../words > "$1/words"\n')
    project.write("words", "outside")
    project.manifest(export="sh export.sh {output} ../words", exclude=["./export.sh"])
    export()
    assert export.files() == {"words": "outside"}

    export(to="toy/exported")
    calls = (project.root / "calls.jsonl").read_text()
    project.run("seeds=1", "baselines=false", "system.stages=true")
    assert (project.root / "calls.jsonl").read_text() == calls
    assert project.rows()[0]["job"] == export.job

    project.write("toy/exported/words", "the user's own words")
    assert "exported/words" in find_files(load_system("toy"), []).own.files


def test_only_the_unchanged_files_of_an_earlier_export_are_replaced_or_deleted(project, export):
    project.write("files/mine", "mine")
    export.command("echo 1 > a; echo 1 > b; echo 1 > c")
    export()
    project.write("files/c", "9\n")
    before = export.files()
    (export.folder / "link").symlink_to("nowhere")
    for name in ("c", "mine", "link"):
        export.command(f"echo 2 > a; echo 2 > {name}")
        assert f"files/{name} is not as `bench export` wrote it" in export(status=2).err
    (export.folder / "link").unlink()
    assert export.files() == before

    export.command("echo 2 > a")
    export()
    assert export.files() == {"a": "2\n", "c": "9\n", "mine": "mine"}

    project.write(f"files/{MODEL_EXPORT}", "{}")
    assert f"{MODEL_EXPORT} is not as" in export(status=2).err
    assert "is not a folder" in export(status=2, to="files/mine/below").err
    assert "where bench keeps results" in export(status=2, to="runs/trainings").err


def test_a_command_that_fails_or_writes_anything_but_files_leaves_nothing(project, export):
    faults = {
        "echo 1 > a; echo no space >&2; exit 3": "exited with status 3 (stage refined)",
        "true": "wrote no file",
        f"echo 1 > a; ln -s {project.root}/test.en b": "b is a link",
        f'cd .. && rmdir "$0" && ln -s {project.root} "$0"': "replaced or locked the folder",
        "mkdir a": "a is not a regular file",
        "mkfifo a": "a is not a regular file",
        f"echo 1 > {MODEL_EXPORT}": "give the file another name",
    }
    for script, message in faults.items():
        export.command(script)
        assert message in export(status=1).err
        assert not export.folder.exists()


def test_a_full_disk_leaves_the_earlier_export_whole(export, monkeypatch):
    export.command("echo 1 > a; echo 1 > b")
    export()
    record, copy = (export.folder / MODEL_EXPORT).read_text(), destination._copy

    def fail_on_b(source, draft):
        if source.name == "b":
            raise OSError(28, "No space left on device")
        return copy(source, draft)

    export.command("echo 2 > a; echo 2 > b")
    monkeypatch.setattr(destination, "_copy", fail_on_b)
    assert "No space left" in export(status=2).err
    assert export.files() == {"a": "1\n", "b": "1\n"}
    assert (export.folder / MODEL_EXPORT).read_text() == record


def test_an_export_that_was_killed_between_two_files_is_completed_by_the_next(project, export):
    export.command("echo 1 > a; echo 1 > b")
    export()
    earlier = json.loads((export.folder / MODEL_EXPORT).read_text())["files"]
    export.command("echo 22 > a; echo 22 > b")
    export()
    record = json.loads((export.folder / MODEL_EXPORT).read_text())
    project.write(f"files/{MODEL_EXPORT}", json.dumps(record | {"earlier_files": earlier}))
    project.write("files/a", "1\n")
    assert outputs_in(export.folder, ["a", "b"]) == {"a", "b"}
    export()
    assert export.files() == {"a": "22\n", "b": "22\n"}


def test_without_the_command_the_stored_lexicon_is_exported(project):
    project.write("words.tsv", ["frba\tenba", "frci\twrong"])
    project.suite({"dictionary": "words.tsv"})
    export = Exporter(project)
    assert "only the words of the cell's dictionary" in export().out
    assert export.files() == {"lexicon.tsv": "frba\tenba\t\nfrci\tenci\t\n"}
    assert "unknown stage with a lexicon 'rough'" in export("stage=rough", status=2).err


def test_a_job_with_nothing_to_export_is_refused(project, export):
    assert "toy has no `export` command" in export(status=2).err

    export.command("echo 1 > a")
    folder = ResultsFolder.open(project.root / "runs")
    job = folder.find_job(export.job)
    (folder.training(job.training) / "training.json").unlink()
    assert "has no model: its training" in export(status=2).err

    job.system = job.system.model_copy(update={"imported": True})
    job.save(folder.outcome_path(job.id).with_name("job.json"))
    assert "holds imported outputs" in export(status=2).err
    assert not export.folder.exists()


@pytest.mark.parametrize(
    ("command", "message"),
    [("cp {model}/seed .", "needs {output}"), ("cp {input} {output}", "{input} is not available")],
)
def test_a_command_that_cannot_work_is_refused_with_the_manifest(project, command, message):
    project.manifest(export=command)
    assert message in project.refused()


@pytest.mark.containers
def test_a_container_exports_with_code_that_the_jobs_image_lacks(project, engine):
    base = ["ARG BASE_IMAGE=python:3.11-slim-bookworm", "FROM ${BASE_IMAGE}"]
    project.write("toy/Dockerfile", [*base, "WORKDIR /system", "COPY . ."])
    project.manifest(pass_env=None, env={"TOY_CALLS": "/dev/null"})
    export = Exporter(project, "runtime=docker")
    # The file is larger than a translation may be.
    project.write("toy/export.sh", 'echo "$PWD $1" > "$1/where"; head -c 20000000 /dev/zero > "$1/large"\n')
    project.manifest(export="sh export.sh {output}", exclude=["export.sh"])
    export()
    assert export.files() == {"where": "/system /job/export\n", "large": "\0" * 20_000_000}
    done = project.run("seeds=1", "baselines=false", "system.stages=true", "runtime=docker")
    assert project.rows()[0]["job"] == export.job, done.err
