"""Learning curves: BLEU against the logarithm of one size, or of two (sections 4.1 and 4.2)."""

import math
from collections.abc import Mapping
from itertools import pairwise, product
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from umtbench.html.charts import COLOURS
from umtbench.html.grid import NOT_APPLICABLE, Entry, Grid, GridRow, figure
from umtbench.report.studies import points
from umtbench.report.studies.plots import Plot
from umtbench.report.studies.series import Series, Study, title_of
from umtbench.stats.fits import SPLITS, Fit, curvature, difference_of_means, prediction_errors
from umtbench.stats.significance import ALPHA

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_INTERVALS = "In brackets, 95% intervals over subsets and seeds, for this test set."
_AHEAD = (1, 3, 5)
_TOO_FEW = Entry("too few runs", kind="muted")


def _doublings(series: Series) -> pd.DataFrame:
    return series.scored[series.axes].astype(float).map(math.log2)


def _fit(series: Series) -> Fit | None:
    return None if series.scored.empty else Fit.of(_doublings(series), series.scored["bleu"])


def _with_interval(value: float, margin: float | None) -> Entry:
    interval = None if margin is None else (value - margin, value + margin)
    text = f"{value:z.2f} [{interval[0]:z.2f}, {interval[1]:z.2f}]" if interval else f"{value:z.2f}"
    return Entry(text.replace("-", "−"), value, interval=interval)


def curve(study: Study, bounds: Mapping[str, float]) -> None:
    fits = {series: _fit(series) for series in study.series}

    def draw_fits(axes: "Axes") -> None:
        for number, (series, fit) in enumerate(fits.items()):
            if fit:
                ends = series.scored[series.axes[0]].agg(["min", "max"]).to_numpy(float)
                heights = fit.coefficients[0] + fit.coefficients[1] * np.log2(ends)
                colour = COLOURS[number % len(COLOURS)]
                axes.plot(ends, heights, color=colour, linewidth=5, alpha=0.3, zorder=1)

    points.curves(study, bounds, draw_fits)
    rows: list[GridRow] = []
    for series, fit in fits.items():
        entries = [_TOO_FEW] * 3
        if fit:
            entries = [_with_interval(*fit.slope()), figure(fit.r_squared, digits=3), _shape(series)]
            study.find("slope", series, f"{entries[0].text} a doubling")
            study.find("shape", series, f"{entries[2].text} {entries[2].aside}".strip())
        rows.append(([series.name], entries))
    caption = (
        f"BLEU = a + b log2(lines). A logarithm fits unless a squared term is significant at 5%. {_INTERVALS}"
    )
    columns = ["Gain for each doubling", "R squared", "Does it fit?"]
    study.tables.append(Grid("The fitted logarithm", caption, ["System"], columns, rows))
    study.tables += [_steps(study), _targets(study, fits)]
    if study.axes == ["lines"]:
        study.tables.append(_equivalents(study))


def _shape(series: Series) -> Entry:
    found = curvature(_doublings(series).iloc[:, 0], series.scored["bleu"])
    if found is None:
        return _TOO_FEW
    size, p_value = found
    if p_value > ALPHA:
        return Entry("No departure found", p_value=p_value, kind="yes")
    return Entry(f"No: the gain {'grows' if size > 0 else 'shrinks'} with size", p_value=p_value, kind="no")


def _steps(study: Study) -> Grid:
    rows: list[GridRow] = []
    for series in study.series:
        sizes, bleus = series.scored[series.axes[0]], series.scored["bleu"]
        for low, high in pairwise(sorted(set(sizes))):
            change, margin = difference_of_means(bleus[sizes == low], bleus[sizes == high])
            doublings = math.log2(high / low)
            entry = _with_interval(change / doublings, None if margin is None else margin / doublings)
            rows.append(([series.name, f"{low:,}", f"{high:,}"], [entry]))
    caption = f"Between neighbouring sizes, scaled to one doubling. {_INTERVALS}"
    return Grid("Gain at each step", caption, ["System", "From", "To"], ["Gain for each doubling"], rows)


