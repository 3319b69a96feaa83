"""A first translator: word for word, with small words added and dropped."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from umtkit.cooccurrence.choices import Choices
from umtkit.cooccurrence.units import is_word
from umtkit.ragged import Ragged
from umtkit.settings import Settings
from umtkit.smt.decoder import Translator
from umtkit.smt.language_model import LanguageModel
from umtkit.smt.phrase_table import PhraseTable
from umtkit.vocabulary import UNKNOWN

_Entry = tuple[tuple[int, ...], float, float]  # a target phrase, its log-probability, and its word's rarity

# Of an entry's two scores, the language model, words, phrases and distortion. Rarity gives back most of
# what the language model charges for a word as such, so that it judges the fit and not the frequency.
_WEIGHTS = (1, 0.3, 0.5, 0, 0, 0.6)
_IMBALANCE = 0.2  # the share of a small word's uses that must be missing, or left over
_LIKELY = 0.1  # Only such a translation gets a phrase with a small word.


class TableSettings(Settings):
    small_words: int  # how many of each language's most frequent words may be added or dropped


def first_translator(
    choices: Choices,
    source: Ragged,
    target: Ragged,
    lm: LanguageModel,
    spellings: Sequence[str],
    settings: TableSettings,
) -> Translator:
    """A small word is added if the lexicon makes too little of it, and dropped if it makes too much."""
    source_shares, target_shares = (
        np.bincount(text.values, minlength=len(spellings)) / len(text.values) for text in (source, target)
    )
    made = np.zeros(len(spellings))
    for f, own in choices.items():
        made[list(own)] += source_shares[f] * np.array(list(own.values()))

    def small(shares: NDArray[np.float64]) -> list[int]:
        common = np.argsort(-shares, kind="stable")[: 3 * settings.small_words].tolist()
        return [word for word in common if is_word(spellings[word]) and shares[word]][: settings.small_words]

    def surplus(f: int) -> float:
        return sum(p * max(0, 1 - target_shares[e] / made[e]) for e, p in choices[f].items() if e != f)

    added = {e: p for e in small(target_shares) if (p := 1 - made[e] / target_shares[e]) > _IMBALANCE}
    dropped = {f: min(p, 1) for f in small(source_shares) if (p := surplus(f)) > _IMBALANCE}
    before_target, before_source = _preceded(target, added), _preceded(source, dropped)
    unknown = float(lm.log_prob[1 : lm.ends[1]][lm.word[1 : lm.ends[1]] == UNKNOWN][0])

    def entries(f: int) -> Iterator[_Entry]:
        for e, p in choices[f].items():
            rarity = -math.log(target_shares[e]) if target_shares[e] else -unknown
            yield (e,), math.log(p * (1 - 0.9 * dropped.get(f, 0))), rarity
            if p > _LIKELY:
                yield from (((g, e), math.log(p * added[g]), rarity) for g in before_target[e])

    table: dict[tuple[int, ...], list[_Entry]] = {(f,): list(entries(f)) for f in choices}
    for f in choices:
        if likely := [entry for entry in table[f,] if entry[1] > math.log(_LIKELY / 2)]:
            for g in before_source[f]:
                table[g, f] = [(e, p + math.log(dropped[g]), rarity) for e, p, rarity in likely]
    every = [entry for own in table.values() for entry in own]
    phrases = PhraseTable.of(
        Ragged.from_rows(table),
        np.cumsum([0, *map(len, table.values())]),
        Ragged.from_rows(entry[0] for entry in every),
        np.array([entry[1:] for entry in every], np.float32),
        np.empty((len(every), 0), np.float32),
    )
    return Translator(phrases, lm, np.array(_WEIGHTS, np.float32))


def _preceded(text: Ragged, small: Collection[int]) -> defaultdict[int, list[int]]:
    """For each word, the small words that occur just before it."""
    places = np.flatnonzero(np.isin(text.values[:-1], list(small)) & (text.positions()[1:] > 0))
    found = defaultdict(list)
    for before, word in sorted(
        set(zip(text.values[places].tolist(), text.values[places + 1].tolist(), strict=True))
    ):
        found[word].append(before)
    return found
