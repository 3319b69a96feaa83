"""No finished result is lost, or hidden without a warning."""

import json
import shutil

import pytest


def shown(project, out="runs"):
    return [(row["system"], row["label"], row["params"]["weight"], row["seed"]) for row in project.rows(out)]


def gate(project, baseline, candidate):
    done = project.bench("gate", f"baseline={baseline}", f"candidate={candidate}", "format=json")
    assert done.status == 0, done.err
    return sorted(cell["system"] for cell in json.loads(done.out)["cells"])


@pytest.fixture
def base(project):
    project.manifest("base", name="base")
    project.suite(baselines=["base"])


def test_a_folder_copied_over_another_shows_both(project):
    project.manifest("theirs", name="theirs")
    project.run("seeds=2")
    project.run("system=theirs", "out=other")
    shutil.copytree(project.root / "other", project.root / "runs", dirs_exist_ok=True)
    assert shown(project) == [("theirs", None, 1, 1), ("toy", None, 1, 1), ("toy", None, 1, 2)]
    assert "2 finished already, 0 to run" in project.run("seeds=2").err


def test_a_run_supersedes_jobs_from_a_clock_that_is_ahead(project):
    project.run("system.weight=2")
    [path] = project.root.glob("runs/jobs/*/job.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"planned": "2999-01-01T00:00:00Z"}))
    project.run()
    assert shown(project) == [("toy", None, 1, 1)]


@pytest.mark.parametrize("index", [None, "{", '{"format": 1, "slots": {}}'])
def test_the_jobs_and_their_text_are_all_that_is_needed(project, report, index):
    project.suite({}, {"condition": "parallel"})
    project.run("seeds=2", "cells=*/disjoint/*")
    first, second = project.rows()
    shutil.move(project.root / "runs", project.root / "whole")
    for name in ("jobs", "text"):
        shutil.copytree(project.root / "whole" / name, project.root / "runs" / name)
    if index:
        project.write("runs/umtbench-index.json", index)
    assert gate(project, "runs", "whole") == ["toy"]
    shutil.rmtree(project.root / "runs/jobs" / first["job"])
    assert project.rows() == [second]
    assert project.bench("report").status == 0 and "only 1 of 2 unsupervised cells run" in report.text()


def test_a_baseline_is_shown_beside_a_setting_that_was_asked_for(project, base):
    project.run("system=base", "system.weight=7", "seeds=2")
    project.run()
    asked = [("base", None, 7, 1), ("base", None, 7, 2)]
    assert shown(project) == [*asked, ("base", "baseline", 1, 1), ("toy", None, 1, 1)]
    project.run("system=base")
    assert shown(project) == [("base", None, 1, 1), ("toy", None, 1, 1)]
    project.run("system=base", "system.weight=7")
    project.run()
    assert shown(project)[:2] == asked


def test_the_same_jobs_pass_the_gate_however_they_were_asked_for(project, base):
    project.run("system=toy,base", "out=together")
    project.run("system=base", "out=in-turn")
    project.run("out=in-turn")
    project.run("out=automatic")
    for other in ("in-turn", "automatic"):
        assert gate(project, "together", other) == gate(project, other, "together") == ["base", "toy"]


def test_a_system_is_gated_against_one_that_is_also_its_baseline(project, base):
    project.run("system=base", "out=before")
    project.run("out=after")
    assert gate(project, "before", "after") == ["toy"]


def test_a_suite_of_the_same_name_hides_nothing_silently(project):
    project.suite({}, {"condition": "parallel"})
    project.run()
    shutil.move(project.root / "suite.yaml", project.root / "first.yaml")
    project.bitext("other", 9)
    project.suite(tests={"news": {"files": project.files("other")}})
    shutil.move(project.root / "suite.yaml", project.root / "second.yaml")
    for messages in (project.run("suite=second.yaml").err, project.bench("results").err):
        assert f"supersedes the results on the suite mine from {project.root}/suite.yaml" in messages
        assert "second.yaml lacks this cell" in messages


def test_two_systems_of_one_name_at_once_each_print_their_table(project, report):
    project.manifest("namesake")
    project.write("namesake/other.txt", "")
    runs = [project.start(f"system={name}", "system.fault=wait") for name in ("toy", "namesake")]
    project.wait_for(lambda: len(project.calls()) == 2)
    project.end_waiting()
    for run in runs:
        assert run.wait() == 0
        assert "100.00  100.00" in run.log.read_text() and "label= would keep both" in run.log.read_text()
    assert "label= would keep both" in report.text()
