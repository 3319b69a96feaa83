"""A metric that is only registered reaches the rows, `bench score` and the report."""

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

    def measure(self, output, references, scoring):
        pairs = zip(output, references[0], strict=True)
        rows = np.array([[len(set(line.split()) - set(ref.split())), 1] for line, ref in pairs], dtype=float)
        if not any(output):
            return Measurement(rows * np.nan, "v1", "the output is blank")
        return Measurement(rows, "v1")

    def score(self, sums):
        return sums[..., 0] / sums[..., 1]


@pytest.fixture
def register():
    """Put the metric first, where it moves the stored columns of all the others."""
    metric = WrongWords()
    yield lambda: METRICS.insert(0, metric)
    METRICS.remove(metric)


def wrong_words(project, row):
    output = (project.root / "runs" / row["output"]).read_text().splitlines()
    return sum(word.startswith("fr") for line in output for word in line.split()) / len(output)


def test_it_is_scored_stored_and_compared_and_earlier_results_still_open(project, report, register):
    project.run("label=earlier", "system.fault=deciphers-4")
    [earlier] = report.csv("scores")
    register()
    project.run("label=poor", "system.fault=deciphers-4", "system.stages=true")
    project.run("label=good")

    [poor] = project.rows(label="poor", final=True)
    expected = wrong_words(project, poor)
    assert (poor["metrics"], poor["metric_signatures"]) == ({"wrong": expected}, {"wrong": "v1"})
    assert project.rows(label="poor", final=False)[0]["metrics"].keys() == {"wrong"}
    assert project.rows(label="earlier")[0]["metrics"] == {}

    scores = {row["System"]: row for row in report.tables("Scores", CELL_PAGE)[0]}
    value, margin = scores["toy (poor)"]["Wrong words"].split(" ±")
    assert value == f"{expected:.1f}" and 0 < float(margin) < expected
    assert scores["toy (earlier)"]["Wrong words"] == "n/a"
    for title in ("BLEU", "chrF", "TER"):
        assert scores["toy (earlier)"][title] == scores["toy (poor)"][title]
    assert earlier.items() <= report.csv("scores")[0].items()

    [[good, _]] = report.tables("Paired tests, Wrong words")
    assert good["toy (poor)"] == f"−{expected:.1f} ∗ (p < 0.001)"
    assert "A lower Wrong words is better" in report.text() and "wrong v1" in report.text()

    words = ["score", f"hyp=runs/{poor['output']}", "ref=test.en"]
    assert json.loads(project.bench(*words, "format=json").out)[0]["metrics"] == {"wrong": expected}
    table = project.bench(*words).out
    assert f"{expected:.2f}" in table and "Wrong words: v1" in table

    assert project.bench("submit", "label=poor", "keeper=true").status == 0
    assert project.bench("leaderboard", "suite=suite.yaml", "out=checked").status == 0


def test_a_slow_metric_is_measured_only_at_the_last_stage(project, register, monkeypatch):
    monkeypatch.setattr(WrongWords, "is_slow", True)
    register()
    project.run("system.stages=true")
    assert [row["metrics"] for row in project.rows() if row["test"]] == [{}, {"wrong": 0}]


def test_edited_code_is_not_applied_to_the_statistics_of_earlier_code(project, report, register, monkeypatch):
    register()
    project.run("system.fault=deciphers-4")
    before = report.row("Scores")
    monkeypatch.setattr(statistics, "_scoring_code", lambda: "edited")
    monkeypatch.setattr(WrongWords, "score", lambda self, sums: 1e6 * sums[..., 0] / sums[..., 1])
    monkeypatch.setattr(WrongWords, "decimals", 3)
    assert project.bench("report").status == 0
    assert report.row("Scores") == before | {"Wrong words": "n/a"}

    project.run("system.fault=deciphers-4")
    [row] = project.rows(final=True)
    assert report.row("Scores")["Wrong words"].startswith(f"{1e6 * wrong_words(project, row):.3f} ±")
    assert len(project.calls()) == 1


def test_a_score_that_is_not_finite_is_left_out(project, report, register, monkeypatch):
    monkeypatch.setattr(WrongWords, "score", lambda self, sums: sums[..., 0] + np.inf)
    register()
    with np.errstate(invalid="ignore"):
        project.run()
    assert project.rows(final=True)[0]["metrics"] == {"wrong": None}
    assert report.row("Scores")["Wrong words"] == "n/a"


def test_a_metric_that_is_left_out_says_why(project, report, register):
    register()
    project.run("system.fault=blank")
    [row] = project.rows(final=True)
    assert row["metrics"] == {"wrong": None} and report.row("Scores")["Wrong words"] == "n/a"
    assert any("Wrong words is left out: the output is blank" in warning for warning in row["warnings"])
