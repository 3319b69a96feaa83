"""The scores and two-sided paired tests of a comparison."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from pydantic import BaseModel

from umtbench.compare.inputs import ComparedCell, Inputs
from umtbench.scoring.metrics import Metric
from umtbench.stats.bootstrap import ResampledScores, mean_over_shared_seeds
from umtbench.stats.breakdown import MIN_DOCUMENTS
from umtbench.stats.significance import ScoreDifference, estimate_mean, holm, is_significant


class SystemScore(BaseModel, frozen=True):
    cell: str
    metric: str
    system: str
    score: float
    margin: float | None
    """Half the width of the 95% interval. None, like a p-value, if the test has too few documents."""
    seeds: dict[int, float]
    rank: int
    """1, plus the number of systems that are significantly better."""


class PairedTest(BaseModel, frozen=True):
    cell: str
    metric: str
    first: str
    second: str
    difference: float
    """The first system's score minus the second's."""
    margin: float | None = None
    p_value: float | None = None
    """Two-sided, with Holm's correction for this metric's pairs and cells. A mean of cells has none."""
    uncorrected_p_value: float | None = None


@dataclass(frozen=True)
class Findings:
    scores: list[SystemScore]
    tests: list[PairedTest]

    def score(self, cell: str, metric: Metric, system: str) -> SystemScore | None:
        return next(
            (s for s in self.scores if (s.cell, s.metric, s.system) == (cell, metric.name, system)), None
        )

    def test(self, cell: str, metric: Metric, first: str, second: str) -> PairedTest | None:
        for test in self.tests:
            if (test.cell, test.metric, {test.first, test.second}) == (cell, metric.name, {first, second}):
                turned = {"first": first, "second": second, "difference": -test.difference}
                return test if test.first == first else test.model_copy(update=turned)
        return None


def cell_groups(cells: Sequence[ComparedCell]) -> dict[str, list[ComparedCell]]:
    """The cells that may be averaged, by the name of their mean, the largest group first."""
    groups: dict[str, list[ComparedCell]] = {}
    for cell in cells:
        groups.setdefault(cell.signature, []).append(cell)
    named = {
        f"mean of {len(group)} cells" + (f" with {signature}" if len(groups) > 1 else ""): group
        for signature, group in groups.items()
        if len(group) > 1
    }
    return dict(sorted(named.items(), key=lambda item: -len(item[1])))


def run_paired_tests(inputs: Inputs) -> Findings:
    findings, names = Findings([], []), list(inputs.origins)
    for metric in inputs.metrics:
        by_cell = {
            cell.name: {
                one.name: scores for one in cell.systems if (scores := cell.analyser.scores(one, metric))
            }
            for cell in inputs.cells
        }
        _add_family(findings, metric, by_cell)
        for title, group in cell_groups(inputs.cells).items():
            if all(len(by_cell[cell.name]) == len(names) for cell in group):
                means = {
                    name: mean_over_shared_seeds([by_cell[cell.name][name] for cell in group])
                    for name in names
                }
                _add_family(findings, metric, {title: {name: mean for name, mean in means.items() if mean}})
    return findings


def _add_family(findings: Findings, metric: Metric, by_cell: dict[str, dict[str, ResampledScores]]) -> None:
    """Add the tests of every pair in every cell, corrected together, and then the scores."""
    differences = {
        (cell, a, b): ScoreDifference.between(systems[a], systems[b])
        for cell, systems in by_cell.items()
        for a, b in combinations(systems, 2)
    }
    p_values = {pair: one.p_two_sided for pair, one in differences.items() if one.documents >= MIN_DOCUMENTS}
    corrected, beaten = dict(zip(p_values, holm(list(p_values.values())), strict=True)), []
    for pair, difference in differences.items():
        (cell, a, b), figures = pair, {"difference": difference.size}
        if pair in p_values:
            figures |= {
                "margin": difference.margin,
                "p_value": corrected[pair],
                "uncorrected_p_value": p_values[pair],
            }
            if is_significant(corrected[pair]):
                beaten.append((cell, b if metric.sign * difference.size > 0 else a))
        findings.tests.append(PairedTest(cell=cell, metric=metric.name, first=a, second=b, **figures))
    for cell, systems in by_cell.items():
        for name, scores in systems.items():
            score = SystemScore(
                cell=cell,
                metric=metric.name,
                system=name,
                score=scores.mean,
                margin=estimate_mean(scores).margin if scores.documents >= MIN_DOCUMENTS else None,
                seeds=dict(
                    zip(
                        [1] if scores.is_fixed else scores.seeds.tolist(), scores.scores.tolist(), strict=True
                    )
                ),
                rank=1 + beaten.count((cell, name)),
            )
            findings.scores.append(score)
