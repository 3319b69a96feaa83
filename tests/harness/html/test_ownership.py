"""No command replaces or removes a file that it did not write, and none is stopped by its own."""

import hashlib
import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import pytest

from umtbench.common.errors import InputError
from umtbench.html import ownership
from umtbench.html.grid import Entry, Grid
from umtbench.html.site import Site
from umtbench.report.refresh import check_report_folder
from umtbench.runner import export

EXPORT = ("data", "export", "suite=suite.yaml", "to=splits")
PLACE = Path("splits/fr-en/disjoint/parl")


class Killed(BaseException):
    pass


def contents(folder="."):
    paths = (path for path in Path(folder).rglob("*") if path.is_symlink() or path.is_file())
    return {str(p.relative_to(folder)): p.readlink() if p.is_symlink() else p.read_bytes() for p in paths}


def refused(project, *words):
    before = contents()
    finished = project.bench(*words)
    assert finished.status == 2, finished.err
    assert contents() == before
    return finished.err


def kill_at(patch, module, number):
    """Stop the module just before it writes its file of this number."""
    calls, replacing = count(), module.replacing

    def stopping(*args, **keys):
        if next(calls) == number:
            raise Killed
        return replacing(*args, **keys)

    patch.setattr(module, "replacing", stopping)


def build(root, *titles, figure="1"):
    site = Site(Path(root))
    rows = [(["a"], [Entry(figure)])]
    tables = [site.table(Grid(title, "", ["System"], ["BLEU"], rows)) for title in titles]
    limits = {"LONG_TOKENS": 1, "SUSPECT_BLEU": 1, "SUSPECT_SHARE": 1}
    site.page(
        "index.html", "leaderboard", sections=[("", None, tables)], credits={}, signatures=[], limits=limits
    )
    site.finish("leaderboard")


def without_list(root):
    """As the first release wrote it."""
    for name in ("umtbench-site.json", "umtbench-site.lock"):
        Path(root, "umtbench-files", name).unlink()
    index = Path(root, "index.html")
    index.write_text(index.read_text().replace('<meta name="generator" content="umtbench">\n', ""))


def test_a_report_refuses_whatever_it_could_replace_and_keeps_the_rest(project):
    project.run("seeds=1")
    files = "umtbench-files"
    for name in ("index.html", f"{files}/notes.md", f"{files}/scores.tex", f"{files}/umtbench-site.json"):
        shutil.copytree("runs/report", "www")
        with Path("www", name).open("a") as stream:
            stream.write("mine")
        assert name in refused(project, "report", "to=www")
        shutil.rmtree("www")
    for name in ("index.html", files, f"{files}/scores.csv"):
        moved = Path("runs/report", name).rename("moved")
        Path("runs/report", name).symlink_to(moved.resolve())
        assert name in refused(project, "report")
        Path("runs/report", name).unlink()
        moved.rename(f"runs/report/{name}")
    project.write("new/report/index.html", "mine")
    assert "not written by umtbench" in refused(project, "report", "to=new/report")
    with pytest.raises(InputError, match="not written by umtbench"):
        check_report_folder(Path("new"))
    assert "not a folder" in refused(project, "report", "to=suite.yaml/report")

    own = [
        project.write(f"runs/{name}", "mine")
        for name in ("report.stamp", "report/a.html", f"report/{files}/a.pdf")
    ]
    project.run("seeds=2")
    assert [path.read_text() for path in own] == ["mine"] * 3


@pytest.mark.parametrize("listed", [True, False])
def test_a_report_and_a_leaderboard_do_not_replace_each_other(project, listed):
    project.run("seeds=1")
    build("site", "Ranking")
    if not listed:
        without_list("site")
        without_list("runs/report")
    assert "holds a leaderboard" in refused(project, "report", "to=site")
    with pytest.raises(InputError, match="holds a report"):
        build("runs/report", "Ranking")


def test_a_leaderboard_refuses_before_it_checks_any_submission(project):
    project.run("seeds=1")
    project.bench("submit", "to=board")
    project.write("site/index.html", "mine")
    assert "index.html" in refused(project, "leaderboard", "suite=suite.yaml", "entries=board", "out=new")


def test_a_site_without_a_list_is_refreshed_and_a_copy_of_a_page_stays(project):
    build("fresh", "New", "Both", figure="2")
    build("site", "Old", "Both")
    without_list("site")
    shutil.copy("site/index.html", "site/umtbench-files/my-copy.html")
    build("site", "New", "Both", figure="2")
    Path("site/umtbench-files/my-copy.html").unlink()
    assert contents("site") == contents("fresh")


