"""The part of a page that explains the difference between two systems. explanation.html.jinja shows it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from umtbench.common.tables import one_line
from umtbench.error_analysis.analyser import Examples, Explanation
from umtbench.html.charts import Chart, series_style
from umtbench.html.error_tables import (
    Breakdown,
    breakdowns,
    cause_table,
    figure_entry,
    pair_table,
    phrase_tables,
)
from umtbench.html.grid import Grid
from umtbench.html.site import RenderedTable
from umtbench.stats.breakdown import MIN_DOCUMENTS
from umtbench.stats.significance import is_significant, show_p_value

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class ExplanationView:
    explanation: Explanation
    summary: str
    causes: RenderedTable
    tables: list[RenderedTable]
    examples: Examples
    phrases: list[RenderedTable]


def view_explanation(
    explanation: Explanation,
    examples: Examples,
    render: Callable[[Grid], RenderedTable],
    *,
    has_training: bool,
    p_value: float | None = None,
) -> ExplanationView:
    """`p_value` replaces the pair's own, where the pair is one of several that were tested."""
    tables = [render(pair_table(part, explanation)) for part in breakdowns(explanation.metric, has_training)]
    phrases = list(map(render, phrase_tables(examples, explanation.names)))
    summary = summarise(explanation, p_value)
    return ExplanationView(explanation, summary, render(cause_table(explanation)), tables, examples, phrases)


def summarise(explanation: Explanation, p_value: float | None = None) -> str:
    metric, difference, names = explanation.metric, explanation.difference, explanation.names
    if (leader := explanation.leader) is None:
        return f"{names[0]} and {names[1]} have the same {metric.title}."
    ahead, size = f"{names[leader]} is ahead of {names[1 - leader]}", metric.show(abs(difference.size), 2)
    if difference.documents < MIN_DOCUMENTS:
        return f"{ahead} by {size} {metric.title}, but the test is too small to tell that from chance."
    p_value = difference.p_two_sided if p_value is None else p_value
    lead, p = f"{size} ±{metric.show(difference.margin, 2)} {metric.title}", show_p_value(p_value)
    if is_significant(p_value):
        return f"{names[leader]} scores better than {names[1 - leader]}, by {lead} ({p})."
    among = " among so many tests" if is_significant(difference.p_two_sided) else ""
    return f"{ahead} by {lead}, which may be chance{among} ({p})."


def explanation_charts(explanation: Explanation, has_training: bool) -> list[Chart]:
    by_frequency, by_length, _ = breakdowns(explanation.metric, has_training)
    axes = [
        (by_frequency, "Frequency of the word", "F-measure, %"),
        (by_length, "Words in the reference", explanation.metric.title),
    ]
    return [
        Chart(part.title, "The bars are 95% intervals.", (5.6, 3.2), partial(_draw, explanation, part, x, y))
        for part, x, y in axes
        if all(len(part.of(figures)) > 1 for figures in explanation.figures)
    ]


def _draw(explanation: Explanation, part: Breakdown, x_title: str, y_title: str, figure: "Figure") -> None:
    axes, handles = figure.add_subplot(), list[Any]()
    names = [name for name in part.names if all(name in part.of(figures) for figures in explanation.figures)]
    for number, figures in enumerate(explanation.figures):
        entries = [figure_entry(part.of(figures)[name].scores) for name in names]
        x = [position + 0.12 * number - 0.06 for position in range(len(names))]
        y, bars = [entry.value or 0 for entry in entries], [entry.margin or 0 for entry in entries]
        handles.append(axes.errorbar(x, y, bars, capsize=3, markersize=4, **series_style(number)))
    axes.set_xticks(range(len(names)), names)
    axes.set(xlabel=x_title, ylabel=one_line(y_title))
    axes.grid(axis="y")
    figure.legend(handles, map(one_line, explanation.names), loc="outside lower center", ncols=2)
