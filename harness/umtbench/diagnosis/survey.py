"""One corpus: its size, repeats and scripts, and a sample of it that does not depend on its lines' order."""

import hashlib
from array import array
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from umtbench.common.errors import InputError
from umtbench.common.names import escaped
from umtbench.common.units import counted
from umtbench.language.writing_systems import letter_patterns, script_shares, usual_script
from umtbench.prepare.rows import comparable
from umtbench.sources.textfile import TextFile

SAMPLE_TOKENS = 2_000_000  # No larger text is among those that the forecast was fitted on.
SCRIPT_LINES = 5_000
_FEWEST_LINES = 200
_FEWEST_TOKENS = 2_000


class Survey(BaseModel, frozen=True):
    """Tokens are counted between spaces, and blank lines not at all. A rate is a share of 1."""

    file: str
    language: str
    lines: int
    tokens: int
    distinct_tokens: int
    """In the first copy of each line."""
    sampled_tokens: int
    duplicate_rate: float
    script: str
    """The commonest of those that the harness knows."""
    script_share: float
    wrong_script_rate: float | None
    """Of lines with more letters outside the language's script than in it, if that script is known."""

    @property
    def expected_script(self) -> str:
        """The language's usual script. If that is not known, the text's own main script."""
        return usual_script(self.language) or self.script


@dataclass(frozen=True, eq=False)
class CorpusSample:
    survey: Survey
    lines: list[str]
    """Distinct, in the order of their hashes."""
    hashes: NDArray[np.uint64]
    """Of all the corpus's distinct lines."""


def sample(file: TextFile, language: str) -> CorpusSample:
    """The file is read twice, so that only the sample is ever held."""
    every_hash, every_length = array("Q"), array("I")
    for line in map(comparable, file.lines(language)):
        every_hash.append(int.from_bytes(hashlib.blake2b(line.encode(), digest_size=8).digest()))
        every_length.append(line.count(" ") + bool(line))
    lengths = np.asarray(every_length)
    filled = np.flatnonzero(lengths)
    hashes, firsts = np.unique(np.asarray(every_hash)[filled], return_index=True)
    distinct = filled[firsts]
    totals = lengths[distinct].cumsum()
    _check_size(file, len(distinct), int(totals.max(initial=0)))

    chosen = distinct[totals <= SAMPLE_TOKENS].tolist()
    found = dict.fromkeys(chosen, "")
    for number, line in enumerate(file.lines(language)):
        if number in found:
            found[number] = comparable(line)
    lines = list(found.values())
    if not any(map(str.isalpha, "".join(some := lines[:SCRIPT_LINES]))):
        raise InputError(f"{file} has no letters; check the file, or its column")
    shares, usual = script_shares(some), usual_script(language)
    script = max(shares, key=lambda name: (shares[name], name == usual))
    survey = Survey(
        file=escaped(str(file)),
        language=language,
        lines=len(filled),
        tokens=lengths.sum(),
        distinct_tokens=totals[-1],
        sampled_tokens=lengths[chosen].sum(),
        duplicate_rate=1 - len(distinct) / len(filled),
        script=script,
        script_share=shares[script],
        wrong_script_rate=_wrong_script_rate(some, usual or script),
    )
    return CorpusSample(survey, lines, hashes)


def _check_size(file: TextFile, lines: int, tokens: int) -> None:
    if not lines:
        raise InputError(f"{file} holds no text")
    if tokens < 2 * lines:
        raise InputError(
            f"{file} has mostly one token a line; give sentences, with spaces between their words"
        )
    if lines < _FEWEST_LINES or tokens < _FEWEST_TOKENS:
        remedy = "put one sentence on each line" if tokens >= 50 * lines else "give far more text"
        raise InputError(
            f"{file} has {counted(tokens, 'token')} in {counted(lines, 'distinct line')}, and a diagnosis "
            f"needs {_FEWEST_TOKENS:,} in {_FEWEST_LINES}; {remedy}"
        )


def _wrong_script_rate(lines: Sequence[str], script: str) -> float | None:
    if (pattern := letter_patterns().get(script)) is None:
        return None
    letters = filter(str.isalpha, set("".join(lines)))
    votes = {letter: 1 if pattern.match(letter) else -1 for letter in letters}
    return sum(sum(votes.get(letter, 0) for letter in line) < 0 for line in lines) / len(lines)
