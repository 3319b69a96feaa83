"""What every sweep shows: each point's figures, and BLEU along its axis."""

from collections.abc import Callable, Mapping

import pandas as pd

from umtbench.common.units import show_duration, show_memory
from umtbench.html.entries import rate
from umtbench.html.grid import BELOW, NOT_APPLICABLE, PARTIAL, Entry, Grid, GridRow, figure, signed
from umtbench.report.studies.plots import BARS, Plot
from umtbench.report.studies.series import TRAINING_FIGURES, Series, Study, title_of
from umtbench.suite.sweep import SIZES

NEAR_BEST = 0.2

_OTHERS: dict[str, tuple[str, Callable[[float], str]]] = {
    "chrf": ("chrF", "{:.1f}".format),
    "training_bleu": ("BLEU on training text", "{:.1f}".format),
    "unknown": ("Unknown words, %", "{:.2f}".format),
    "seconds": ("Training time", lambda seconds: show_duration(round(seconds, 1))),
    "memory": ("Peak memory", lambda size: show_memory(round(size))),
    "tuning_seconds": ("Tuning time", lambda seconds: show_duration(round(seconds, 1))),
    "iterations": ("Tuning iterations", "{:.1f}".format),
}


def shown(value: object) -> str:
    return value if isinstance(value, str) else f"{value:,.10g}"


def table(study: Study) -> None:
    everything = pd.concat([series.runs for series in study.series])
    # Where every job shares one training, its figures would only repeat.
    retrains = any(len({result.job.training for result in s.results}) > 1 for s in study.series)
    others = [n for n in _OTHERS if everything[n].notna().any() and (retrains or n not in TRAINING_FIGURES)]
    rows: list[GridRow] = []
    for series in study.series:
        for place, runs in series.runs.groupby(study.axes, sort=False) if study.axes else [((), series.runs)]:
            means = runs[others].mean()
            entries = [
                NOT_APPLICABLE if pd.isna(means[n]) else Entry(_OTHERS[n][1](means[n]), means[n])
                for n in others
            ]
            rows.append(([series.name, *map(shown, place)], [*_bleu(runs), *entries]))
    caption = (
        "Means over the repeats. Unknown words are those of the test's source that the training source "
        "lacks, lowercased and without numbers. In brackets, the exact 95% interval."
    )
    columns = ["BLEU", "Deviation", "Below the floor", *(_OTHERS[name][0] for name in others)]
    study.tables.append(Grid("Every point", caption, ["System", *map(title_of, study.axes)], columns, rows))


def _bleu(runs: pd.DataFrame) -> list[Entry]:
    done, statuses = runs["bleu"].dropna(), list(runs["status"])
    failed, below = sum(status not in ("ok", "pending") for status in statuses), int(runs["below"].sum())
    if done.empty:
        first = Entry(", ".join(dict.fromkeys(statuses)), kind="failed" if failed else "muted")
    else:
        each = [
            status if pd.isna(bleu) else f"{bleu:.1f}"
            for status, bleu in zip(statuses, runs["bleu"], strict=True)
        ]
        marks = BELOW * bool(below) + PARTIAL * (len(done) < len(runs))
        details = [", ".join(each)] if len(each) > 1 else []
        first = Entry(f"{done.mean():.2f}", done.mean(), marks=marks, details=details)
    return [first, figure(done.std() if len(done) > 1 else None, digits=2), rate(below, len(done), failed)]


def curves(study: Study, bounds: Mapping[str, float], add: Callable[..., None] | None = None) -> None:
    """`bounds` are the scores of models that were trained with this test."""
    [axis] = study.axes
    log = axis in SIZES
    lines = {series.name: series.along("bleu") for series in study.series}
    lines |= {
        f"{series.name}, on its training text": series.along("training_bleu") for series in study.series
    }
    fitted = " The pale band is the fitted logarithm." * bool(add)
    study.charts += Plot(title_of(axis), "BLEU", lines, log, bounds, add).charts("BLEU", BARS + fitted)
    extra = {
        "lines": {"unknown": "Unknown words, %", "seconds": "Training time, seconds"},
        "dev_lines": {"tuning_seconds": "Tuning time, seconds", "iterations": "Tuning iterations"},
    }
    for name, title in extra.get(axis, {}).items():
        lines = {series.name: series.along(name) for series in study.series}
        plot = Plot(title_of(axis), title, lines, log=axis == "lines")
        study.charts += plot.charts(title.partition(",")[0])
    for series in study.series:
        _summarise(study, series)


def _summarise(study: Study, series: Series) -> None:
    for name in ("bleu", "training_bleu", "unknown", "tuning_seconds"):
        if len(means := series.along(name)["mean"]) > 1:
            (first, *_, last), (low, *_, high) = means, means.index
            ends = f"{first:.1f} at {shown(low)}, {last:.1f} at {shown(high)}"
            study.find(name, series, f"{ends} ({signed(last - first)})")
    if len(means := series.along("bleu")["mean"]) > 1:
        enough = means[means >= means.max() - NEAR_BEST].index[0]
        best = f"{means.max():.2f} at {shown(means.idxmax())}"
        text = f"{shown(enough)} is the first within {NEAR_BEST} BLEU of the best, {best}"
        study.find("plateau", series, text)
