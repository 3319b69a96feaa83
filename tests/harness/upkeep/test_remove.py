"""`bench remove`."""

from umtbench.runner.run import run_suite
from umtbench.runner.settings import RunSettings


def test_an_earlier_setting_comes_back_unless_it_is_removed_too(project, upkeep):
    upkeep.run()
    first = upkeep.job()["id"]
    upkeep.run("system.fault=blank")
    second, model, [row] = upkeep.job()["id"], upkeep.model(), project.rows()
    before = upkeep.files()
    assert "say which jobs" in upkeep("remove", "superseded=true", status=2).err
    assert "did you mean 'toy'" in upkeep("remove", "system=toi", status=2).err
    assert "No job matches" in upkeep("remove", f"job={second}", "status=failed").out
    assert "would remove 2 jobs" in upkeep("remove", "system=toy", "superseded=true", "dry_run=true").out
    assert upkeep.files() == before

    notes = project.write(f"runs/jobs/{second}/notes.txt", "mine")
    assert f"shown in their place:\n  {first}" in upkeep("remove", "system=toy").out
    assert upkeep.job()["id"] == first and list(notes.parent.iterdir()) == [notes]
    assert not model.parents[1].exists() and not (upkeep.runs / row["output"]).exists()

    upkeep.run("system.fault=blank")
    assert len(project.calls()) == 3
    upkeep("remove", "cells=fr-en/*", "superseded=true")
    assert project.rows() == [] and not list(upkeep.runs.glob("trainings/*"))


def test_a_shared_training_stays_and_the_report_loses_the_job(project, upkeep, report):
    run_suite(RunSettings(suite="suite.yaml", system="toy", label="kept", seeds=1, baselines=False))
    upkeep.run("label=wide", "system.beam=9")
    assert len(project.calls()) == 1 and "toy (wide)" in report.text()
    assert "Kept for other jobs: 1 training" in upkeep("remove", "label=wide").out
    assert "toy (wide)" not in report.text() and "toy (kept)" in report.text()
    assert upkeep.translate(upkeep.job()["id"]).out == (project.root / "test.en").read_text()
    upkeep("remove", "system=toy")
    assert "toy" not in report.text() and not list(report.files.glob("system-*"))


def test_a_record_cannot_name_a_folder_outside(project, upkeep):
    upkeep.run()
    mine = project.write("mine/work/model/weights", "mine")
    record = upkeep.runs / "jobs" / upkeep.job()["id"] / "job.json"
    upkeep.rewrite(record, lambda job: job.update(training="../../mine"))
    for words in (["remove", "system=toy"], ["clean", "models=true"], ["merge", "sources=runs", "out=all"]):
        assert "has ids that umtbench did not write" in upkeep(*words, status=2).err
    assert mine.exists() and not (project.root / "all").exists()
