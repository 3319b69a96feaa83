"""The dry run and the real run use one plan."""

import pytest

from umtbench.api import RunSettings, list_jobs, run_suite


@pytest.mark.parametrize(("split", "reruns"), [("test", [2, 3]), ("dev", [])])
def test_a_dry_run_lists_the_jobs_that_a_real_run_has(project, split, reruns):
    project.write("words.tsv", ["frba\tenba"])  # A dictionary with no dev part.
    project.suite({"dictionary": "words.tsv", "test": None}, {"condition": "parallel", "test": None})
    settings = RunSettings(suite="suite.yaml", system="toy", split=split)
    listed = [(job.cell, job.seed, job.until) for job in list_jobs(settings)]
    assert not (project.root / "runs").exists()
    assert [seed for _, seed, until in listed if until == "lexicon"] == reruns
    assert listed == list(dict.fromkeys((row.cell, row.seed, row.until) for row in run_suite(settings)))


def test_there_is_no_lexicon_rerun_if_the_corpus_is_too_small_for_a_dictionary(project):
    project.bitext("train", 4)
    project.suite({"dictionary": "extracted"})
    assert "too small to extract a dictionary" in project.run().err
    assert [(row["seed"], row["until"]) for row in project.rows()] == [(1, "end")]
