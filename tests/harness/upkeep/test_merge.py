"""`bench merge`."""

import json
import os
import shutil
import tarfile
from pathlib import Path

import pytest

from umtbench.results.folder import ResultsFolder
from umtbench.upkeep.merge import merge_results
from umtbench.upkeep.settings import MergeSettings


def test_a_run_after_a_merge_trains_nothing_and_the_sources_are_not_needed(project, upkeep):
    upkeep.run("out=a")
    upkeep.run("out=b", "seeds=2", "metrics=chrf++")
    before = upkeep.files("a"), upkeep.files("b")
    assert "is inside it" in upkeep("merge", "sources=a", "out=a/all", status=2).err
    assert "not a results folder" in upkeep("merge", "sources=a,toy", status=2).err
    upkeep("merge", "sources=a,b", "models=false")
    assert not list(upkeep.runs.glob("trainings/*/work"))
    assert upkeep("merge", "sources=a,b").out.split()[-5:] == [str(project.root / "b"), "0", "0", "2", "0"]
    assert (upkeep.files("a"), upkeep.files("b")) == before
    expected = [(row["job"], row["bleu"], row["metrics"]) for row in project.rows("b")]
    shutil.rmtree("a")
    shutil.rmtree("b")
    assert [(row["job"], row["bleu"], row["metrics"]) for row in project.rows()] == expected
    assert "2 finished already" in upkeep.run("seeds=2").err
    upkeep.run("system.beam=9")
    assert len(project.calls()) == 3
    assert upkeep.translate(expected[0][0]).out == (project.root / "test.en").read_text()


def test_a_finished_attempt_replaces_a_failed_one_and_other_outputs_are_left_out(project, upkeep):
    words = "system.fault=exit-once", "system.collapse_seeds=[9]"
    upkeep.run(*words, "out=failed", status=1)
    shutil.copytree("failed", "runs")
    shutil.copytree("failed", "finished")
    upkeep.run(*words, "out=finished")
    assert "failed and the other's finished" in upkeep("merge", "sources=finished,failed").err
    assert project.rows() == project.rows("finished")
    assert "bold" not in upkeep("log", f"job={upkeep.job()['id']}").out

    # The same training gives another model, which translates nothing.
    shutil.copytree("finished", "other")
    model, job_id = upkeep.model("other"), upkeep.job()["id"]
    (model / "seed").write_text("9")
    upkeep.rewrite(model.parents[1] / "training.json", lambda record: record["usage"].update(seconds=9))
    shutil.rmtree(model.parents[1] / "translations")
    (project.root / "other/jobs" / job_id / "outcome.json").unlink()
    upkeep.run(*words, "out=other")
    upkeep.run(*words, "out=other", "label=wide", "system.beam=9")
    err = upkeep("merge", "sources=other", status=1).err
    assert f"left out {job_id}" in err and "keeps its own model" in err
    assert [row["bleu"] for row in project.rows()] == pytest.approx([100, 0])
    assert upkeep.translate(job_id).out == (project.root / "test.en").read_text()


def test_a_hidden_setting_another_outside_file_and_an_edited_text_are_said(project, upkeep):
    data = project.write("data/words", "one")
    script = project.root / "toy/toy.py"
    script.write_text(f"open({str(data)!r}).read()\n{script.read_text()}")
    upkeep.run()
    upkeep.run("out=later", "system.fault=blank")
    output = project.root / "later" / project.rows("later")[0]["output"]
    content = output.read_text()
    output.write_text("edited\n")
    assert "was edited" in upkeep("merge", "sources=later", status=1).err
    output.write_text(content)
    assert "now hides 1 finished job" in upkeep("merge", "sources=later").err

    data.write_text("another")
    upkeep.run("out=changed", "label=new")
    before = upkeep.files("runs/dependencies")
    assert "another version of words" in upkeep("merge", "sources=changed", status=1).err
    assert upkeep.files("runs/dependencies") == before and not project.rows(label="new")
    assert "trains again" in upkeep("merge", "sources=changed", "mix_versions=true").err
    assert project.rows(label="new") and upkeep.files("runs/dependencies").keys() > before.keys()


