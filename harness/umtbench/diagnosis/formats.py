"""A diagnosis as text for the terminal."""

import textwrap
from collections.abc import Iterator

from umtbench.common.tables import Table, one_line
from umtbench.diagnosis.corpus_statistics import CorpusStatistics
from umtbench.diagnosis.diagnose import Diagnosis
from umtbench.results.rows import COLLAPSED_BLI

_WIDTH = 100
# The field, title, number format and meaning of each signal.
_SIGNALS = [
    ("usable", "Usable text", ".1%", "of the text is in lines of 3 to 80 tokens, on the worse side"),
    ("shared_strings", "Shared strings", ",", "strings that are frequent in both; they seed the lexicon"),
    ("shared_words", "Shared words", ".1%", "of the source's running words are frequent in the target"),
    ("agreed", "Agreed pairs", ",", "translations that two independent halves both induce"),
    ("agreement", "  as a share", ".1%", "of the translations that a half induces"),
    ("agreed_in_quarter", "  from a quarter", ",", "the same count, with a quarter of the text"),
    ("closeness", "Closeness", ".2f", "1 if words are used as their translations are, 0 if not at all"),
    ("eigenvector_distance", "Eigenvector distance", ".1f", "0 if the two spaces have the same shape"),
    ("style_distance", "Style distance", ".2f", "0 if both use punctuation and digits equally often"),
]


def as_text(diagnosis: Diagnosis) -> str:
    paragraphs = (
        textwrap.fill(one_line(text), _WIDTH, subsequent_indent="  ") for text in _conclusions(diagnosis)
    )
    return "\n\n".join([_corpora(diagnosis).as_text(), _signals(diagnosis).as_text(), *paragraphs])


def _corpora(diagnosis: Diagnosis) -> Table:
    def row(side: str, corpus: CorpusStatistics) -> list[str]:
        wrong = corpus.wrong_script_rate
        return [
            f"{side} ({corpus.language})",
            *(f"{count:,}" for count in (corpus.lines, corpus.tokens, corpus.sampled_tokens)),
            f"{corpus.duplicate_rate:.1%}",
            f"{corpus.script_share:.1%} {corpus.script}",
            "not known" if wrong is None else f"{wrong:.1%} not {corpus.expected_script}",
        ]

    header = ["Corpus", "Lines", "Tokens", "Sampled", "Duplicates", "Letters", "Wrong-script lines"]
    return Table(header, [row("src", diagnosis.source), row("trg", diagnosis.target)], numeric=header[1:])


def _signals(diagnosis: Diagnosis) -> Table:
    rows = [
        [title, format(getattr(diagnosis.signals, name), form), meaning]
        for name, title, form, meaning in _SIGNALS
    ]
    return Table(["Signal", "Value", "Meaning"], rows, numeric=["Value"])


def _chance(value: float) -> str:
    """Format a probability. About a hundred test cases cannot support a figure nearer to 0 or 1."""
    if value < 0.05:
        return "under 5%"
    return "over 95%" if value > 0.95 else f"{value:.0%}"


def _conclusions(diagnosis: Diagnosis) -> Iterator[str]:
    record, advised = diagnosis.verdict_record, diagnosis.advice_record
    overall, not_parallel = diagnosis.reliability["all"], diagnosis.reliability["not parallel"]
    for side in (diagnosis.source, diagnosis.target):
        if (side.wrong_script_rate or 0) > 0.5:
            yield (
                f"Most lines of {side.file} are not in {side.expected_script}, which '{side.language}' "
                "was taken to use. If the file is right, name its script in the code, as in sr-Latn."
            )
    caveat = ", but outside what was tested" if diagnosis.untested else ""
    yield (
        f"Verdict: {diagnosis.verdict}{caveat}. The chance is {_chance(diagnosis.chance)} that artetxe, "
        f"with its preset small, learns a lexicon with a BLI of {COLLAPSED_BLI:g}% or more. "
        "A lexicon below that has collapsed. Good translation needs far more."
    )
    yield (
        f"Reliability: on corpora left out of the fit, {record.worked} of the {record.given} combinations "
        f"with this verdict worked. Over all {overall.combinations}, the AUC is {overall.auc:.2f}, against "
        f"{overall.size_auc:.2f} from size alone; without the parallel ones it is {not_parallel.auc:.2f}, "
        f"against {not_parallel.size_auc:.2f}."
    )
    yield (
        f"Would help most: {diagnosis.advice}. The chance of a domain mismatch is "
        f"{_chance(diagnosis.mismatch)}. Of {advised.given} combinations with this advice, "
        f"{advised.mismatched} had a mismatch. In the {advised.enlarged} that were also run larger, "
        f"doubling the text moved BLI by a median of {advised.gain:+.1f} points."
    )
    if diagnosis.untested:
        reasons = ". ".join(reason[0].upper() + reason[1:] for reason in diagnosis.untested)
        yield f"Outside what was tested, so this reliability may not hold: {reasons}."