def _targets(study: Study, fits: Mapping[Series, Fit | None]) -> Grid:
    rows: list[GridRow] = []
    for series, fit in fits.items():
        if fit is None:
            continue
        sizes, best = series.scored[series.axes[0]], series.along("bleu")["mean"].max()
        ahead = [math.ceil(best) + points_ahead for points_ahead in _AHEAD]
        for target in study.sweep.target_bleu or [bleu for bleu in ahead if bleu <= 100]:
            entries = [Entry("the fitted line rises too little to tell", kind="muted"), NOT_APPLICABLE]
            if found := fit.solve_for(target):
                lines, low, high = (2**doublings for doublings in found)
                basis = "Extrapolation" if lines < sizes.min() else "Interpolation"
                if lines > sizes.max():
                    basis = f"Extrapolation: {lines / sizes.max():,.1f} times the largest size"
                text = f"{_rough(lines)} [{_rough(low)} to {_rough(high)}]"
                entries = [Entry(text, lines, interval=(low, high)), Entry(basis, kind="muted")]
            rows.append(([series.name, f"{target:g}"], entries))
    caption = (
        "If the fitted logarithm went on. Where the gain shrinks with size, more will be needed. "
        f"{_INTERVALS}"
    )
    return Grid("Lines needed for a target", caption, ["System", "Target BLEU"], ["Lines", "Basis"], rows)


def _rough(lines: float) -> str:
    return f"{float(f'{lines:.2g}'):,.0f}"


def _equivalents(study: Study) -> Grid:
    rows: list[GridRow] = [
        ([series.name, f"{lines:,}", peer.name], [figure(bleu), _lines_for(peer.along("bleu")["mean"], bleu)])
        for series, peer in product(study.series, repeat=2)
        if not series.system.supervised and peer.system.supervised and not peer.scored.empty
        for lines, bleu in series.along("bleu")["mean"].items()
    ]
    caption = (
        "How many parallel pairs a supervised system needs for the same BLEU, "
        "read between the points of its curve."
    )
    labels = ["System", "Monolingual lines a side", "Supervised system"]
    return Grid("Worth in parallel text", caption, labels, ["BLEU", "Pairs needed"], rows)


def _lines_for(curve: "pd.Series[float]", bleu: float) -> Entry:
    """Where the curve first reaches the score."""
    sizes, means = curve.index.to_numpy(float), curve.to_numpy()
    if bleu > means.max():
        return Entry(f"more than {sizes[-1]:,.0f}", kind="muted")
    if (after := int(np.argmax(means >= bleu))) == 0:
        return Entry(f"at most {sizes[0]:,.0f}", kind="muted")
    around = slice(after - 1, after + 1)
    lines = float(2 ** np.interp(bleu, means[around], np.log2(sizes[around])))
    return Entry(f"about {_rough(lines)}", lines)


def grid(study: Study) -> None:
    rows: list[GridRow] = []
    for series in study.series:
        by_size = series.scored.groupby("lm_lines")
        lines = {
            f"{size:,} for the language model": own.groupby("lines")["bleu"].agg(["mean", "std"])
            for size, own in by_size
        }
        study.charts += Plot(title_of("lines"), "BLEU", lines, log=True).charts(f"BLEU of {series.name}")
        entries = [_TOO_FEW] * 4
        if fit := _fit(series):
            errors = prediction_errors(_doublings(series), series.scored["bleu"])
            error = Entry(f"{errors.mean():.2f}", errors.mean(), details=[f"deviation {errors.std():.2f}"])
            entries = [
                _with_interval(*fit.slope(1)),
                _with_interval(*fit.slope(2)),
                figure(fit.r_squared, digits=3),
                error,
            ]
            for key, entry in zip(("tm", "lm", "explained", "error"), entries, strict=True):
                study.find(key, series, entry.text)
        rows.append(([series.name], entries))
    caption = (
        "BLEU = a + b log2(training lines) + c log2(language-model lines), so each coefficient is the gain "
        f"for a doubling. The error is the mean absolute one, in BLEU, over {SPLITS:,} random 80/20 splits. "
        f"{_INTERVALS}"
    )
    columns = ["Translation model", "Language model", "R squared", "Prediction error"]
    study.tables.append(Grid("Both coefficients", caption, ["System"], columns, rows))
