"""The harness recognises its own outputs by their content, and never mistakes a user's file for one."""

import json
import os
import shutil
from pathlib import Path

from umtbench.common.written import outputs_in

SUM = "0" * 64


def unclaimed(root):
    """The files that a walk finds if it leaves out what `outputs_in` names."""
    found = []
    for folder, folders, files in os.walk(root):
        outputs = outputs_in(Path(folder), folders + files)
        folders[:] = [name for name in folders if name not in outputs]
        found += [str(Path(folder, name).relative_to(root)) for name in files if name not in outputs]
    return sorted(found)


def test_every_output_is_known_after_a_move_and_when_part_of_it_is_missing(project):
    project.suite(
        {"dictionary": "extracted"}, tests={"news": {"files": {"fr": "test.fr", "en": ["test.en"] * 2}}}
    )
    project.run("seeds=1")
    for command, status in {
        "report to=made/report": 0,
        "submit to=made/board": 0,
        "submit to=made/board keeper=true": 0,
        "leaderboard suite=suite.yaml entries=made/board to=made/site": 0,
        "data export suite=suite.yaml to=made/splits": 0,
        "gate baseline=runs candidate=runs markdown=made/verdict junit=made/verdict.txt": 0,
        "gate baseline=none candidate=runs markdown=made/refusal.md junit=made/refusal.xml": 2,
    }.items():
        assert project.bench(*command.split()).status == status
    moved = Path("made").rename("moved")
    export = moved / "splits/fr-en/disjoint/parl"
    assert (export / "test.news.en.2").exists()
    for name, missing in {"a": ["manifest.json"], "b": ["SHA256SUMS"], "interrupted": ["SHA256SUMS"]}.items():
        shutil.copytree(export, moved / name, ignore=shutil.ignore_patterns(*missing))
    manifest = json.loads((export / "manifest.json").read_text())
    del manifest["files"]
    project.write("moved/interrupted/manifest.json", json.dumps(manifest))
    project.write(f"moved/interrupted/.{'a' * 32}.part", "enba enbi")
    shutil.copytree(moved / "report/umtbench-files", moved / "no-index/umtbench-files")
    shutil.copy(moved / "report/umtbench-files/cell-fr-en-disjoint-parl.html", moved / "one-page.html")
    next(moved.glob("board/*-keeper/submission.json")).unlink()
    assert unclaimed(moved) == []

    own = ["a/train.py", "b/test.news.tok.en", "board/README.md", "interrupted/train.py", "report/style.css"]
    for name in own:
        project.write(f"moved/{name}", "mine")
    project.write("moved/notes.md", (moved / "verdict").read_text() + "\nWhat I make of it.\n")
    assert unclaimed(moved) == sorted([*own, "notes.md"])


def test_a_users_files_of_the_same_names_are_left_alone(project):
    own = {
        "index.html": "<!doctype html>\n<title>My umtbench report</title>",
        "umtbench-files/settings.md": "mine",
        "manifest.json": '{"format": 1, "files": {"train.fr": {}}}',
        "SHA256SUMS": [f"{SUM}  {name}" for name in ("train.fr", "train.en", "test.a.fr", "model.bin")],
        "sorted/SHA256SUMS": [
            f"{SUM}  {name}" for name in ("test.a.en", "test.a.fr", "train.en", "train.fr")
        ],
        "train.fr": "mine",
        "README.md": "### bench gate: PASS: is what CI should say",
        "submission.json": '{"format": 1}',
        "keeper.json": '{"format": 1, "entries": {"a": "b"}}',
        "outputs/a.txt.gz": b"\x1f\x8b\x08\x00\x00\x00\x00\x00",
        "junit.xml": '<?xml version="1.0"?>\n<testsuites>\n<testsuite name="pytest"/></testsuites>',
    }
    for name, content in own.items():
        project.write(f"own/{name}", content)
    assert unclaimed(Path("own")) == sorted(own)


def test_odd_files_raise_nothing(tmp_path):
    os.mkfifo(tmp_path / "index.html")
    os.mkfifo(tmp_path / "outputs")
    (tmp_path / "manifest.json").write_text("[" * 100_000)
    (tmp_path / "keeper.json").write_bytes(b"\xff\x00\xfe")
    (tmp_path / "submission.json").mkdir()
    (tmp_path / "umtbench-files").symlink_to("umtbench-files")
    (tmp_path / "secret").touch(mode=0)
    with (tmp_path / "SHA256SUMS").open("wb") as huge:
        huge.truncate(2**36)
    assert outputs_in(tmp_path, [*(path.name for path in tmp_path.iterdir()), "gone"]) == set()
    (tmp_path / "SHA256SUMS").unlink()
