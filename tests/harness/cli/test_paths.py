"""Paths with commas in them, or with bytes that are not UTF-8."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from umtbench.runner.settings import RunSettings

LATIN = os.fsdecode(b"caf\xe9")
any_bytes = pytest.mark.skipif(sys.platform != "linux", reason="the file system needs names in UTF-8")


@pytest.mark.parametrize(
    ("folders", "given", "expected"),
    [
        (["a,b"], "./a,b", ["./a,b"]),
        (["a", "a,b"], "./a,b,copy", ["./a,b", "copy"]),
        (["x, y/a", "x, y/b"], "x, y/a, x, y/b", ["x, y/a", "x, y/b"]),
        (["a", "b", "a,b"], "./a,b", ["./a", "b"]),
        (["copy,cooc"], "copy,cooc", ["copy", "cooc"]),
    ],
)
def test_commas_between_systems_and_inside_their_paths(project, folders, given, expected):
    for folder in folders:
        Path(folder).mkdir(parents=True)
    assert list(RunSettings(suite="smoke", system=given).system) == expected


def test_commas_inside_other_paths(project):
    shutil.copy("test.en", "a,b.en")
    Path("c,d").mkdir()
    scores = json.loads(project.bench("score", "hyp=a,b.en,test.fr", "ref=a,b.en", "format=json").out)
    assert [(each["hyp"], round(each["bleu"]) == 100) for each in scores] == [
        ("a,b.en", True),
        ("test.fr", False),
    ]
    assert RunSettings(suite="smoke", system="copy", allow="c,d,toy").allow == (Path("c,d"), Path("toy"))


def test_an_unknown_home_folder(project):
    assert "there is no home folder ~nobody-here" in project.refused("out=~nobody-here/runs")


@any_bytes
@pytest.mark.parametrize("key", ["out", "suite", "system", "allow", "label", "system.fault"])
def test_a_key_that_a_run_cannot_record(project, key):
    assert r"caf\xe9 is not UTF-8" in project.refused(f"{key}={LATIN}")


@any_bytes
def test_a_link_to_such_a_folder_and_a_run_inside_one(project, monkeypatch):
    Path("link").symlink_to(shutil.copytree("toy", LATIN))
    assert r"caf\xe9 is not UTF-8" in project.refused("system=./link")
    monkeypatch.chdir(LATIN)
    assert r"caf\xe9/runs is not UTF-8" in project.refused("suite=../suite.yaml", "system=copy")


@any_bytes
def test_such_a_name_inside_a_system_is_no_traceback(project):
    project.write(f"toy/{LATIN}.txt", "")
    finished = project.bench("run", "suite=suite.yaml", "system=toy")
    assert finished.status == 0 or (finished.status == 2 and "not UTF-8" in finished.err)


@any_bytes
def test_a_file_that_is_only_read_may_have_any_name(project):
    shutil.copy("test.en", LATIN)
    [scores] = json.loads(project.bench("score", f"hyp={LATIN}", f"ref={LATIN}", "format=json").out)
    assert scores["bleu"] == pytest.approx(100)
