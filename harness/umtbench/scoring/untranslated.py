"""Whether an output is in the target language: the words that it only copied, and its script."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from unicodedata import normalize

import regex

from umtbench.language.segmentation import UNSPACED
from umtbench.language.writing_systems import script_shares
from umtbench.scoring.metrics import References

# In a script without spaces each letter is a word, so that no segmentation or punctuation hides a copy.
_UNSPACED_LETTER = rf"[\p{{L}}&&{UNSPACED.pattern}]"
_OTHER_LETTER = rf"[\p{{L}}--{UNSPACED.pattern}]"
_WORD = regex.compile(rf"{_UNSPACED_LETTER}\p{{M}}*|(?:{_OTHER_LETTER}\p{{M}}*)+", regex.VERSION1)
_INVISIBLE = regex.compile(r"\p{Cf}")


def untranslated(sources: Sequence[str], output: Sequence[str], references: References) -> float:
    """The percentage of the output's words that are in their source line and in none of its references."""
    counts = count_untranslated(words_to_translate(sources, references), output)
    return 100 * sum(copied for copied, _ in counts) / max(1, sum(total for _, total in counts))


def words_to_translate(sources: Sequence[str], references: References) -> list[frozenset[str]]:
    rows = zip(sources, *references, strict=True)
    return list(map(_only_in_source, rows))


@lru_cache(maxsize=2**13)  # Every output on a test needs these.
def _only_in_source(row: tuple[str, ...]) -> frozenset[str]:
    source, *translations = map(_words, row)
    return frozenset(source).difference(*translations)


def count_untranslated(
    to_translate: Sequence[frozenset[str]], output: Sequence[str]
) -> list[tuple[int, int]]:
    """For each line, the number of its words that were only copied, and the number of all its words."""
    lines = zip(to_translate, map(_words, output), strict=True)
    return [(sum(map(wanted.__contains__, words)), len(words)) for wanted, words in lines]


def is_in_target_script(output: Sequence[str], references: References) -> bool:
    """True if the references' main script has over half the share of letters that it has in the references.

    The references decide, because a language may have two scripts, and a text may mix them.
    """
    expected = script_shares(chain.from_iterable(references))
    script = max(expected, key=expected.__getitem__)
    return not expected[script] or script_shares(output)[script] > expected[script] / 2


def _words(line: str) -> list[str]:
    return list(chain.from_iterable(map(_chunk_words, line.split())))


@lru_cache(maxsize=2**16)
def _chunk_words(chunk: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(_INVISIBLE.sub("", normalize("NFKC", chunk).casefold())))
