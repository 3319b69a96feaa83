"""The normalised forms in which lines are compared."""

import html
import re
import sys
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from html.entities import html5
from itertools import islice

import numpy as np
import regex
from numpy.typing import NDArray

from umtbench.language.segmentation import is_in_unspaced_script, segmented

# The last three are the word boundary of SentencePiece, the joiner of OpenNMT (after NFKC), and the
# tatweel, which only stretches an Arabic word.
_INVISIBLE = r"\p{Z}\p{Cc}\p{Cf}\p{Default_Ignorable_Code_Point}\u2581\u25a0\u0640"
# To Unicode the last ones are symbols or letters, but people type them for quotes, dashes and the danda.
_PUNCTUATION = r"\p{P}`|~\u2212\u02b9-\u02bd"

# A tokeniser may have put spaces into an escape, or escaped its ampersand again.
_ESCAPE = re.compile(r"&(?:\s*amp\s*;)*\s*(#?\s*[a-z0-9]{1,32})\s*;", re.IGNORECASE | re.ASCII)
_TREEBANK_BRACKET = re.compile(r"-[lr][rsc]b-")
_SENTENCE_BREAK = regex.compile(r"\p{Sentence_Terminal}[\p{Pe}\p{Pf}\"']* |。")
_NOT_IN_WORDS = r"^\p{L}\p{M} \t"
_LINES_AT_ONCE = 200


def strict_form(line: str) -> str:
    """The line in NFC with single spaces. A corpus's lines are compared with each other in this form."""
    return unicodedata.normalize("NFC", " ".join(line.split()))


def loose_forms(lines: Iterable[str]) -> Iterator[str]:
    """Each line's letters, marks, digits and symbols, in one case and one Unicode form.

    Training lines are compared with test and dev lines in this form. A line that has only punctuation
    keeps it, so that `...` and `?` stay different.
    """
    folded = map(_folded, lines)
    while batch := list(islice(folded, _LINES_AT_ONCE)):
        for line, form in zip(batch, _without(_INVISIBLE + _PUNCTUATION, batch), strict=True):
            # Normalise again, because a removed character may have been between a letter and its mark.
            yield unicodedata.normalize("NFC", form or _without(_INVISIBLE, [line])[0])


def plain_sentences(lines: Sequence[str]) -> list[list[str]]:
    """Each line's sentences, as words of letters alone, in one case. Near duplicates are found in these."""
    spaced = (segmented(line) if is_in_unspaced_script(line) else line for line in map(_folded, lines))
    divided = [_SENTENCE_BREAK.sub("\t", " ".join(line.split())) for line in spaced]
    return [
        [" ".join(words) for words in map(str.split, line.split("\t")) if words]
        for line in _without(_NOT_IN_WORDS, divided)
    ]


def _folded(line: str) -> str:
    line = line.replace("@@ ", "")
    if "&" in line:
        line = _ESCAPE.sub(_unescaped, line)
    # NFKC would turn an acute accent that was typed for an apostrophe into a mark on the letter before it.
    line = unicodedata.normalize("NFKC", line.replace("´", "'")).casefold()
    # I is the capital of i in English and of ı in Turkish, so i, ı, I and İ must all be one letter.
    line = line.replace("ı", "i").replace("i\u0307", "i")
    return _TREEBANK_BRACKET.sub("(", line).replace("\n", " ")


def _unescaped(escape: re.Match[str]) -> str:
    name = "".join(escape[1].split()) + ";"
    if name.startswith("#"):
        return html.unescape(f"&{name}")
    return html5.get(name) or html5.get(name.lower()) or f"&{name}"


def _without(characters: str, lines: Sequence[str]) -> list[str]:
    """Remove characters from all lines at once. A regular expression on each is several times slower."""
    codes = np.frombuffer("\n".join([*lines, ""]).encode("utf-32-le"), "<u4")
    return codes.compress(_kept(characters).take(codes)).tobytes().decode("utf-32-le").split("\n")[:-1]


@cache
def _kept(characters: str) -> NDArray[np.bool_]:
    """A mask over all code points: False for those in this regex character class, except the line end."""
    kept = np.ones(sys.maxunicode + 1, np.bool_)
    everything = np.arange(len(kept), dtype="<u4").tobytes().decode("utf-32-le", "surrogatepass")
    for run in regex.finditer(f"[{characters}]+", everything):
        kept[run.start() : run.end()] = False
    kept[ord("\n")] = True
    return kept
