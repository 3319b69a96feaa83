"""No command replaces or removes a file that it did not write, and no command refuses its own files."""

import hashlib
import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import pytest

from umtbench.common.errors import InputError
from umtbench.html import site_folder
from umtbench.html.grid import Entry, Grid
from umtbench.html.site import Site
from umtbench.report.refresh import check_report_folder
from umtbench.runner import export

pytestmark = pytest.mark.usefixtures("report")  # Every run here writes its report.

EXPORT = ("data", "export", "suite=suite.yaml", "to=splits")
CELL_FOLDER = Path("splits/fr-en/disjoint/parl")


class Killed(BaseException):
    pass


def contents(folder="."):
    paths = (path for path in Path(folder).rglob("*") if path.is_symlink() or path.is_file())
    return {str(p.relative_to(folder)): p.readlink() if p.is_symlink() else p.read_bytes() for p in paths}


def refused(project, *words):
    """Check that the command is refused and changes no file, and return its error message."""
    before = contents()
    finished = project.bench(*words)
    assert finished.status == 2, finished.err
    assert contents() == before
    return finished.err


def kill_at(patch, module, number):
    """Raise Killed in the module after it has written `number` files."""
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
    empty = {"earlier": [], "suites": [], "credits": {}, "signatures": []}
    site.page("index.html", "leaderboard", sections=[("", tables, {})], limits=limits, **empty)
    site.finish("leaderboard")


def remove_file_list(root):
    """Make the site look like one that release 0.1.0 wrote."""
    for name in ("umtbench-site.json", "umtbench-site.lock"):
        Path(root, "umtbench-files", name).unlink()
    index = Path(root, "index.html")
    index.write_text(index.read_text().replace('<meta name="generator" content="umtbench">\n', ""))


def test_a_report_refuses_to_overwrite_a_users_files_and_keeps_those_with_other_names(project):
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

    user_files = [
        project.write(f"runs/{name}", "mine")
        for name in ("report.stamp", "report/a.html", f"report/{files}/a.pdf")
    ]
    project.run("seeds=2")
    assert [path.read_text() for path in user_files] == ["mine"] * 3


@pytest.mark.parametrize("has_list", [True, False])
def test_a_report_and_a_leaderboard_do_not_replace_each_other(project, has_list):
    project.run("seeds=1")
    build("site", "Ranking")
    if not has_list:
        remove_file_list("site")
        remove_file_list("runs/report")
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
    remove_file_list("site")
    shutil.copy("site/index.html", "site/umtbench-files/my-copy.html")
    build("site", "New", "Both", figure="2")
    Path("site/umtbench-files/my-copy.html").unlink()
    assert contents("site") == contents("fresh")


@pytest.mark.parametrize("has_list", [True, False])
def test_a_site_copied_over_another_is_refreshed(project, has_list):
    build("fresh", "Mine", "Theirs", "Both", figure="3")
    build("site", "Mine", "Both")
    build("other", "Theirs", "Both", figure="2")
    if not has_list:
        remove_file_list("other")
    shutil.copytree("other", "site", dirs_exist_ok=True)
    build("site", "Mine", "Theirs", "Both", figure="3")
    assert contents("site") == contents("fresh")


@pytest.mark.parametrize("earlier", ["none", "listed", "without a list"])
def test_a_site_can_be_built_again_after_a_killed_build(project, monkeypatch, earlier):
    build("fresh", "Last", figure="3")
    for number in range(7):
        root = f"site{number}"
        if earlier != "none":
            build(root, "Old", "Both")
        if earlier == "without a list":
            remove_file_list(root)
        with monkeypatch.context() as patch, pytest.raises(Killed):
            kill_at(patch, site_folder, number)
            build(root, "New", "Both", figure="2")
        build(root, "Last", figure="3")
        assert contents(root) == contents("fresh")


def test_builds_at_the_same_time_leave_one_complete_site(project):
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
        project.write(CELL_FOLDER / name, '{"mine": 1}')
        assert str(CELL_FOLDER) in refused(project, *EXPORT)
        shutil.rmtree("splits")
        shutil.copytree("first", "splits")
    (CELL_FOLDER / "train.en").rename("moved")
    (CELL_FOLDER / "train.en").symlink_to(project.root / "moved")
    assert "train.en" in refused(project, *EXPORT)
    assert not Path("runs").exists()


def test_an_export_keeps_other_files_even_if_its_manifest_lists_them(project):
    project.bench(*EXPORT)
    user_files = {
        name: project.write(CELL_FOLDER / name, "mine")
        for name in ("raw.fr", "test.news.tok.fr", "../train.fr")
    }
    manifest = json.loads((CELL_FOLDER / "manifest.json").read_text())
    manifest["files"] |= {
        name: {"sha256": hashlib.sha256(b"mine").hexdigest()} for name in ("raw.fr", "../train.fr")
    }
    project.write(CELL_FOLDER / "manifest.json", json.dumps(manifest))
    assert project.bench(*EXPORT).status == 0
    assert [path.read_text() for path in user_files.values()] == ["mine"] * 3


def test_an_interrupted_export_is_finished_by_the_next(project, monkeypatch):
    project.bench(*EXPORT)
    whole = contents("splits")
    project.bitext("test", 9)
    with monkeypatch.context() as patch, pytest.raises(Killed):
        kill_at(patch, export, 3)
        project.bench(*EXPORT)
    assert not (CELL_FOLDER / "SHA256SUMS").exists()
    project.bitext("test", 12)
    assert project.bench(*EXPORT).status == 0
    assert contents("splits") == whole

    # In release 0.1.0, the manifest lists no files until the export has finished.
    manifest = json.loads((CELL_FOLDER / "manifest.json").read_text())
    project.write(
        CELL_FOLDER / "manifest.json", json.dumps({k: v for k, v in manifest.items() if k != "files"})
    )
    (CELL_FOLDER / "SHA256SUMS").unlink()
    user_file = project.write(CELL_FOLDER / "test.news.en", "mine")
    assert "test.news.en" in refused(project, *EXPORT)
    user_file.unlink()
    assert project.bench(*EXPORT).status == 0
    assert contents("splits") == whole


def test_submit_replaces_only_its_own_files(project):
    project.run("seeds=1")
    submit = ("submit", "to=board", "keeper=true", "replace=true")
    user_file = project.write("board/keeper.json", '{"format": 1}')
    assert "keeper.json" in refused(project, *submit)
    user_file.unlink()
    target = Path(project.bench(*submit).out.strip())
    for name in ("README.md", "statistics/notes.txt"):
        user_file = project.write(target / name, "mine")
        assert name in refused(project, *submit)
        user_file.unlink()
    assert project.bench(*submit).status == 0
    target.symlink_to(target.rename("moved").resolve())
    assert "not a submission's folder" in refused(project, *submit)
