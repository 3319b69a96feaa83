"""The table of a sweep's points, and the charts along its first axis."""

from collections.abc import Callable, Mapping

import pandas as pd

from umtbench.common.units import show_duration, show_memory
from umtbench.html.entries import collapse_rate_entry, describe_directions
from umtbench.html.grid import BELOW, NOT_APPLICABLE, PARTIAL, Entry, Grid, GridRow, number_entry, signed
from umtbench.report.studies.plots import ERROR_BARS, DrawFit, Plot
from umtbench.report.studies.series import TRAINING_COLUMNS, Series, Study, axis_title
from umtbench.scoring.metrics import Metric
from umtbench.suite.sweep import SIZES

NEAR_BEST = 0.2

_OPTIONAL_COLUMNS: dict[str, tuple[str, Callable[[float], str]]] = {
    "bleu": ("BLEU", "{:.1f}".format),
    "chrf": ("chrF", "{:.1f}".format),
    "unknown": ("Unknown words, %", "{:.2f}".format),
    "seconds": ("Training time", lambda seconds: show_duration(round(seconds, 1))),
    "memory": ("Peak memory", lambda size: show_memory(round(size))),
    "tuning_seconds": ("Tuning time", lambda seconds: show_duration(round(seconds, 1))),
    "iterations": ("Tuning iterations", "{:.1f}".format),
}


def _show_value(value: object) -> str:
    return value if isinstance(value, str) else f"{value:,.10g}"


def add_table(study: Study) -> None:
    all_runs = pd.concat([series.runs for series in study.series])
    metric, others = study.metric, list(_OPTIONAL_COLUMNS.items())
    others.insert(2, ("training_score", (f"{metric.title} on training text", metric.show)))
    optional = {
        name: column for name, column in others if name != metric.name and all_runs[name].notna().any()
    }
    if all(len({result.job.training for result in series.results}) == 1 for series in study.series):
        # All the jobs of a series share one training, so its measurements would be the same in every row.
        optional = {name: column for name, column in optional.items() if name not in TRAINING_COLUMNS}
    rows: list[GridRow] = []
    for series in study.series:
        for point, runs in series.runs.groupby(study.axes, sort=False) if study.axes else [((), series.runs)]:
            entries, means = _score_entries(runs, metric), runs[list(optional)].mean()
            for mean, (_, show) in zip(means, optional.values(), strict=True):
                entries.append(NOT_APPLICABLE if pd.isna(mean) else Entry(show(mean), mean))
            rows.append(([series.name, *map(_show_value, point)], entries))
    caption = (
        f"Means over the repeats, and the standard deviation of {metric.title}. "
        f"{describe_directions([metric])}"
        "In brackets is the exact 95% interval of the share at the floor. Unknown words are words of the "
        "test's source that are not in the training source, ignoring case and numbers."
    )
    columns = [metric.title, "Deviation", "Below the floor", *(title for title, _ in optional.values())]
    study.tables.append(Grid("Every point", caption, ["System", *map(axis_title, study.axes)], columns, rows))


def _score_entries(runs: pd.DataFrame, metric: Metric) -> list[Entry]:
    scores, statuses = runs["score"].dropna(), [status.replace("ok", "n/a") for status in runs["status"]]
    failed, below = sum(status not in ("n/a", "pending") for status in statuses), int(runs["below"].sum())
    if scores.empty:
        mean = Entry(", ".join(dict.fromkeys(statuses)), kind="failed" if failed else "muted")
    else:
        repeats = [s if pd.isna(x) else metric.show(x) for s, x in zip(statuses, runs["score"], strict=True)]
        marks = (BELOW if below else "") + (PARTIAL if len(scores) < len(runs) else "")
        details = [", ".join(repeats)] if len(repeats) > 1 else []
        mean = Entry(metric.show(scores.mean(), 2), scores.mean(), marks=marks, details=details)
    return [
        mean,
        number_entry(scores.std() if len(scores) > 1 else None, digits=max(2, metric.decimals)),
        collapse_rate_entry(below, int(runs["bleu"].count()), failed),
    ]


def add_charts(study: Study, levels: Mapping[str, float], draw_fit: DrawFit | None = None) -> None:
    """`levels` are the scores of models that were trained on the test. They become horizontal lines."""
    [axis] = study.axes
    lines = {series.name: series.curve("score") for series in study.series}
    for series in study.series:
        lines[f"{series.name}, on its training text"] = series.curve("training_score")
    caption = f"{ERROR_BARS} The thick pale line is the fitted logarithm." if draw_fit else ERROR_BARS
    plot = Plot(axis_title(axis), study.metric.title, lines, axis in SIZES, levels, draw_fit)
    study.charts += plot.charts(study.metric.title, caption)
    extra = {
        "lines": {"unknown": "Unknown words, %", "seconds": "Training time, seconds"},
        "dev_lines": {"tuning_seconds": "Tuning time, seconds", "iterations": "Tuning iterations"},
    }
    for name, title in extra.get(axis, {}).items():
        lines = {series.name: series.curve(name) for series in study.series}
        plot = Plot(axis_title(axis), title, lines, is_log=axis == "lines")
        study.charts += plot.charts(title.partition(",")[0])
    for series in study.series:
        _add_findings(study, series)


def _add_findings(study: Study, series: Series) -> None:
    for name in ("bleu", "training_bleu", "unknown", "tuning_seconds"):
        if len(means := series.curve(name.replace("bleu", "score"))["mean"]) > 1:
            (first, *_, last), (low, *_, high) = means, means.index
            ends = f"{first:.1f} at {_show_value(low)}, {last:.1f} at {_show_value(high)}"
            study.add_finding(name, series, f"{ends} ({signed(last - first)})")
    if len(means := series.curve("bleu")["mean"]) > 1:
        near_best = means[means >= means.max() - NEAR_BEST].index[0]
        best = f"{means.max():.2f} at {_show_value(means.idxmax())}"
        text = f"{_show_value(near_best)} is the first within {NEAR_BEST} BLEU of the best, {best}"
        study.add_finding("plateau", series, text)
