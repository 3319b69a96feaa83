"""A diagnosis for the terminal."""

import textwrap
from collections.abc import Iterator

from umtbench.common.tables import Table, one_line
from umtbench.diagnosis.diagnose import Diagnosis
from umtbench.diagnosis.survey import Survey
from umtbench.results.rows import COLLAPSED_BLI

_WIDTH = 100


def as_text(found: Diagnosis) -> str:
    paragraphs = (
        textwrap.fill(one_line(text), _WIDTH, subsequent_indent="  ") for text in _conclusions(found)
    )
    return "\n\n".join([_corpora(found).as_text(), _signals(found).as_text(), *paragraphs])


def _corpora(found: Diagnosis) -> Table:
    def row(side: str, own: Survey) -> list[str]:
        wrong = own.wrong_script_rate
        return [
            f"{side} ({own.language})",
            *(f"{count:,}" for count in (own.lines, own.tokens, own.sampled_tokens)),
            f"{own.duplicate_rate:.1%}",
            f"{own.script_share:.1%} {own.script}",
            "not known" if wrong is None else f"{wrong:.1%} not {own.expected_script}",
        ]

    header = ["Corpus", "Lines", "Tokens", "Sampled", "Duplicates", "Letters", "Wrong-script lines"]
    return Table(header, [row("src", found.source), row("trg", found.target)], numeric=header[1:])


def _signals(found: Diagnosis) -> Table:
    own = found.signals
    rows = [
        ["Usable text", f"{own.usable:.1%}", "is in lines of 3 to 80 tokens, on the side with less"],
        ["Shared strings", f"{own.shared_strings:,}", "frequent in both; they seed the lexicon"],
        [
            "Shared words",
            f"{own.shared_words:.1%}",
            "of the source's running words are frequent in the target",
        ],
        ["Agreed pairs", f"{own.agreed:,}", "translations that two independent halves both induce"],
        ["  as a share", f"{own.agreement:.1%}", "of the translations that a half induces"],
        ["  from a quarter", f"{own.agreed_in_quarter:,}", "the same count, with a quarter of the text"],
        [
            "Closeness",
            f"{own.closeness:.2f}",
            "1 if words are used as their translations are, 0 if not at all",
        ],
        [
            "Eigenvector distance",
            f"{own.eigenvector_distance:.1f}",
            "0 if the two spaces have the same shape",
        ],
        ["Style distance", f"{own.style_distance:.2f}", "0 if both use marks and digits equally often"],
    ]
    return Table(["Signal", "Value", "Meaning"], rows, numeric=["Value"])


def _chance(value: float) -> str:
    """A record of some hundred cases supports no figure nearer to certainty."""
    return "under 5%" if value < 0.05 else "over 95%" if value > 0.95 else f"{value:.0%}"


def _conclusions(found: Diagnosis) -> Iterator[str]:
    record, advised = found.verdict_record, found.advice_record
    every, apart = found.reliability["all"], found.reliability["not parallel"]
    for side in (found.source, found.target):
        if (side.wrong_script_rate or 0) > 0.5:
            yield (
                f"Most lines of {side.file} are not in {side.expected_script}, which '{side.language}' "
                "was taken to use. If the file is right, name its script in the code, as in sr-Latn."
            )
    yield (
        f"Verdict: {found.verdict}{', but outside what was tested' * bool(found.untested)}. The chance is "
        f"{_chance(found.chance)} that artetxe, with its preset small, learns a lexicon with a BLI of "
        f"{COLLAPSED_BLI:g}% or more. That is the line of collapse, and far short of good translation."
    )
    yield (
        f"Reliability: on corpora left out of the fit, {record.worked} of the {record.given} combinations "
        f"with this verdict worked. Over all {every.combinations}, the AUC is {every.auc:.2f}, against "
        f"{every.size_auc:.2f} from size alone; without the parallel ones it is {apart.auc:.2f}, against "
        f"{apart.size_auc:.2f}."
    )
    yield (
        f"Would help most: {found.advice}. The chance of a domain mismatch is {_chance(found.mismatch)}. "
        f"Of {advised.given} combinations with this advice, {advised.mismatched} had one. In the "
        f"{advised.enlarged} that were also run larger, doubling the text moved BLI by a median of "
        f"{advised.gain:+.1f} points."
    )
    if found.untested:
        yield (
            "Outside what was tested, so this reliability may not hold: "
            + ". ".join(f"{reason[0].upper()}{reason[1:]}" for reason in found.untested)
            + "."
        )
