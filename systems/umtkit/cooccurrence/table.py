"""The first model: word for word, but it can add and drop very frequent words ("small words")."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from umtkit.cooccurrence.choices import Choices
from umtkit.ragged import Ids, Offsets, Ragged
from umtkit.settings import Settings
from umtkit.smt.decoder import Translator
from umtkit.smt.language_model import LanguageModel
from umtkit.smt.phrase_table import PhraseTable
from umtkit.text.suffixes import MARK
from umtkit.text.words import is_word
from umtkit.vocabulary import UNKNOWN

# An entry's scores are its log-probability, and its rarity: the negative log frequency of its last word.
# These are the weights of those two, the language model, word penalty, phrase penalty and distortion.
# Rarity cancels most of a word's unigram cost, so that the language model judges only how well it fits.
_WEIGHTS = (1, 0.4, 0.5, 0, 0, 0.6)
_IMBALANCE = 0.2  # A small word is added or dropped if this share of its uses is missing or too many.
_LIKELY = 0.1  # Only a translation above this probability is combined with small words.
_COMMON = 0.1  # Small words are added to a word only if they make this share of those that come before it.


class TableSettings(Settings):
    small_words: int  # how many of each language's most frequent words may be added or dropped


def first_translator(
    choices: Choices,
    source: Ragged,
    target: Ragged,
    lm: LanguageModel,
    spellings: Sequence[str],
    settings: TableSettings,
    ratio: float = 1,
) -> Translator:
    """A small word is added if the lexicon produces it too rarely, and dropped if it does so too often.

    `ratio` is the number of target tokens for each source token.
    """
    source_shares, target_shares = (
        np.bincount(text.values, minlength=len(spellings)) / len(text.values) for text in (source, target)
    )
    produced = source_shares @ choices.matrix(len(spellings)) / ratio

    def small(shares: NDArray[np.float64]) -> list[int]:
        common = np.argsort(-shares, kind="stable")[: 3 * settings.small_words].tolist()
        words = (word for word in common if is_word(spellings[word].removeprefix(MARK)) and shares[word])
        return list(words)[: settings.small_words]

    def surplus(f: int) -> float:
        return sum(p * max(0, 1 - target_shares[e] / produced[e]) for e, p in choices.get(f, {}).items())

    deficits = {e: 1 - produced[e] / target_shares[e] for e in small(target_shares)}
    surpluses = {f: surplus(f) for f in small(source_shares)}
    added = {e: math.log(share) for e, share in deficits.items() if share > _IMBALANCE}
    dropped = {f: min(share, 1) for f, share in surpluses.items() if share > _IMBALANCE}
    before_target = _Prefixes.of(target, added, _COMMON, len(spellings))
    before_source = _Prefixes.of(
        source, {f: math.log(share) for f, share in dropped.items()}, 0, len(spellings)
    )
    unknown = float(lm.log_prob[1 : lm.ends[1]][lm.word[1 : lm.ends[1]] == UNKNOWN][0])
    rarities = np.where(target_shares > 0, -np.log(np.maximum(target_shares, 1e-12)), -unknown)

    kept = np.ones(len(spellings))
    kept[list(dropped)] = [1 - 0.9 * share for share in dropped.values()]
    e, p, first = choices.translations.values, choices.probabilities, choices.translations.offsets
    alone = np.log(p * np.repeat(kept[choices.words], choices.translations.lengths))

    # A word's entries are each translation alone, and then after each of its prefixes.
    choice, prefix = before_target.before(e, np.where(p > _LIKELY, before_target.counts[e], 0) + 1, skip=1)
    scores = np.where(prefix < 0, alone[choice], np.log(p)[choice] + before_target.costs[prefix])
    targets = before_target.phrases(prefix, e[choice])
    ends = np.searchsorted(choice, first)

    # A word after one of its own prefixes has the word's likely translations.
    likely = Ragged(np.arange(len(e), dtype=np.int32), first).where(alone > math.log(_LIKELY / 2))
    row, prefix = before_source.before(
        choices.words, before_source.counts[choices.words] * (likely.lengths > 0)
    )
    more = likely[row]
    more_scores = alone[more.values] + np.repeat(before_source.costs[prefix], more.lengths)

    last_words = e[np.append(choice, more.values)]
    phrases = PhraseTable.of(
        Ragged.joined([single_words(choices.words), before_source.phrases(prefix, choices.words[row])]),
        np.append(ends, ends[-1] + more.offsets[1:]),
        Ragged.joined([targets, single_words(e[more.values])]),
        np.column_stack([np.append(scores, more_scores), rarities[last_words]]).astype(np.float32),
        np.empty((len(last_words), 0), np.float32),
    )
    return Translator(phrases, lm, np.array(_WEIGHTS, np.float32))


def single_words(words: Ids) -> Ragged:
    """Each word as a phrase."""
    return Ragged(words.astype(np.int32), np.arange(len(words) + 1))


@dataclass(frozen=True, eq=False)
class _Prefixes:
    """The one or two small words that occur just before each word. The last row, -1, is the empty prefix."""

    words: Ids  # [prefixes + 1, 2], with -1 for no word, in the order of the words that they precede
    costs: NDArray[np.float64]  # the sum of the costs of each prefix's words
    counts: Offsets  # how many prefixes each word has

    @staticmethod
    def of(text: Ragged, costs: Mapping[int, float], min_share: float, size: int) -> "_Prefixes":
        """`costs` has the small words. A prefix must have `min_share` of a word's uses after any of them."""
        small = np.array([-1, *sorted(costs)])
        rank_of = np.zeros(size, np.int32)
        rank_of[small[1:]] = np.arange(1, len(small))
        # The rank of the small word before each token, or 0.
        previous = np.roll(rank_of[text.values], 1)
        previous[text.offsets[:-1][text.lengths > 0]] = 0
        places = np.flatnonzero(previous)
        word, near, far = text.values[places], previous[places], previous[places - 1]
        shape = size, len(small), len(small)
        keys = [np.ravel_multi_index(index, shape) for index in ((word, 0, near), (word, far, near))]
        distinct, uses = np.unique(np.append(keys[0], keys[1][far > 0]), return_counts=True)
        common = uses >= min_share * np.bincount(word, minlength=size)[distinct // len(small) ** 2]
        preceded, *sides = np.unravel_index(distinct[common], shape)
        ranks = np.vstack([np.column_stack(sides), [0, 0]])
        cost_of_rank = np.array([0, *(costs[word] for word in sorted(costs))], float)
        return _Prefixes(
            small[ranks].astype(np.int32),
            cost_of_rank[ranks].sum(axis=1),
            np.bincount(preceded, minlength=size),
        )

    def before(self, words: Ids, counts: Offsets, skip: int = 0) -> tuple[Offsets, Offsets]:
        """Each word's index `counts` times, and its prefixes. The first `skip` of those are empty."""
        index = np.repeat(np.arange(len(words)), counts)
        rank = np.arange(len(index)) - (counts.cumsum() - counts)[index] - skip
        return index, np.where(rank < 0, -1, (self.counts.cumsum() - self.counts)[words[index]] + rank)

    def phrases(self, prefixes: Offsets, words: Ids) -> Ragged:
        """Each word after its prefix."""
        padded = np.column_stack([self.words[prefixes], words])
        return Ragged.from_lengths(padded[padded >= 0], (padded >= 0).sum(axis=1))