@pytest.mark.parametrize("listed", [True, False])
def test_a_site_copied_over_another_is_refreshed(project, listed):
    build("fresh", "Mine", "Theirs", "Both", figure="3")
    build("site", "Mine", "Both")
    build("other", "Theirs", "Both", figure="2")
    if not listed:
        without_list("other")
    shutil.copytree("other", "site", dirs_exist_ok=True)
    build("site", "Mine", "Theirs", "Both", figure="3")
    assert contents("site") == contents("fresh")


@pytest.mark.parametrize("earlier", ["none", "listed", "without a list"])
def test_a_killed_build_does_not_stop_the_next(project, monkeypatch, earlier):
    build("fresh", "Last", figure="3")
    for number in range(7):
        root = f"site{number}"
        if earlier != "none":
            build(root, "Old", "Both")
        if earlier == "without a list":
            without_list(root)
        with monkeypatch.context() as patch, pytest.raises(Killed):
            kill_at(patch, ownership, number)
            build(root, "New", "Both", figure="2")
        build(root, "Last", figure="3")
        assert contents(root) == contents("fresh")


def test_builds_at_the_same_time_leave_one_whole_site(project):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: build("site", f"Own {n}", "Both", figure=str(n)), range(12)))
    [last] = Path("site").glob("*/own-*.csv")
    number = last.stem.removeprefix("own-")
    build("fresh", f"Own {number}", "Both", figure=number)
    assert contents("site") == contents("fresh")


def test_an_export_refuses_before_it_prepares_anything(project):
    assert project.bench(*EXPORT).status == 0
    shutil.rmtree("runs")
    shutil.copytree("splits", "first")
    project.suite({"dictionary": "extracted"})
    for name in ("train.fr", "dictionary.test.tsv", "test.news.en.2", "SHA256SUMS", "manifest.json"):
        project.write(PLACE / name, '{"mine": 1}')
        assert str(PLACE) in refused(project, *EXPORT)
        shutil.rmtree("splits")
        shutil.copytree("first", "splits")
    (PLACE / "train.en").rename("moved")
    (PLACE / "train.en").symlink_to(project.root / "moved")
    assert "train.en" in refused(project, *EXPORT)
    assert not Path("runs").exists()


def test_an_export_keeps_other_files_even_if_its_manifest_lists_them(project):
    project.bench(*EXPORT)
    own = {
        name: project.write(PLACE / name, "mine") for name in ("raw.fr", "test.news.tok.fr", "../train.fr")
    }
    manifest = json.loads((PLACE / "manifest.json").read_text())
    manifest["files"] |= {
        name: {"sha256": hashlib.sha256(b"mine").hexdigest()} for name in ("raw.fr", "../train.fr")
    }
    project.write(PLACE / "manifest.json", json.dumps(manifest))
    assert project.bench(*EXPORT).status == 0
    assert [path.read_text() for path in own.values()] == ["mine"] * 3


def test_an_interrupted_export_is_finished_by_the_next(project, monkeypatch):
    project.bench(*EXPORT)
    whole = contents("splits")
    project.bitext("test", 9)
    with monkeypatch.context() as patch, pytest.raises(Killed):
        kill_at(patch, export, 3)
        project.bench(*EXPORT)
    assert not (PLACE / "SHA256SUMS").exists()
    project.bitext("test", 12)
    assert project.bench(*EXPORT).status == 0
    assert contents("splits") == whole

    # The first release's manifest lists nothing until the end.
    manifest = json.loads((PLACE / "manifest.json").read_text())
    project.write(PLACE / "manifest.json", json.dumps({k: v for k, v in manifest.items() if k != "files"}))
    (PLACE / "SHA256SUMS").unlink()
    mine = project.write(PLACE / "test.news.en", "mine")
    assert "test.news.en" in refused(project, *EXPORT)
    mine.unlink()
    assert project.bench(*EXPORT).status == 0
    assert contents("splits") == whole


def test_submit_replaces_only_its_own_files(project):
    project.run("seeds=1")
    submit = ("submit", "to=board", "keeper=true", "replace=true")
    mine = project.write("board/keeper.json", '{"format": 1}')
    assert "keeper.json" in refused(project, *submit)
    mine.unlink()
    target = Path(project.bench(*submit).out.strip())
    for name in ("README.md", "statistics/notes.txt"):
        mine = project.write(target / name, "mine")
        assert name in refused(project, *submit)
        mine.unlink()
    assert project.bench(*submit).status == 0
    target.symlink_to(target.rename("moved").resolve())
    assert "not a submission's folder" in refused(project, *submit)
