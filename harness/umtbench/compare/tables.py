"""The tables of a comparison's scores and paired tests, for the page and for the terminal."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product

from umtbench.compare.inputs import Inputs
from umtbench.compare.paired_tests import Findings, PairedTest, SystemScore, cell_groups
from umtbench.html.entries import describe_directions, difference_entry
from umtbench.html.grid import NOT_APPLICABLE, Entry, Grid, GridRow, Kind, Label, Link, number_entry, signed
from umtbench.scoring.metrics import Metric

_MARGIN = "± is half the width of the 95% interval."
_MIN_DECIMALS = 2


def cell_tables(inputs: Inputs, findings: Findings, pages: Mapping[str, str]) -> list[Grid]:
    """The scores of two systems of a results folder in each cell, and the tests of their difference."""
    first, second = names = list(inputs.origins)
    metrics, cells = inputs.metrics, [*(cell.name for cell in inputs.cells), *cell_groups(inputs.cells)]
    scores: list[GridRow] = []
    for cell, name in product(cells, names):
        found = [findings.score(cell, metric, name) for metric in metrics]
        seeds = number_entry(len(found[0].seeds) if found[0] else None, "muted", 0)
        scores.append(([_linked(cell, pages), name], [*map(_score_entry, found, metrics), seeds]))
    for cell, states in inputs.left_out.items():
        for name, state in zip(names, states, strict=True):
            kind: Kind = "muted" if state in ("ok", "not run", "pending") else "failed"
            entry = Entry("not compared" if state == "ok" else state, kind=kind)
            scores.append(([cell, name], [entry, *[Entry("")] * len(metrics)]))
    tests: list[GridRow] = [
        ([_linked(cell, pages)], [_test_entry(findings.test(cell, m, first, second), m) for m in metrics])
        for cell in cells
    ]
    titles, directions = [metric.title for metric in metrics], describe_directions(metrics)
    of_scores = f"Means over seeds. {directions}{_MARGIN} It covers the test's documents and the seeds."
    of_tests = f"The score of {first} minus that of {second}. The tests are two-sided and paired."
    if len(inputs.cells) > 1:
        of_tests += " The p-values of the cells have Holm's correction, and the intervals do not."
    return [
        Grid("Scores", of_scores, ["Cell", "System"], [*titles, "Seeds"], scores),
        Grid("Paired tests", of_tests, ["Cell"], titles, tests),
    ]


def ranking_table(inputs: Inputs, findings: Findings, order: Sequence[str]) -> Grid:
    rows: list[GridRow] = []
    headline, scores = (
        inputs.metrics[0],
        {n: [findings.score("", m, n) for m in inputs.metrics] for n in order},
    )
    ranks = [row[0].rank for row in scores.values() if row[0]]
    for (name, row), rank in zip(scores.items(), ranks, strict=True):
        place = f"{rank} (tied)" if ranks.count(rank) > 1 else str(rank)
        rows.append(([place, name], list(map(_score_entry, row, inputs.metrics))))
    caption = f"A rank is 1 plus the number of systems whose {headline.title} is significantly better. "
    caption += describe_directions(inputs.metrics) + _MARGIN
    return Grid("Ranking", caption, ["Rank", "System"], [metric.title for metric in inputs.metrics], rows)


def lead_table(
    inputs: Inputs, findings: Findings, pairs: Sequence[tuple[str, str]], pages: Mapping[str, str]
) -> Grid:
    rows: list[GridRow] = [
        (
            [first, _linked(second, pages)],
            [_test_entry(findings.test("", m, first, second), m) for m in inputs.metrics],
        )
        for first, second in pairs
    ]
    caption = f"The first system's score minus the second's. The tests are two-sided and paired. {_MARGIN}"
    if len(pairs) > 1:
        caption += " The p-values have Holm's correction for all pairs of systems, and the intervals do not."
    return Grid(
        "Paired tests", caption, ["First", "Second"], [metric.title for metric in inputs.metrics], rows
    )


def pair_matrix(findings: Findings, metric: Metric, order: Sequence[str]) -> Grid:
    def entry(first: str, second: str) -> Entry:
        if first == second:
            return Entry("")
        full = _test_entry(findings.test("", metric, first, second), metric)
        return replace(full, margin=None, p_value=None, details=full.details or [full.aside])

    rows: list[GridRow] = [([first], [entry(first, second) for second in order]) for first in order]
    caption = (
        f"The row's {metric.title} minus the column's. The p-values have Holm's correction within this table."
    )
    return Grid(f"Every pair, {metric.title}", caption, ["System"], order, rows)


def _linked(name: str, pages: Mapping[str, str]) -> Label:
    return Link(name, pages[name]) if name in pages else name


def _score_entry(score: SystemScore | None, metric: Metric) -> Entry:
    if score is None:
        return NOT_APPLICABLE
    return Entry(metric.show(score.score, _MIN_DECIMALS), score.score, score.margin, _decimals(metric))


def _test_entry(test: PairedTest | None, metric: Metric) -> Entry:
    if test is None:
        return NOT_APPLICABLE
    if test.p_value is None:
        size = signed(test.difference, _decimals(metric))
        return Entry(size, test.difference, details=["too few documents to test"], kind="muted")
    return difference_entry(test.difference, test.p_value, _decimals(metric), test.margin)


def _decimals(metric: Metric) -> int:
    return max(_MIN_DECIMALS, metric.decimals)
