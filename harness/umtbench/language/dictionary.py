"""Bilingual dictionaries for scoring lexicons, and their extraction from parallel text."""

import hashlib
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain, repeat

import numpy as np
import regex
from numpy.typing import NDArray
from scipy import sparse

from umtbench.language.casing import lowercase
from umtbench.language.segmentation import segmented

Dictionary = dict[str, tuple[str, ...]]

# The extraction rule. Changing any of these changes every BLI figure.
MIN_COUNT = 4
MIN_DICE = 0.3
MAX_WORDS = 200  # A longer line says little about any one word, and its cost is quadratic.
DEV_ONE_IN = 5

_WORDS_AT_ONCE = 2000  # This bounds the memory of the co-occurrence counts.
# The regex package's \w, unlike re's, covers combining marks, ZWJ and ZWNJ.
_TOKEN = regex.compile(r"\w+(?:['-]\w+)*")
_WORD = regex.compile(r"\p{L}[\p{L}\p{M}\u200c\u200d-]*")


def group_translations(pairs: Iterable[tuple[str, str]]) -> Dictionary:
    """A source word may be in several pairs."""
    entries: dict[str, dict[str, None]] = {}
    for word, translation in pairs:
        entries.setdefault(word, {})[translation] = None
    return {word: tuple(translations) for word, translations in entries.items()}


def extract_dictionary(
    pairs: Iterable[tuple[str, str]], languages: tuple[str, str], limit: int = 2000
) -> tuple[Dictionary, Dictionary]:
    """Extract at most `limit` word pairs from distinct sentence pairs, split into (test, dev) dictionaries.

    Two words pair up when each is the other's single best match by Dice = 2 c(s, t) / (c(s) + c(t)), where
    c counts sentence pairs. The most frequent source words come first. Identical strings are left
    out, as copying would get them right. The order of `pairs` does not matter.
    """
    all_bags = ((_bag(source, languages[0]), _bag(target, languages[1])) for source, target in pairs)
    bags = [bag for bag in all_bags if max(map(len, bag)) <= MAX_WORDS]
    source_words, source_lines = _occurrences([source for source, _ in bags])
    target_words, target_lines = _occurrences([target for _, target in bags])
    rows, columns, dice = _candidates(source_lines, target_lines)
    mutual = _single_best(rows, dice) & _single_best(columns, dice)
    matches = sorted(zip(rows[mutual], columns[mutual], strict=True))
    entries = [(source_words[s], target_words[t]) for s, t in matches if source_words[s] != target_words[t]]

    test: Dictionary = {}
    dev: Dictionary = {}
    for source, target in entries[:limit]:
        word_hash = int.from_bytes(hashlib.sha256(source.encode()).digest())
        dictionary = test if word_hash % DEV_ONE_IN else dev
        dictionary[source] = (target,)
    return test, dev


def words(line: str, language: str | None = None) -> list[str]:
    """A line's lowercased words, without numbers, identifiers, or the fragments that apostrophes leave."""
    return list(chain.from_iterable(map(chunk_words, lowercase(line, language).split())))


@lru_cache(maxsize=2**18)
def chunk_words(chunk: str) -> tuple[str, ...]:
    """The `words` of lowercased text that has no spaces."""
    kept = []
    for token in _TOKEN.findall(segmented(chunk).replace("’", "'")):
        # l'image gives "image"; don't and user's give nothing.
        _, apostrophe, word = token.rpartition("'")
        if _WORD.fullmatch(word) and not (apostrophe and len(word) < 3):
            kept.append(sys.intern(word))
    return tuple(kept)


def _bag(line: str, language: str) -> tuple[str, ...]:
    return tuple(set(words(line, language)))


def _occurrences(bags: Sequence[tuple[str, ...]]) -> tuple[list[str], sparse.csr_array]:
    """The words that are frequent enough, most frequent first, and a 0/1 matrix of shape (words, lines)."""
    counts = Counter(chain.from_iterable(bags))
    vocabulary = sorted((w for w in counts if counts[w] >= MIN_COUNT), key=lambda w: (-counts[w], w))
    index = {word: i for i, word in enumerate(vocabulary)}
    rows = np.fromiter(map(index.get, chain.from_iterable(bags), repeat(-1)), np.int32)
    columns = np.repeat(np.arange(len(bags), dtype=np.int32), [len(bag) for bag in bags])
    rows, columns = rows[rows >= 0], columns[rows >= 0]
    ones = np.ones(len(rows), dtype=np.int32)
    return vocabulary, sparse.csr_array((ones, (rows, columns)), shape=(len(vocabulary), len(bags)))


def _candidates(
    source: sparse.csr_array, target: sparse.csr_array
) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.float64]]:
    """Source ids, target ids and Dice coefficients of the word pairs that pass both thresholds."""
    source_counts, target_counts = np.diff(source.indptr), np.diff(target.indptr)
    by_line = target.T.tocsr()
    rows, columns, scores = [np.empty(0, np.intp)], [np.empty(0, np.intp)], [np.empty(0, np.float64)]
    for start in range(0, len(source_counts), _WORDS_AT_ONCE):
        joint = (source[start : start + _WORDS_AT_ONCE] @ by_line).tocoo()
        dice = 2 * joint.data / (source_counts[joint.row + start] + target_counts[joint.col])
        kept = (joint.data >= MIN_COUNT) & (dice >= MIN_DICE)
        rows.append(joint.row[kept] + start)
        columns.append(joint.col[kept])
        scores.append(dice[kept])
    return np.concatenate(rows), np.concatenate(columns), np.concatenate(scores)


def _single_best(ids: NDArray[np.intp], dice: NDArray[np.float64]) -> NDArray[np.bool_]:
    """True for a candidate that beats all others of its word. In a tie (a collocation), none does."""
    best = np.zeros(ids.max(initial=0) + 1)
    np.maximum.at(best, ids, dice)
    is_best: NDArray[np.bool_] = dice == best[ids]
    is_unique: NDArray[np.bool_] = np.bincount(ids[is_best], minlength=len(best))[ids] == 1
    return is_best & is_unique
