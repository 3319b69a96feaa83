"""The first model: word for word, but it can add and drop very frequent words ("small words")."""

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

# A target phrase, its log-probability, and its rarity: the negative log frequency of its last word.
_TableEntry = tuple[tuple[int, ...], float, float]

# The weights of an entry's two scores, the language model, word penalty, phrase penalty and distortion.
# Rarity cancels most of a word's unigram cost, so that the language model judges only how well it fits.
_WEIGHTS = (1, 0.3, 0.5, 0, 0, 0.6)
_IMBALANCE = 0.2  # A small word is added or dropped if this share of its uses is missing or too many.
_LIKELY = 0.1  # Only a translation above this probability is combined with a small word.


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
    """A small word is added if the lexicon produces it too rarely, and dropped if it does so too often."""
    source_shares, target_shares = (
        np.bincount(text.values, minlength=len(spellings)) / len(text.values) for text in (source, target)
    )
    produced = np.zeros(len(spellings))
    for f, translations in choices.items():
        produced[list(translations)] += source_shares[f] * np.array(list(translations.values()))

    def small(shares: NDArray[np.float64]) -> list[int]:
        common = np.argsort(-shares, kind="stable")[: 3 * settings.small_words].tolist()
        return [word for word in common if is_word(spellings[word]) and shares[word]][: settings.small_words]

    def surplus(f: int) -> float:
        return sum(p * max(0, 1 - target_shares[e] / produced[e]) for e, p in choices[f].items() if e != f)

    deficits = {e: 1 - produced[e] / target_shares[e] for e in small(target_shares)}
    surpluses = {f: surplus(f) for f in small(source_shares)}
    added = {e: share for e, share in deficits.items() if share > _IMBALANCE}
    dropped = {f: min(share, 1) for f, share in surpluses.items() if share > _IMBALANCE}
    before_target, before_source = _preceded(target, added), _preceded(source, dropped)
    unknown = float(lm.log_prob[1 : lm.ends[1]][lm.word[1 : lm.ends[1]] == UNKNOWN][0])

    def entries(f: int) -> Iterator[_TableEntry]:
        for e, p in choices[f].items():
            rarity = -math.log(target_shares[e]) if target_shares[e] else -unknown
            yield (e,), math.log(p * (1 - 0.9 * dropped.get(f, 0))), rarity
            if p > _LIKELY:
                yield from (((g, e), math.log(p * added[g]), rarity) for g in before_target[e])

    table: dict[tuple[int, ...], list[_TableEntry]] = {(f,): list(entries(f)) for f in choices}
    for f in choices:
        likely = [entry for entry in table[f,] if entry[1] > math.log(_LIKELY / 2)]
        if likely:
            for g in before_source[f]:
                table[g, f] = [(e, p + math.log(dropped[g]), rarity) for e, p, rarity in likely]
    all_entries = [entry for phrase in table for entry in table[phrase]]
    phrases = PhraseTable.of(
        Ragged.from_rows(table),
        np.cumsum([0, *map(len, table.values())]),
        Ragged.from_rows(entry[0] for entry in all_entries),
        np.array([entry[1:] for entry in all_entries], np.float32),
        np.empty((len(all_entries), 0), np.float32),
    )
    return Translator(phrases, lm, np.array(_WEIGHTS, np.float32))


def _preceded(text: Ragged, small: Collection[int]) -> defaultdict[int, list[int]]:
    """For each word, the small words that occur just before it."""
    places = np.flatnonzero(np.isin(text.values[:-1], list(small)) & (text.positions()[1:] > 0))
    preceding = defaultdict(list)
    for before, word in sorted(
        set(zip(text.values[places].tolist(), text.values[places + 1].tolist(), strict=True))
    ):
        preceding[word].append(before)
    return preceding
