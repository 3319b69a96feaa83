"""The form in which lines are scored, and the notes that say when it differs from the lines as given."""

from collections.abc import Sequence
from itertools import chain

from umtbench.common.units import counted
from umtbench.language.casing import casing_language, has_dotless_i, lowercase
from umtbench.language.normalization import count_unnormalized, normalized
from umtbench.scoring.metrics import References, Scoring

NORMALIZED = "text:normalized"
"""The last part of a signature, if sacreBLEU was not given the lines as they were."""

_DOTTED = {"I", "İ", "\N{COMBINING DOT ABOVE}"}


def as_scored(texts: Sequence[Sequence[str]], references: References, scoring: Scoring) -> list[list[str]]:
    if not scoring.normalize:
        return list(map(list, texts))
    lines = [list(map(normalized, text)) for text in texts]
    if lowercases_dotless_i(references, scoring):
        return [[lowercase(line, "tr") if _DOTTED & set(line) else line for line in text] for text in lines]
    return lines


def lowercases_dotless_i(references: References, scoring: Scoring) -> bool:
    """True for Turkish and the languages that share its I. For others, sacreBLEU's lowercasing is right."""
    if not (scoring.lowercase and scoring.normalize):
        return False
    return has_dotless_i(casing_language(scoring.language, map(normalized, chain.from_iterable(references))))


def normalization_warnings(name: str, lines: Sequence[str], normalize: bool) -> list[str]:
    if not (count := count_unnormalized(lines)):
        return []
    lines_of = f"{count:,} of {counted(len(lines), 'line')} of {name}"
    found = f"{lines_of} are not in Unicode's form NFC, or hold direction marks"
    if normalize:
        return [f"{found}; they were normalised (normalize=false gives sacreBLEU's raw figure)"]
    return [f"{found}; without normalising, words that look the same may not match"]
