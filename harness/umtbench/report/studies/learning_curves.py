"""Learning curves: a score against the logarithm of one or two sizes of text (sections 4.1 and 4.2)."""

import math
from collections.abc import Mapping
from itertools import pairwise, product
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from umtbench.html.charts import COLOURS
from umtbench.html.entries import describe_directions
from umtbench.html.grid import NOT_APPLICABLE, Entry, Grid, GridRow, number_entry
from umtbench.report.studies import points
from umtbench.report.studies.plots import Plot
from umtbench.report.studies.series import Series, Study, axis_title
from umtbench.scoring.metrics import Metric
from umtbench.scoring.metrics.bleu import BLEU
from umtbench.stats.fits import SPLITS, Fit, curvature, difference_of_means, prediction_errors
from umtbench.stats.significance import ALPHA

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_INTERVALS = "In brackets are 95% intervals. They cover subsets and seeds, but only this one test set."
_TARGETS_ABOVE_BEST = (1, 3, 5)
_PAPERS_SMALLEST = 63_000  # 5% of its Europarl
_TOO_FEW = Entry("too few runs", kind="muted")


def _log_sizes(series: Series) -> pd.DataFrame:
    return series.scored[series.axes].astype(float).map(math.log2)


def _fit(series: Series) -> Fit | None:
    return None if series.scored.empty else Fit.of(_log_sizes(series), series.scored["score"])


def _with_interval(metric: Metric, value: float, margin: float | None) -> Entry:
    interval = None if margin is None else (value - margin, value + margin)
    text = metric.show(value, 2) + (
        f" [{', '.join(metric.show(end, 2) for end in interval)}]" if interval else ""
    )
    return Entry(text.replace("-", "−"), value, interval=interval)


def add_curve(study: Study, levels: Mapping[str, float]) -> None:
    fits = {series: _fit(series) for series in study.series}

    def draw_fits(axes: "Axes") -> None:
        for number, (series, fit) in enumerate(fits.items()):
            if fit:
                x = series.scored[series.axes[0]].agg(["min", "max"]).to_numpy(float)
                y = fit.coefficients[0] + fit.coefficients[1] * np.log2(x)
                colour = COLOURS[number % len(COLOURS)]
                axes.plot(x, y, color=colour, linewidth=5, alpha=0.3, zorder=1)

    points.add_charts(study, levels, draw_fits)
    rows: list[GridRow] = []
    for series, fit in fits.items():
        entries = [_TOO_FEW] * 3
        if fit:
            entries = [
                _with_interval(study.metric, *fit.slope()),
                number_entry(fit.r_squared, digits=3),
                _curvature_entry(series, series.scored),
            ]
            study.add_finding("slope", series, f"{entries[0].text} {study.metric.title} for each doubling")
            study.add_finding("shape", series, _shape_in_papers_range(series))
        rows.append(([series.name], entries))
    caption = (
        f"The fit is {study.metric.title} = a + b log2(lines), so b is the gain for each doubling of the "
        f"text. {describe_directions([study.metric])}"
        f"A logarithm does not fit if an added squared term is significant at 5%. {_INTERVALS}"
    )
    columns = ["Gain for each doubling", "R squared", "Does it fit?"]
    study.tables.append(Grid("The fitted logarithm", caption, ["System"], columns, rows))
    study.tables.append(_step_table(study))
    if study.metric is BLEU:
        study.tables.append(_target_table(study, fits))
    if study.axes == ["lines"]:
        study.tables.append(_equivalent_pairs_table(study))


def _shape_in_papers_range(series: Series) -> str:
    """A curve may bend at small sizes, about which the paper claims nothing."""
    axis = series.axes[0]
    entry = _curvature_entry(series, series.scored[series.scored[axis] >= 0.9 * _PAPERS_SMALLEST])
    if entry is _TOO_FEW:
        return f"Cannot be tested here: it takes four sizes from the paper's smallest, {_PAPERS_SMALLEST:,}"
    return f"From the paper's smallest size: {entry.full_text}"


def _curvature_entry(series: Series, runs: pd.DataFrame) -> Entry:
    axis = series.axes[0]
    squared_term = None if runs.empty else curvature(runs[axis].astype(float).map(math.log2), runs["score"])
    if squared_term is None:
        return _TOO_FEW
    coefficient, p_value = squared_term
    if p_value > ALPHA:
        return Entry("No departure from a logarithm found", p_value=p_value, kind="yes")
    trend = "grows" if series.metric.sign * coefficient > 0 else "shrinks"
    return Entry(f"No: the gain {trend} with size", p_value=p_value, kind="no")


def _step_table(study: Study) -> Grid:
    rows: list[GridRow] = []
    for series in study.series:
        sizes, scores = series.scored[series.axes[0]], series.scored["score"]
        for low, high in pairwise(sorted(set(sizes))):
            change, margin = difference_of_means(scores[sizes == low], scores[sizes == high])
            doublings = math.log2(high / low)
            entry = _with_interval(
                study.metric, change / doublings, None if margin is None else margin / doublings
            )
            rows.append(([series.name, f"{low:,}", f"{high:,}"], [entry]))
    caption = f"The change in mean {study.metric.title} from one size to the next, scaled to one doubling. "
    caption += _INTERVALS
    return Grid("Gain at each step", caption, ["System", "From", "To"], ["Gain for each doubling"], rows)


