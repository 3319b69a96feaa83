"""A metric that is only registered can be named in `metrics=`, and reaches rows, scores and the report."""

import json

import numpy as np
import pytest

from umtbench.results import statistics
from umtbench.scoring.metrics import Measurement, Metric
from umtbench.scoring.metrics.registry import METRICS

CELL_PAGE = "cell-fr-en-disjoint-parl"


class WrongWords(Metric):
    """The mean number of a sentence's words that its reference lacks."""

    name, title = "wrong", "Wrong words"
    higher_is_better = False

    def measure(self, output, references, scoring, source=None):
        pairs = zip(output, references[0], strict=True)
        rows = np.array([[len(set(line.split()) - set(ref.split())), 1] for line, ref in pairs], dtype=float)
        if not any(output):
            return Measurement(rows * np.nan, "v1", "the output is blank")
        return Measurement(rows, "v1")

    def score(self, sums):
        return sums[..., 0] / sums[..., 1]


@pytest.fixture(autouse=True)
def registered():
    METRICS.append(metric := WrongWords())
    yield
    METRICS.remove(metric)


def wrong_words(project, row):
    output = (project.root / "runs" / row["output"]).read_text().splitlines()
    return sum(word.startswith("fr") for line in output for word in line.split()) / len(output)


def test_it_is_scored_stored_and_compared_and_other_results_still_open(project, report):
    project.run("label=earlier", "system.fault=deciphers-4")
    project.run("label=poor", "system.fault=deciphers-4", "system.stages=true", "metrics=wrong")
    project.run("label=good", "metrics=wrong")

    [poor] = project.rows(label="poor", final=True)
    expected = wrong_words(project, poor)
    assert (poor["metrics"], poor["metric_signatures"]) == ({"wrong": expected}, {"wrong": "v1"})
    assert project.rows(label="poor", stage="rough")[0]["metrics"].keys() == {"wrong"}
    assert project.rows(label="earlier")[0]["metrics"] == {}

    scores = {row["System"]: row for row in report.tables("Scores", CELL_PAGE)[0]}
    value, margin = scores["toy (poor)"]["Wrong words"].split(" ±")
    assert value == f"{expected:.1f}" and 0 < float(margin) < expected
    assert scores["toy (earlier)"]["Wrong words"] == "n/a"
    for title in ("BLEU", "chrF", "TER"):
        assert scores["toy (earlier)"][title] == scores["toy (poor)"][title]

    [[good, _]] = report.tables("Paired tests, Wrong words")
    assert good["toy (poor)"] == f"−{expected:.1f} ∗ (p < 0.001)"
    assert "A lower Wrong words is better" in report.text() and "Wrong words v1" in report.text()

    words = ["score", f"hyp=runs/{poor['output']}", "ref=test.en", "metrics=wrong"]
    assert json.loads(project.bench(*words, "format=json").out)[0]["metrics"] == {"wrong": expected}
    table = project.bench(*words).out
    assert f"{expected:.2f}" in table and "Wrong words: v1" in table

    assert project.bench("submit", "label=poor", "keeper=true").status == 0
    assert project.bench("leaderboard", "suite=suite.yaml", "out=checked").status == 0


def test_a_slow_metric_is_measured_only_at_the_last_stage(project, monkeypatch):
    monkeypatch.setattr(WrongWords, "is_slow", True)
    project.run("system.stages=true", "metrics=wrong")
    assert [row["metrics"] for row in project.rows() if row["test"]] == [{}, {"wrong": 0}]


def test_edited_code_is_not_applied_to_the_statistics_of_earlier_code(project, report, monkeypatch):
    project.run("system.fault=deciphers-4", "metrics=wrong")
    before, measure = report.row("Scores"), WrongWords.measure

    def swapped(*arguments):
        return Measurement(measure(*arguments).statistics[:, ::-1], "v1")

    monkeypatch.setattr(statistics, "scoring_version", lambda: "edited")
    monkeypatch.setattr(WrongWords, "measure", swapped)
    monkeypatch.setattr(WrongWords, "score", lambda self, sums: sums[..., 1] / sums[..., 0])
    assert project.bench("report").status == 0
    assert report.row("Scores") == before


def test_a_score_that_is_not_finite_is_left_out(project, report, monkeypatch):
    monkeypatch.setattr(WrongWords, "score", lambda self, sums: sums[..., 0] + np.inf)
    project.run("metrics=wrong")
    assert project.rows(final=True)[0]["metrics"] == {"wrong": None}
    assert report.row("Scores")["Wrong words"] == "n/a"


def test_a_metric_that_is_left_out_says_why(project, report):
    project.run("system.fault=blank", "metrics=wrong")
    [row] = project.rows(final=True)
    assert row["metrics"] == {"wrong": None} and report.row("Scores")["Wrong words"] == "n/a"
    assert any("Wrong words is left out: the output is blank" in warning for warning in row["warnings"])