def test_an_imported_job_gets_the_tests_of_both_folders(project, upkeep):
    project.suite({"test": ["news", "talks"]}, tests={"talks": {"files": project.files("test")}})
    upkeep.imported("out=a")
    project.write("outputs/talks.txt", (project.root / "test.en").read_text())
    upkeep.imported("out=b")
    upkeep("merge", "sources=a,b")
    assert project.rows() == project.rows("b") != project.rows("a")
    assert "imported outputs" in upkeep("log", f"job={upkeep.job()['id']}", status=2).err


def test_a_models_links_work_without_the_source_and_nothing_outside_is_copied(project, upkeep):
    upkeep.run("out=cluster")
    model, cache = upkeep.model("cluster"), project.root / "cluster/caches" / upkeep.job("cluster")["cache"]
    private = project.write("private/key", "private")
    project.write(cache / "cache/vectors/en", "vectors")
    for name, target in {"loop": cache / "cache/vectors", "out": private.parent}.items():
        (cache / "cache/vectors" / name).symlink_to(target)
    links = {"best": model / "seed", "vectors": cache / "cache/vectors", "key": private, "self": "self"}
    for name, target in links.items():
        (model / name).symlink_to(target)
    os.mkfifo(model / "pipe")
    Path("cluster").rename("moved")
    upkeep("merge", "sources=moved")
    shutil.rmtree("moved")
    copy = upkeep.model()
    assert (copy / "best").read_text() == "1" and (copy / "vectors/loop/en").read_text() == "vectors"
    assert (copy / "key").readlink() == private and (copy / "vectors/out").readlink() == private.parent
    assert b"private" not in upkeep.files().values() and list(private.parent.iterdir()) == [private]


def test_a_merge_that_is_stopped_at_any_write_leaves_whole_jobs_and_can_be_repeated(
    project, upkeep, monkeypatch
):
    upkeep.run("out=a")
    upkeep("merge", "sources=a", "out=whole")
    replace, writes_left = Path.replace, [0]

    def contents(out):
        return {path.relative_to(out.resolve()): content for path, content in upkeep.files(out).items()}

    def stopping(path, target):
        writes_left[0] -= 1
        if writes_left[0] == 0:
            raise KeyboardInterrupt
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", stopping)
    for count in range(2, 100):
        writes_left[0], settings = count, MergeSettings(sources="a", out=f"try{count}")
        try:
            merge_results(settings)
            break
        except KeyboardInterrupt:
            assert ResultsFolder(settings.out).jobs() == []
        assert merge_results(settings).is_complete and contents(settings.out) == contents(Path("whole"))
    assert 10 < count < 99


def test_a_folder_of_release_0_1_0_merges_whole_and_survives_cleaning(project, upkeep):
    with tarfile.open(Path(__file__).parents[1] / "results/format_1/stored.tar.xz") as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)  # Python 3.11.2 has no filters.
        archive.extractall(project.root)
    Path("runs").rename("old")
    upkeep("merge", "sources=old")
    assert len(list(upkeep.runs.glob("jobs/*/suite.json"))) == 21
    upkeep.age()
    upkeep("clean", "superseded=true", "caches=true")
    rows = project.rows()
    assert rows == project.rows("old")
    assert all((upkeep.runs / row[key]).exists() for row in rows for key in ("output", "log") if row[key])
    expected = {path.stem: path.read_text() for path in project.root.glob("expected/*.en")}
    [job] = {row["job"] for row in rows if row["system"] == "table" and row["job"] in expected}
    assert upkeep("translate", f"job={job}", "input=dev.fr", "system=table").out == expected[job]
    assert json.loads(upkeep("status", "format=json").out)["counts"]["failed"] == 1
