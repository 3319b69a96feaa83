"""The tables of a comparison's scores and paired tests, for the page and for the terminal."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from umtbench.compare.inputs import Inputs
from umtbench.compare.paired_tests import Findings, PairedTest, SystemScore, cell_groups
from umtbench.html.entries import describe_directions, difference_entry, estimate_entry
from umtbench.html.grid import NOT_APPLICABLE, Entry, Grid, GridRow, Label, Link
from umtbench.scoring.metrics import Metric
from umtbench.stats.significance import Estimate

_MARGIN = "± is half the width of the 95% interval."
_MIN_DECIMALS = 2


def cell_tables(inputs: Inputs, findings: Findings, pages: Mapping[str, str]) -> list[Grid]:
    """Two systems of a results folder: a table for each metric, with a row for each cell."""
    first, second = names = list(inputs.origins)
    grids = []
    for metric in inputs.metrics:
        rows: list[GridRow] = []
        for cell in [*(cell.name for cell in inputs.cells), *cell_groups(inputs.cells)]:
            scores = [findings.score(cell, metric, name) for name in names]
            seeds = " and ".join(dict.fromkeys(str(len(score.seeds)) for score in scores if score))
            entries = [
                *(_score_entry(score, metric) for score in scores),
                _test_entry(findings.test(cell, metric, first, second), metric),
            ]
            rows.append(([_linked(cell, pages)], [*entries, Entry(seeds, kind="muted")]))
        for cell, states in inputs.left_out.items():
            entries = [
                Entry(
                    "not compared" if s == "ok" else s,
                    kind="muted" if s in ("ok", "not run", "pending") else "failed",
                )
                for s in states
            ]
            rows.append(([cell], [*entries, NOT_APPLICABLE, NOT_APPLICABLE]))
        caption = (
            f"The difference is {first} minus {second}. {describe_directions([metric])}{_MARGIN} "
            "It covers the test's documents and the seeds. The tests are two-sided and paired."
        )
        if len(inputs.cells) > 1:
            caption += " The p-values of the cells have Holm's correction, and the intervals do not."
        grids.append(Grid(metric.title, caption, ["Cell"], [*names, "Difference", "Seeds"], rows))
    return grids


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
        return replace(full, margin=None, p_value=None, details=[full.aside])

    rows: list[GridRow] = [([first], [entry(first, second) for second in order]) for first in order]
    caption = (
        f"The row's {metric.title} minus the column's. The p-values have Holm's correction within this table."
    )
    return Grid(f"Every pair, {metric.title}", caption, ["System"], order, rows)


def _linked(name: str, pages: Mapping[str, str]) -> Label:
    return Link(name, pages[name]) if name in pages else name


def _score_entry(score: SystemScore | None, metric: Metric) -> Entry:
    return estimate_entry(
        Estimate(score.score, score.margin) if score else None, max(_MIN_DECIMALS, metric.decimals)
    )


def _test_entry(test: PairedTest | None, metric: Metric) -> Entry:
    if test is None:
        return NOT_APPLICABLE
    return difference_entry(test.difference, test.p_value, max(_MIN_DECIMALS, metric.decimals), test.margin)