def _target_table(study: Study, fits: Mapping[Series, Fit | None]) -> Grid:
    rows: list[GridRow] = []
    for series, fit in fits.items():
        if fit is None:
            continue
        sizes, best = series.scored[series.axes[0]], series.curve("score")["mean"].max()
        default_targets = [math.ceil(best) + step for step in _TARGETS_ABOVE_BEST]
        for target in study.sweep.target_bleu or [bleu for bleu in default_targets if bleu <= 100]:
            entries = [Entry("the fitted line rises too little to tell", kind="muted"), NOT_APPLICABLE]
            if log_sizes := fit.solve_for(target):
                lines, low, high = (2**log_size for log_size in log_sizes)
                basis = "Extrapolation" if lines < sizes.min() else "Interpolation"
                if lines > sizes.max():
                    basis = f"Extrapolation: {lines / sizes.max():,.1f} times the largest size"
                text = f"{_two_digits(lines)} [{_two_digits(low)} to {_two_digits(high)}]"
                entries = [Entry(text, lines, interval=(low, high)), Entry(basis, kind="muted")]
            rows.append(([series.name, f"{target:g}"], entries))
    caption = (
        "The size at which the fitted logarithm reaches the target. If the gain for each doubling shrinks "
        f"beyond the measured sizes, more lines will be needed. {_INTERVALS}"
    )
    return Grid("Lines needed for a target", caption, ["System", "Target BLEU"], ["Lines", "Basis"], rows)


def _two_digits(lines: float) -> str:
    return f"{float(f'{lines:.2g}'):,.0f}"


def _equivalent_pairs_table(study: Study) -> Grid:
    metric, rows = study.metric, list[GridRow]()
    for series, other in product(study.series, repeat=2):
        if not series.system.supervised and other.system.supervised and not other.scored.empty:
            for lines, score in series.curve("score")["mean"].items():
                pairs = _pairs_needed(metric.sign * other.curve("score")["mean"], metric.sign * score)
                rows.append(
                    (
                        [series.name, f"{lines:,}", other.name],
                        [number_entry(score, digits=metric.decimals), pairs],
                    )
                )
    caption = "The pairs that a supervised system needs for the same score, interpolated on its curve."
    labels = ["System", "Monolingual lines a side", "Supervised system"]
    return Grid("Worth in parallel text", caption, labels, [metric.title, "Pairs needed"], rows)


def _pairs_needed(curve: "pd.Series[float]", score: float) -> Entry:
    """Return the size at which the curve first reaches `score`, interpolated on a log scale."""
    sizes, means = curve.index.to_numpy(float), curve.to_numpy()
    if score > means.max():
        return Entry(f"more than {sizes[-1]:,.0f}", kind="muted")
    if (after := int(np.argmax(means >= score))) == 0:
        return Entry(f"at most {sizes[0]:,.0f}", kind="muted")
    around = slice(after - 1, after + 1)
    lines = float(2 ** np.interp(score, means[around], np.log2(sizes[around])))
    return Entry(f"about {_two_digits(lines)}", lines)


def add_two_size_fit(study: Study) -> None:
    title, rows = study.metric.title, list[GridRow]()
    for series in study.series:
        lines = {
            f"{size:,} for the language model": runs.groupby("lines")["score"].agg(["mean", "std"])
            for size, runs in series.scored.groupby("lm_lines")
        }
        study.charts += Plot(axis_title("lines"), title, lines, is_log=True).charts(
            f"{title} of {series.name}"
        )
        entries = [_TOO_FEW] * 4
        if fit := _fit(series):
            errors = prediction_errors(_log_sizes(series), series.scored["score"])
            error = Entry(
                study.metric.show(errors.mean(), 2),
                errors.mean(),
                details=[f"deviation {study.metric.show(errors.std(), 2)}"],
            )
            slopes = [_with_interval(study.metric, *fit.slope(index)) for index in (1, 2)]
            entries = [*slopes, number_entry(fit.r_squared, digits=3), error]
            for key, entry in zip(("tm", "lm", "explained", "error"), entries, strict=True):
                study.add_finding(key, series, entry.text)
        rows.append(([series.name], entries))
    caption = (
        f"The fit is {title} = a + b log2(training lines) + c log2(language-model lines), so b and c are "
        "gains for a doubling. The prediction error is the mean absolute error on 20% of the runs, after a "
        f"fit on the others. Its mean and deviation are over {SPLITS:,} random splits. {_INTERVALS}"
    )
    columns = ["Translation model", "Language model", "R squared", "Prediction error"]
    study.tables.append(Grid("Both coefficients", caption, ["System"], columns, rows))
