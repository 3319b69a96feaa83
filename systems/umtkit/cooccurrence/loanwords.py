"""Pairs of words that have the same consonants, such as names and loanwords in two scripts."""

from collections import defaultdict
from functools import lru_cache

import numpy as np
import regex

from umtkit.cooccurrence.products import Pairs, mutual_best
from umtkit.cooccurrence.units import Units
from umtkit.text.spelling import spelling_similarity
from umtkit.text.words import is_word

# As in Soundex, vowels are dropped, and letters that often stand for the same sound become one.
_SOUNDS = str.maketrans("cqxzfmdj", "kkkspntg", "aeiouyhwv'")
_SIBILANT = regex.compile(r"t(?=ion)|c(?=[eiy])")
_REPEATED = regex.compile(r"(.)\1+")
_MIN_COUNT, _MIN_CONSONANTS = 5, 3
_CONSONANT, _FREQUENCY_GAP, _MIN_SCORE = 0.04, 0.02, 0.25


@lru_cache(maxsize=1)  # Two stages start from them.
def loanwords(source: Units, target: Units) -> Pairs:
    """Many of these pairs are wrong, but enough are right to start self-learning."""
    with_consonants = defaultdict(list)
    for word, consonants in _consonants(target).items():
        with_consonants[consonants].append(word)
    found = [(f, e, len(key)) for f, key in _consonants(source).items() for e in with_consonants[key]]
    f, e, lengths = np.array(found, np.int32).reshape(-1, 3).T
    scores = spelling_similarity(source.romanised[f], target.romanised[e]) + _CONSONANT * lengths
    scores -= _FREQUENCY_GAP * np.abs(source.log_shares[f] - target.log_shares[e])
    best = mutual_best(f, e, scores)
    best = best[scores[best] > _MIN_SCORE]
    return f[best], e[best]


def _consonants(words: Units) -> dict[int, str]:
    keys = {
        word: _REPEATED.sub(r"\1", _SIBILANT.sub("s", words.romanised[word]).translate(_SOUNDS))
        for word in np.flatnonzero(words.counts >= _MIN_COUNT).tolist()
        if is_word(words.spellings[word])
    }
    return {word: key for word, key in keys.items() if len(key) >= _MIN_CONSONANTS}
