"""The causes of a difference, tested and put into plain sentences."""

from collections.abc import Sequence
from dataclasses import dataclass

from umtbench.error_analysis.causes import Cause, Errors
from umtbench.error_analysis.figures import Figures, Rate
from umtbench.stats.breakdown import MIN_DOCUMENTS
from umtbench.stats.significance import ScoreDifference, holm, is_significant, show_p_value

_SHOWN = 3
_NEGLIGIBLE = 0.005  # errors per 100 words; less would be shown as 0.00
_MOSTLY = 2  # times as much

# What the worse system does, and how the rate that shows it is put into words.
_WORDING: dict[Cause, tuple[str, Rate | None, str]] = {
    Cause.EMPTY: ("leaves more lines empty", Rate.EMPTY, "{} of its lines are empty"),
    Cause.WRONG_LANGUAGE: (
        "writes more lines in the wrong language",
        Rate.WRONG_LANGUAGE,
        "{} of its lines are in another language",
    ),
    Cause.UNTRANSLATED: (
        "leaves more words untranslated",
        Rate.UNTRANSLATED,
        "{} of its words are only copied",
    ),
    Cause.OMISSION: ("leaves out more words", Rate.LENGTH, "its output has {} of the reference's length"),
    Cause.REPETITION: ("repeats itself more", Rate.REPETITIVE, "{} of its lines are repetitive"),
    Cause.NUMBERS: (
        "drops, changes or adds more numbers",
        Rate.NUMBERS,
        "it keeps {} of the reference's numbers",
    ),
    Cause.NAMES: ("drops or changes more names", Rate.NAMES, "it keeps {} of the reference's names"),
    Cause.RARE: ("gets more rare words wrong", Rate.RARE, "it matches {} of the reference's rare words"),
    Cause.COMMON: (
        "gets more common words wrong",
        Rate.COMMON,
        "it matches {} of the reference's common words",
    ),
    Cause.PUNCTUATION: (
        "differs more in punctuation",
        Rate.PUNCTUATION,
        "it matches {} of the reference's marks",
    ),
    Cause.CASE: ("has more words in the wrong case", None, ""),
    Cause.ORDER: ("puts more words out of order", None, ""),
    Cause.EXTRA: ("adds more words beyond the reference's length", None, ""),
}
_CUT = ("cuts more sentences short", *_WORDING[Cause.OMISSION][1:])
_LONG_CUT = (
    "cuts more long sentences short",
    Rate.LENGTH_OF_LONG,
    "on the longer half of the lines it has {} of the reference's length",
)
_FAULT_RATES = {Rate.EMPTY, Rate.WRONG_LANGUAGE, Rate.UNTRANSLATED, Rate.REPETITIVE}


@dataclass(frozen=True)
class TestedCause:
    cause: Cause
    difference: ScoreDifference
    """The first system's errors minus the second's, per 100 words of the reference."""
    p_value: float | None
    """With Holm's correction for the number of causes. None if the test has too few documents."""


@dataclass(frozen=True)
class Statement:
    cause: Cause
    claim: str
    evidence: str

    def __str__(self) -> str:
        return f"{self.claim} {self.evidence}"


def rank_causes(errors: Errors) -> list[TestedCause]:
    """The largest first, in whichever direction. A cause that makes no difference is left out."""
    differences = {cause: ScoreDifference.between(*sides) for cause, sides in errors.items()}
    p_values = holm([difference.p_two_sided for difference in differences.values()])
    tested = [
        TestedCause(cause, difference, p_value if difference.documents >= MIN_DOCUMENTS else None)
        for (cause, difference), p_value in zip(differences.items(), p_values, strict=True)
        if abs(difference.size) >= _NEGLIGIBLE
    ]
    return sorted(tested, key=lambda one: -abs(one.difference.size))


def state_causes(
    causes: Sequence[TestedCause],
    names: tuple[str, str],
    figures: tuple[Figures, Figures],
    leader: int | None,
) -> list[Statement]:
    """`leader` is the index of the system with the better score, if they differ."""
    statements = []
    for one in causes[:_SHOWN]:
        worse = int(one.difference.size < 0)
        ours, theirs = figures[worse], figures[1 - worse]
        action, rate, wording = _WORDING[one.cause]
        if one.cause is Cause.OMISSION and _loses_mostly(ours, theirs, Rate.ENDS, Rate.STARTS):
            is_long = _loses_mostly(ours, theirs, Rate.LENGTH_OF_LONG, Rate.LENGTH_OF_SHORT)
            action, rate, wording = _LONG_CUT if is_long else _CUT
        start = f"On the other hand, {names[worse]}" if worse == leader else names[worse]
        evidence = _show_rate(rate, wording, ours, theirs) + _show_size(one)
        statements.append(Statement(one.cause, f"{start} {action} than {names[1 - worse]}.", evidence))
    return statements


def _loses_mostly(ours: Figures, theirs: Figures, rate: Rate, than: Rate) -> bool:
    first, second = ((theirs.mean(one) or 0) - (ours.mean(one) or 0) for one in (rate, than))
    return first > _MOSTLY * max(0, second)


def _show_rate(rate: Rate | None, wording: str, ours: Figures, theirs: Figures) -> str:
    """A rate counts the whole test, and a cause only its own errors. So a rate may not show the cause."""
    if rate is None or (own := ours.mean(rate)) is None or (other := theirs.mean(rate)) is None:
        return ""
    own, other = round(own, 1), round(other, 1)
    if not (own > other if rate in _FAULT_RATES else own < min(other, 100)):
        return ""
    text = wording.format(f"{own:.1f}%")
    return f"{text[0].upper()}{text[1:]}, against {other:.1f}%. "


def _show_size(cause: TestedCause) -> str:
    size, unit = f"{abs(cause.difference.size):.2f}", "more errors per 100 words"
    if cause.p_value is None:
        return f"That is {size} {unit}, which may be chance."
    text = f"That is {size} ±{cause.difference.margin:.2f} {unit}"
    if is_significant(cause.p_value):
        return f"{text}."
    return f"{text}, which may be chance among {len(Cause)} causes ({show_p_value(cause.p_value)})."
