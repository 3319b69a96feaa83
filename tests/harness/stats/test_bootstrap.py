"""One bootstrap serves the report, the gate and the leaderboard."""

import csv
import json

import numpy as np
import pytest

from umtbench.stats import bootstrap
from umtbench.stats.bootstrap import ResampledScores, mean_over_cells, resample_sums

STATISTICS = np.random.default_rng(0).normal(size=(1, 50, 1))


def test_the_report_the_gate_and_the_board_give_one_interval(project, report):
    """A blank output scores 0 on every sample, so the gain over it has the other output's own interval."""
    project.run("label=poor", "system.fault=deciphers-4")
    project.run("label=blank", "system.fault=blank")
    [in_report] = (row for row in report.csv("scores") if row["System"] == "toy (poor)")

    sides = ["baseline=runs", "candidate=runs", "baseline_label=blank", "candidate_label=poor"]
    [in_gate] = json.loads(project.bench("gate", *sides, "format=json").out)["cells"]
    assert in_gate["high"] - in_gate["change"] == pytest.approx(float(in_report["BLEU margin"]))

    project.bench("submit", "label=poor")
    project.bench("leaderboard", "suite=suite.yaml", "out=checked")
    [table] = project.root.glob("site/*/*-cells.csv")
    [on_board] = csv.DictReader(table.read_text().splitlines())
    for column in ("BLEU margin", "chrF margin", "TER margin"):
        assert on_board[column] == in_report[column] != "0.0"


def test_drawing_in_batches_gives_the_same_samples(monkeypatch):
    at_once = resample_sums(STATISTICS, samples=10)
    monkeypatch.setattr(bootstrap, "_DRAWS_AT_ONCE", 150)
    assert resample_sums(STATISTICS, samples=10) == pytest.approx(at_once)


@pytest.mark.parametrize(("other_test", "share"), [("a", 1), ("b", 0.5)])
def test_only_different_tests_vary_independently_in_a_mean(other_test, share):
    cells = [ResampledScores.of({1: 0}, STATISTICS, lambda sums: sums[..., 0], t) for t in ("a", other_test)]
    assert mean_over_cells(cells).shifts.var() / cells[0].shifts.var() == pytest.approx(share, abs=0.05)
