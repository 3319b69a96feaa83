"""The size, duplicates and scripts of a corpus, and a sample that does not depend on the order of lines."""

import hashlib
from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from umtbench.common.errors import InputError
from umtbench.common.names import escaped
from umtbench.common.units import counted
from umtbench.language.normalization import normalized
from umtbench.language.segmentation import is_in_unspaced_script, segmented
from umtbench.language.writing_systems import letter_patterns, script_shares, usual_script
from umtbench.sources.formats.request import Side
from umtbench.sources.textfile import TextFile

SAMPLE_TOKENS = 2_000_000  # The forecast was not fitted on any larger text.
SCRIPT_LINES = 5_000
_MIN_LINES = 200
_MIN_TOKENS = 2_000


class CorpusStatistics(BaseModel, frozen=True):
    """Tokens are separated by spaces, or by ICU in a script without them. Blank lines are not counted.

    A rate is between 0 and 1.
    """

    file: str
    language: str
    lines: int
    tokens: int
    distinct_tokens: int
    """The tokens of the distinct lines."""
    sampled_tokens: int
    duplicate_rate: float
    script: str
    """The script that most letters are in."""
    script_share: float
    wrong_script_rate: float | None
    """The share of lines with most letters outside `expected_script`. None if Unicode lacks that script."""

    @property
    def expected_script(self) -> str:
        """The language's usual script. If that is not known, the text's own main script."""
        return usual_script(self.language) or self.script


@dataclass(frozen=True, eq=False)
class CorpusSample:
    statistics: CorpusStatistics
    lines: list[str]
    """Distinct lines, in the order of their hashes."""
    hashes: NDArray[np.uint64]
    """The hashes of all the corpus's distinct lines."""


def sample_corpus(file: TextFile, language: str, pair: tuple[str, ...] = ()) -> CorpusSample:
    """Measure and sample a corpus. The file is read again, so that only the sample is held in memory."""
    line_hashes, line_lengths = array("Q"), array("I")
    side = Side(language, "corpus", pair)
    is_unspaced = is_in_unspaced_script("".join(islice(file.lines(side), SCRIPT_LINES)))
    for line in map(_clean, file.lines(side)):
        line_hashes.append(int.from_bytes(hashlib.blake2b(line.encode(), digest_size=8).digest()))
        line_lengths.append(len((segmented(line) if is_unspaced else line).split()))
    lengths = np.asarray(line_lengths)
    not_blank = np.flatnonzero(lengths)
    hashes, firsts = np.unique(np.asarray(line_hashes)[not_blank], return_index=True)
    distinct = not_blank[firsts]
    totals = lengths[distinct].cumsum()
    _check_size(file, len(distinct), int(totals.max(initial=0)))

    chosen = distinct[totals <= SAMPLE_TOKENS].tolist()
    by_number = dict.fromkeys(chosen, "")
    for number, line in enumerate(file.lines(side)):
        if number in by_number:
            by_number[number] = _clean(line)
    lines = list(by_number.values())
    first_lines = lines[:SCRIPT_LINES]
    if not any(map(str.isalpha, "".join(first_lines))):
        raise InputError(f"{file} has no letters; check the file, or its column")
    shares, usual = script_shares(first_lines), usual_script(language)
    script = max(shares, key=lambda name: (shares[name], name == usual))
    statistics = CorpusStatistics(
        file=escaped(str(file)),
        language=language,
        lines=len(not_blank),
        tokens=lengths.sum(),
        distinct_tokens=totals[-1],
        sampled_tokens=lengths[chosen].sum(),
        duplicate_rate=1 - len(distinct) / len(not_blank),
        script=script,
        script_share=shares[script],
        wrong_script_rate=_wrong_script_rate(first_lines, usual or script),
    )
    return CorpusSample(statistics, lines, hashes)


def _clean(line: str) -> str:
    return " ".join(normalized(line).split())


def _check_size(file: TextFile, lines: int, tokens: int) -> None:
    if not lines:
        raise InputError(f"{file} holds no text")
    if tokens < 2 * lines:
        raise InputError(
            f"{file} has mostly one token a line; give sentences, with spaces between their words"
        )
    if lines < _MIN_LINES or tokens < _MIN_TOKENS:
        remedy = "put one sentence on each line" if tokens >= 50 * lines else "give far more text"
        raise InputError(
            f"{file} has {counted(tokens, 'token')} in {counted(lines, 'distinct line')}, and a diagnosis "
            f"needs {_MIN_TOKENS:,} in {_MIN_LINES}; {remedy}"
        )


def _wrong_script_rate(lines: Sequence[str], script: str) -> float | None:
    if (pattern := letter_patterns().get(script)) is None:
        return None
    letters = filter(str.isalpha, set("".join(lines)))
    votes = {letter: 1 if pattern.match(letter) else -1 for letter in letters}
    return sum(sum(votes.get(letter, 0) for letter in line) < 0 for line in lines) / len(lines)
