"""The tables of the error analysis, which `bench compare` and the report's system pages both show."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from umtbench.error_analysis.analyser import Examples, Explanation
from umtbench.error_analysis.figures import FREQUENCIES, LENGTHS, Figure, Figures, Rate
from umtbench.html.entries import describe_directions, difference_entry, estimate_entry
from umtbench.html.grid import NOT_APPLICABLE, Entry, Grid, GridRow, Label, number_entry, signed
from umtbench.scoring.metrics import Metric
from umtbench.stats.bootstrap import ResampledScores
from umtbench.stats.breakdown import MIN_DOCUMENTS
from umtbench.stats.significance import ScoreDifference, estimate_mean, holm

_RATES = [
    Rate.NUMBERS,
    Rate.NAMES,
    Rate.UNTRANSLATED,
    Rate.WRONG_LANGUAGE,
    Rate.REPETITIVE,
    Rate.EMPTY,
    Rate.LENGTH,
]
_FEW = "too few for an interval"
_HOLM = "The tests are two-sided and paired, with Holm's correction within this table."


@dataclass(frozen=True)
class Breakdown:
    """One of the groups of `Figures`, and the words that describe it."""

    field: str
    title: str
    caption: str
    heading: str
    names: Sequence[str]
    unit: str | None
    """What the size of a figure counts, if the table shows it."""
    decimals: int = 1

    def of(self, figures: Figures) -> Mapping[str, Figure]:
        group: Mapping[str, Figure] = getattr(figures, self.field)
        return group


def breakdowns(metric: Metric, has_training: bool) -> list[Breakdown]:
    counted = (
        "the target side of the training text"
        if has_training
        else "the reference, since no training text is known"
    )
    return [
        Breakdown(
            "by_frequency",
            "Word accuracy by frequency",
            f"The F-measure of words, in percent, by how often each word occurs in {counted}.",
            "Frequency",
            FREQUENCIES,
            "Words",
        ),
        Breakdown(
            "by_length",
            f"{metric.title} by sentence length",
            f"{describe_directions([metric])}The score of the lines whose reference has so many words.",
            "Length",
            LENGTHS,
            "Lines",
            metric.decimals,
        ),
        Breakdown(
            "rates",
            "Numbers, names and faults",
            "All are percentages. A number or name is kept if the output writes it as the reference does. "
            "An untranslated word is in the source line and in no reference. Length is relative to the "
            "reference's.",
            "Figure",
            [rate.value for rate in _RATES],
            None,
        ),
    ]


def figure_entry(scores: ResampledScores | None, decimals: int = 1) -> Entry:
    if scores is None:
        return NOT_APPLICABLE
    if scores.documents < MIN_DOCUMENTS:
        return replace(number_entry(scores.mean, "muted", decimals), details=[_FEW])
    return estimate_entry(estimate_mean(scores), decimals)


def overview_table(part: Breakdown, heading: str, systems: Sequence[tuple[Label, Figures]]) -> Grid:
    """A row for each system or cell."""
    names = [name for name in part.names if any(name in part.of(figures) for _, figures in systems)]
    rows: list[GridRow] = []
    for label, figures in systems:
        found = map(part.of(figures).get, names)
        rows.append(
            ([label], [figure_entry(figure.scores if figure else None, part.decimals) for figure in found])
        )
    return Grid(part.title, part.caption, [heading], names, rows)


def pair_table(part: Breakdown, explanation: Explanation) -> Grid:
    """A row for each figure, with both systems and their difference."""
    first, second = map(part.of, explanation.figures)
    pairs = {name: (first[name], second[name]) for name in part.names if name in first and name in second}
    differences = {name: ScoreDifference.between(a.scores, b.scores) for name, (a, b) in pairs.items()}
    tested = [name for name, pair in pairs.items() if min(f.scores.documents for f in pair) >= MIN_DOCUMENTS]
    p_values = dict(zip(tested, holm([differences[name].p_two_sided for name in tested]), strict=True))
    rows: list[GridRow] = []
    for name, pair in pairs.items():
        entries = [number_entry(pair[0].size, "muted", 0)] if part.unit else []
        entries += [figure_entry(figure.scores, part.decimals) for figure in pair]
        rows.append(([name], [*entries, _tested_entry(differences[name], p_values.get(name), part.decimals)]))
    columns = [*filter(None, [part.unit]), *explanation.names, "Difference"]
    return Grid(part.title, f"{part.caption} {_HOLM}", [part.heading], columns, rows)


def cause_table(explanation: Explanation) -> Grid:
    names, rows = explanation.names, list[GridRow]()
    for one in explanation.causes:
        worse = Entry(names[one.difference.size < 0])
        size = replace(one.difference, size=abs(one.difference.size))
        entry = _tested_entry(size, one.p_value, 2)
        heat = size.size / abs(explanation.causes[0].difference.size)
        rows.append(([one.cause.value], [worse, replace(entry, heat=heat)]))
    caption = (
        "An error is a word of the reference that the output lacks or has out of order, or a word too many. "
        "Each error has one cause. A right translation in other words counts as an error too, and these are "
        f"not points of {explanation.metric.title}. {_HOLM}"
    )
    return Grid("Every cause", caption, ["Cause"], ["More errors in", "By, per 100 reference words"], rows)


def phrase_tables(examples: Examples, names: tuple[str, str]) -> list[Grid]:
    caption = (
        "How often the reference has it, and in what percentage of those places each system has it too. "
        "These were picked from thousands for differing most, so some differ only by chance."
    )
    grids = []
    for name, phrases in zip(names, examples.phrases, strict=True):
        rows: list[GridRow] = [
            (
                [phrase.text],
                [number_entry(phrase.in_reference, "muted", 0), *map(_share_entry, phrase.matches)],
            )
            for phrase in phrases
        ]
        title = f"Words and phrases that {name} gets right more often"
        grids.append(Grid(title, caption, ["Words"], ["Times", *(f"{one}, %" for one in names)], rows))
    return grids


def _share_entry(scores: ResampledScores) -> Entry:
    return replace(figure_entry(scores, 0), details=[])


def _tested_entry(difference: ScoreDifference, p_value: float | None, decimals: int) -> Entry:
    if p_value is None:
        return Entry(signed(difference.size, decimals), difference.size, kind="muted")
    return difference_entry(difference.size, p_value, decimals, difference.margin)
