"""One form for text that looks the same: Unicode's NFC, without direction marks."""

import re
import unicodedata
from collections.abc import Iterable

# Unicode's Bidi_Control characters. The joiners ZWJ and ZWNJ belong to the spelling, and stay.
_DIRECTION_MARKS = re.compile("[\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]")


def normalized(text: str) -> str:
    # The marks go first, because one may stand between a letter and its accent.
    return text if text.isascii() else unicodedata.normalize("NFC", _DIRECTION_MARKS.sub("", text))


def count_unnormalized(lines: Iterable[str]) -> int:
    return sum(line != normalized(line) for line in lines)
