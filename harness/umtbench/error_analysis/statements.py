"""The causes of a difference, tested and put into plain sentences."""

from collections.abc import Sequence
from dataclasses import dataclass

from umtbench.error_analysis.causes import Cause, Errors
from umtbench.error_analysis.figures import Figures, Rate
from umtbench.stats.breakdown import MIN_DOCUMENTS
from umtbench.stats.significance import ScoreDifference, holm, is_significant

_SHOWN = 3
_NEGLIGIBLE = 0.005  # errors per 100 words; less would be shown as 0.00
_MOSTLY_LONG = 2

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
    Cause.CUT: ("cuts more sentences short", Rate.LENGTH, "its output has {} of the reference's length"),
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
_LONG_CUT = (
    "cuts more long sentences short",
    Rate.LENGTH_OF_LONG,
    "on the longer half of the lines it has {} of the reference's length",
)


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
        action, rate, wording = (
            _LONG_CUT if one.cause is Cause.CUT and _cuts_long(ours, theirs) else _WORDING[one.cause]
        )
        start = f"Although it scores better, {names[worse]}" if worse == leader else names[worse]
        evidence = ""
        if rate and (own := ours.mean(rate)) is not None and (other := theirs.mean(rate)) is not None:
            evidence = f"{wording.format(f'{own:.1f}%')}, against {other:.1f}%. "
        margin = "" if one.p_value is None else f" ±{one.difference.margin:.2f}"
        chance = "" if one.p_value is not None and is_significant(one.p_value) else ", which may be chance"
        evidence = evidence[:1].upper() + evidence[1:]
        evidence += f"That is {abs(one.difference.size):.2f}{margin} more errors per 100 words{chance}."
        statements.append(Statement(one.cause, f"{start} {action} than {names[1 - worse]}.", evidence))
    return statements


def _cuts_long(ours: Figures, theirs: Figures) -> bool:
    """True if it is shorter than the other system mainly on the longer half of the sentences."""
    long, short = (
        (theirs.mean(r) or 0) - (ours.mean(r) or 0) for r in (Rate.LENGTH_OF_LONG, Rate.LENGTH_OF_SHORT)
    )
    return long > _MOSTLY_LONG * max(0, short)
