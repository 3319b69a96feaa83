"""Lines that are in another language than their reference."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from umtbench.stats.bootstrap import Floats

MIN_WORDS = 4
_LOG_ODDS = 10.0


def wrong_language(
    output: Sequence[str], reference: Sequence[str], words: Floats, known: Floats, untranslated: Floats
) -> NDArray[np.bool_]:
    """Mark the lines that are mostly copied, or that a language identifier tells apart from their reference.

    `known` counts each line's words that occur anywhere in the reference. Only a line in which they are a
    minority is given to the identifier, so that odd words in the right language are not taken for another.
    `untranslated` has two columns: the copied words, and all words.
    """
    copied, total = untranslated.T
    marks = (copied >= MIN_WORDS - 1) & (copied > total / 2)
    for line in np.flatnonzero(~marks & (words >= MIN_WORDS) & (known < words / 2)).tolist():
        marks[line] = _are_told_apart(output[line], reference[line])
    return np.asarray(marks)


def _are_told_apart(output: str, reference: str) -> bool:
    """The identifier need not know the language: each line must fit its own best guess far better."""
    of_output, of_reference = _ranked(output), _ranked_reference(reference)
    ours, theirs = next(iter(of_output)), next(iter(of_reference))
    return bool(
        min(of_output[ours] - of_output[theirs], of_reference[theirs] - of_reference[ours]) > _LOG_ODDS
    )


def _ranked(line: str) -> dict[str, float]:
    import py3langid  # Its model is slow to load.

    return dict(py3langid.rank(line))


_ranked_reference = lru_cache(maxsize=2**12)(_ranked)
