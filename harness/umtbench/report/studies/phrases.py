"""The lengths of the source phrases in a table, and of those that the decoder used (section 4.3)."""

import re
from collections.abc import Sequence

import pandas as pd

from umtbench.html.grid import Grid, GridRow, figure
from umtbench.prepare.sampling import TRAINING_TEST
from umtbench.report.studies.plots import Plot
from umtbench.report.studies.series import Study, position
from umtbench.results.model import TestResult

AXIS = "system.phrase_max_length"
SHORT = 5


def _shares(finals: Sequence[TestResult | None], kind: str) -> pd.DataFrame:
    """In percent: a row for each repeat, and a column for each length."""
    counts = pd.DataFrame(
        {
            int(named[1]): value
            for name, value in final.translation.stats.items()
            if (named := re.fullmatch(rf"{kind}_phrases_(\d{{1,3}})", name))
            and isinstance(value, int | float)
        }
        for final in finals
        if final
    ).fillna(0)
    return 100 * counts.div(counts.sum(axis=1), axis=0).sort_index(axis=1)


def lengths(study: Study) -> None:
    """For the longest phrases that a system was allowed."""
    for series in study.series:
        if series.scored.empty:
            continue
        longest = series.scored[AXIS].max()
        results = [result for result in series.results if position(result.job, AXIS) == longest]
        kinds = {
            "In the table": _shares([result.headline for result in results], "table"),
            "Used on the test": _shares([result.headline for result in results], "used"),
            "Used on training text": _shares([result.final(TRAINING_TEST) for result in results], "used"),
        }
        shares = {name: own for name, own in kinds.items() if not own.empty}
        means = pd.DataFrame({name: own.mean() for name, own in shares.items()}).sort_index().fillna(0)
        rows: list[GridRow] = [
            ([str(length)], [figure(x, digits=2) for x in row]) for length, row in means.iterrows()
        ]
        title = f"Phrase lengths of {series.name}"
        caption = (
            f"In percent, with phrases of up to {longest} words. A copied word counts as a phrase of one."
        )
        study.tables.append(Grid(title, caption, ["Source words"], [*shares], rows))
        lines = {name: own.agg(["mean", "std"]).T for name, own in shares.items()}
        study.charts += Plot("Source words", "Share of phrases, %", lines).charts(title, caption)
        if "In the table" in shares:
            study.find("peak", series, f"most have {means['In the table'].idxmax()} words")
        if "Used on the test" in shares:
            share = means["Used on the test"].loc[:SHORT].sum()
            study.find("used", series, f"{share:.1f}% have {SHORT} words or fewer")
