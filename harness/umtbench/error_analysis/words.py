"""The words of a line, as the error analysis counts them. Numbers and punctuation are words too."""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from itertools import islice

import regex

from umtbench.language.casing import lowercase
from umtbench.language.segmentation import segmented
from umtbench.scoring.metrics import Scoring

_LETTERS = r"[\p{L}\p{M}\p{N}]+"
_JOINER = r"['’\-\u200c\u200d]|(?<=\d)[.,:](?=\d)"
# A placeholder such as <unk> stands for one word, and a run of one mark is one mark.
_WORD = regex.compile(rf"</?\w+>|\[[A-Z]{{3,4}}\]|{_LETTERS}(?:(?:{_JOINER}){_LETTERS})*|(\S)\1*")
_BATCH_LINES = 100_000


def split_chunk(chunk: str, scoring: Scoring) -> tuple[str, ...]:
    """The words of text without spaces, in their own case. `tokenize=none` says that it is one word."""
    return (chunk,) if scoring.tokenize == "none" or (chunk.isascii() and chunk.isalnum()) else _split(chunk)


@lru_cache(maxsize=2**17)
def _split(chunk: str) -> tuple[str, ...]:
    return tuple(match[0] for match in _WORD.finditer(segmented(chunk)))


def as_matched(word: str, scoring: Scoring) -> str:
    return lowercase(word, scoring.language) if scoring.lowercase else word


def count_words(lines: Iterable[str], scoring: Scoring) -> Counter[str]:
    counts, rest = Counter[str](), iter(lines)
    while batch := list(islice(rest, _BATCH_LINES)):
        for chunk, count in Counter(" ".join(batch).split()).items():
            for word in split_chunk(chunk, scoring):
                counts[as_matched(word, scoring)] += count
    return counts
