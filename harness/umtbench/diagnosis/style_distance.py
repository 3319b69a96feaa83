"""How much two texts differ in their use of punctuation and digits, which translation hardly changes."""

from collections.abc import Sequence

import numpy as np
import regex
from numpy.typing import NDArray

_FEATURES = [
    regex.compile(pattern)
    for pattern in (
        r"\p{Nd}",
        r"[(\[{（]",
        r"[?？؟]",
        r"[!！]",
        r"[:：]",
        r"[,，、،]",
        r"[\"«»“”„「]",
        r"[\p{S}/_#*@%\\]",
        r"\p{Sentence_Terminal}\W*$",
        r"\p{Sentence_Terminal}\s+\p{L}",
    )
]


def style_distance(first: Sequence[str], second: Sequence[str]) -> float:
    """The root mean square, over the features, of Cohen's h between the shares of lines that have each."""
    return float(np.sqrt(np.square(_angles(first) - _angles(second)).mean()))


def _angles(lines: Sequence[str]) -> NDArray[np.float64]:
    shares = np.array([sum(1 for _ in filter(feature.search, lines)) for feature in _FEATURES]) / len(lines)
    return np.asarray(2 * np.arcsin(np.sqrt(shares)))
