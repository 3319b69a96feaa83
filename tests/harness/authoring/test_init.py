"""`bench init`: the new system works without edits, and no file of the user's is overwritten."""

import json
import os
import subprocess
import sys

import pytest

from umtbench.authoring import scaffold
from umtbench.authoring.awkward_lines import training_lines
from umtbench.authoring.origin import public_address
from umtbench.common.config import read_yaml
from umtbench.system.loader import load_system

LANGUAGES = ["python", "shell"]
COMMIT = "0123456789abcdef" * 2 + "01234567"


def checked(project, language, *keys):
    assert project.bench("init", "to=new", f"language={language}").status == 0
    done = project.bench("check", "system=new", "format=json", *keys)
    assert done.status == 0, done.out + done.err
    return {finding["status"] for finding in json.loads(done.out)}


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_system_passes_every_check_and_learns(project, language):
    assert checked(project, language, "out=kept") == {"pass"}
    [out] = project.root.glob("kept/*/again/runs")
    [row] = project.rows(out)
    assert row["floor_bleu"] < 10
    assert row["bleu"] > 80
    assert row["bli"] > 80


@pytest.mark.containers
@pytest.mark.parametrize("language", LANGUAGES)
def test_the_system_passes_every_check_in_its_container(engine, project, language):
    assert checked(project, language, "runtime=docker") == {"pass"}


@pytest.mark.parametrize("language", LANGUAGES)
def test_text_that_it_has_no_translation_for_is_left_as_it_is(project, language):
    lines = [*training_lines()[1:], "", "  "]
    project.bench("init", "to=new", f"language={language}")
    project.write("input", lines)
    project.write("model/table", ["unused unused"])
    project.write("model/table.json", "{}")
    program = [sys.executable, "new/system.py"] if language == "python" else ["sh", "new/system.sh"]
    subprocess.run([*program, "translate", "model", "input", "output"], check=True)
    assert (project.root / "output").read_bytes() == (project.root / "input").read_bytes()


@pytest.mark.parametrize(
    ("folder", "name"),
    [
        *((name, name) for name in ["no", "1e3", "null", "a: b #c", "{x} [y]", 'it\'s "so" \\n', "言語 🙂"]),
        ("@ADDRESS@ ${{ secrets.TOKEN }}", "@ADDRESS@ ${{ secrets.TOKEN }}"),
        ("two\nlines\u2028\x85", "two lines"),
        (os.fsdecode(b"caf\xe9"), "caf"),
        (" ", "system"),
        ("copy", "my-copy"),
    ],
)
def test_any_folder_name_gives_a_valid_manifest(tmp_path, folder, name):
    scaffold.init_system(tmp_path / folder)
    assert load_system(str(tmp_path / folder)).manifest.name == name
    assert "secrets" not in (tmp_path / folder / scaffold.WORKFLOW).read_text()


def test_it_fills_a_repository_and_keeps_what_is_there(project):
    subprocess.run(["git", "init", "-q", "repository"], check=True)
    ignore = project.write("repository/.gitignore", "mine\n")
    done = project.bench("init", "to=repository")
    names = ["system.yaml", "system.py", "Dockerfile", scaffold.WORKFLOW]
    assert (done.status, done.out.split()) == (0, [f"repository/{name}" for name in names])
    assert ignore.read_text() == "mine\n"
    assert "add /runs/" in done.err
    assert "repository's top" not in done.err

    done = project.bench("init", "to=repository/systems/second")
    assert "/runs/" in (project.root / "repository/systems/second/.gitignore").read_text()
    assert "set its SYSTEM to systems/second" in done.err


@pytest.mark.parametrize("name", ["system.yaml", "system.py", "Dockerfile", scaffold.WORKFLOW, ".github"])
def test_nothing_is_written_if_a_file_is_in_the_way(project, name):
    mine = project.write(f"new/{name}", "mine")
    done = project.bench("init", "to=new")
    assert done.status == 2
    assert name in done.err
    assert [path for path in (project.root / "new").rglob("*") if path.is_file()] == [mine]
    assert mine.read_text() == "mine"


def test_a_dangling_link_is_not_written_through(project):
    (project.root / "Dockerfile").symlink_to("elsewhere")
    assert project.bench("init", "to=.").status == 2
    assert not (project.root / "elsewhere").exists()


def from_git(url):
    return {"url": url, "vcs_info": {"vcs": "git", "commit_id": COMMIT}}


@pytest.mark.parametrize(
    ("record", "address"),
    [
        (from_git("https://example.org/lab/umtbench.git"), "https://example.org/lab/umtbench.git"),
        (
            from_git("https://me:secret@example.org:8443/umtbench?token=secret"),
            "https://example.org:8443/umtbench",
        ),
        (from_git("https://${TOKEN}@example.org/umtbench"), "https://example.org/umtbench"),
        (from_git('https://example.org/"${{ github.token }}'), None),
        (from_git("https://localhost/umtbench"), None),
        (from_git("ssh://git@example.org/umtbench"), None),
        (from_git("file:///home/me/umtbench"), None),
        ({"url": "file:///home/me/umtbench", "dir_info": {"editable": True}}, None),
        ({"url": "https://example.org/secret/umtbench.whl", "archive_info": {}}, None),
        (None, None),
    ],
)
def test_only_a_public_address_is_taken_from_the_install(record, address):
    assert public_address(record and json.dumps(record)) == (address and f"git+{address}@{COMMIT}")


@pytest.mark.parametrize("address", [None, f"git+https://example.org/umtbench@{COMMIT}"])
def test_the_workflow_gets_that_address_or_the_user_is_told(project, monkeypatch, address):
    monkeypatch.setattr(scaffold, "installed_from", lambda: address)
    done = project.bench("init", "to=new")
    job = read_yaml(project.root / "new" / scaffold.WORKFLOW)["jobs"]["gate"]
    assert job["env"]["UMTBENCH_SOURCE"] == (address or "")
    assert ("UMTBENCH_SOURCE" in done.err) == (address is None)
