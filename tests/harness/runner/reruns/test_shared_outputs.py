"""Jobs that share an output agree on it after a failure, a rerun and a removal."""

import pytest

LINES = 12


def requests(project):
    return len(project.calls("request"))


def test_seed_params_that_are_off_make_one_seed_stand_for_all(asking):
    asking.manifest(seed_params=["samples"])
    assert "same for any seed" in asking.run().out
    asking.run("seeds=2")
    assert len(asking.calls()) == 1
    assert "same for any seed" not in asking.run("seeds=2", "system.samples=true").out
    assert (len(asking.calls()), requests(asking)) == (3, 3 * LINES)


def test_a_failed_job_is_finished_when_another_job_has_run_its_step(asking):
    asking.write("calls.jsonl.fail", "")
    asking.run("seeds=2", "jobs=1")
    assert [row["status"] for row in asking.rows()] == ["ok", "ok"]
    assert (len(asking.calls("translate")), requests(asking)) == (2, LINES)


@pytest.mark.parametrize("cell", ["disjoint", "parallel"])
def test_a_rerun_replaces_the_output_in_every_job_that_shared_it(asking, monkeypatch, cell):
    asking.manifest(secrets=["TOY_ENDING"])
    asking.suite({}, {"condition": "parallel"})
    asking.run("seeds=2", "cells=fr-en/disjoint/parl")
    [old] = {row["output"] for row in asking.rows()}
    monkeypatch.setenv("TOY_ENDING", " Changed.")
    asking.run("rerun=true", f"cells=fr-en/{cell}/parl")
    rows = asking.rows()
    assert {row["status"] for row in rows} == {"ok"} and requests(asking) == 2 * LINES
    [new] = {row["output"] for row in rows}
    assert new != old and [row["seed"] for row in rows if "disjoint" in row["cell"]] == [1, 2]


def test_a_removed_output_is_asked_for_again_once_no_job_has_it(asking):
    asking.run("label=other", "system.pause=0.01")
    asking.run("label=a")
    asking.run("label=b")
    assert "stays with asking (b)" in asking.bench("remove", "label=a").err
    assert [row["status"] for row in asking.rows()] == ["ok", "ok"]
    assert "stays with" not in asking.bench("remove", "label=b").err
    asking.run("label=a")
    assert (len(asking.calls()), requests(asking)) == (1, 2 * LINES)


def test_the_answers_of_a_removed_job_that_failed_go_too(asking):
    asking.suite({}, {"condition": "parallel"})
    asking.run("system.taught=true", "system.stop_after=9", status=1)
    assert asking.bench("remove", "cells=fr-en/parallel/parl").status == 0
    asking.run("system.taught=true")
    assert requests(asking) == 2 * LINES + 9
