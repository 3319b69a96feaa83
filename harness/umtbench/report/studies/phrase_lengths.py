"""The lengths of source phrases in the phrase table, and of those that the decoder used (section 4.3)."""

import re
from collections.abc import Sequence

import pandas as pd

from umtbench.html.grid import Grid, GridRow, number_entry
from umtbench.prepare.sampling import TRAINING_TEST
from umtbench.report.studies.plots import ERROR_BARS, Plot
from umtbench.report.studies.series import Study, axis_value
from umtbench.results.model import TestResult

AXIS = "system.phrase_max_length"
_SHORT_PHRASE_WORDS = 5


def _shares(finals: Sequence[TestResult | None], kind: str) -> pd.DataFrame:
    """Return the percentages of phrases, with a row for each repeat and a column for each length."""
    counts = pd.DataFrame(
        {
            int(match[1]): value
            for name, value in final.translation.stats.items()
            if (match := re.fullmatch(rf"{kind}_phrases_(\d{{1,3}})", name))
            and isinstance(value, int | float)
        }
        for final in finals
        if final
    ).fillna(0)
    return 100 * counts.div(counts.sum(axis=1), axis=0).sort_index(axis=1)


def add_lengths(study: Study) -> None:
    """Add a table and a chart for each series, at its highest value of `phrase_max_length`."""
    for series in study.series:
        if series.scored.empty:
            continue
        longest = series.scored[AXIS].max()
        results = [result for result in series.results if axis_value(result.job, AXIS) == longest]
        kinds = {
            "In the table": _shares([result.headline for result in results], "table"),
            "Used on the test": _shares([result.headline for result in results], "used"),
            "Used on training text": _shares([result.final(TRAINING_TEST) for result in results], "used"),
        }
        shares = {name: table for name, table in kinds.items() if not table.empty}
        means = pd.DataFrame({name: table.mean() for name, table in shares.items()}).sort_index().fillna(0)
        rows: list[GridRow] = [
            ([str(length)], [number_entry(x, digits=2) for x in row]) for length, row in means.iterrows()
        ]
        title = f"Phrase lengths of {series.name}"
        caption = (
            f"The percentage of phrases of each length, when the limit is {longest} words. "
            "A word that the decoder copies counts as a phrase of one word."
        )
        study.tables.append(Grid(title, caption, ["Source words"], [*shares], rows))
        lines = {name: table.agg(["mean", "std"]).T for name, table in shares.items()}
        study.charts += Plot("Source words", "Share of phrases, %", lines).charts(
            title, f"{caption} {ERROR_BARS}"
        )
        if "In the table" in shares:
            peak = means["In the table"].idxmax()
            study.add_finding("peak", series, f"the most common length is {peak} words")
        if "Used on the test" in shares:
            share = means["Used on the test"].loc[:_SHORT_PHRASE_WORDS].sum()
            study.add_finding("used", series, f"{share:.1f}% have {_SHORT_PHRASE_WORDS} words or fewer")
