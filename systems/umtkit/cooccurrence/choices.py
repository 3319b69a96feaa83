"""From a lexicon's scores to probabilities of cased words, among which is the word's own copy."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from umtkit.cooccurrence.lexicon import Lexicon
from umtkit.cooccurrence.units import Units, has_digit, lowered
from umtkit.ragged import Floats, Ragged
from umtkit.settings import Settings
from umtkit.smt.kneser_ney import LanguageModelSettings, kneser_ney
from umtkit.stats import without_notes
from umtkit.vocabulary import Vocabulary

Choices = dict[int, dict[int, float]]
"""A source word -> its translations -> their probabilities."""

_OTHER_CASE = 0.1
_LEAST = 0.003
_FOREIGN, _CAPITAL = 0.1, 0.05  # what a word that looks like the target language, or a name, adds to its copy


class ChoiceSettings(Settings):
    temperature: float
    copying: float  # the score of copying a word, which a translation must beat


def choices_of(
    lexicon: Lexicon, source: Ragged, target: Ragged, vocabulary: Vocabulary, settings: ChoiceSettings
) -> Choices:
    """New forms join the vocabulary."""
    spellings = vocabulary.spellings()
    own, other = Units.of(source, spellings), Units.of(target, spellings)
    forms, counts = defaultdict(list), target.counts()
    for word in np.flatnonzero(other.of_word >= 0).tolist():
        forms[lowered(spellings[word])].append(word)
    foreign, choices = _foreignness(own.spellings, other.spellings), Choices()
    for word in np.flatnonzero(own.of_word >= 0).tolist():
        spelling, unit = spellings[word], own.of_word[word]
        if has_digit(spelling) or (not any(map(str.isalpha, spelling)) and spelling in forms):
            choices[word] = {word: 1.0}
            continue
        offered = {e: score for e, score in lexicon[own.spellings[unit]].items() if _can_be(spelling, e)}
        capitals = min(sum(map(str.isupper, spelling)), 2)
        scores = np.array(
            [*offered.values(), settings.copying + _FOREIGN * foreign[unit] + _CAPITAL * capitals]
        )
        weights = np.exp((scores - scores.max()) / settings.temperature)
        *shares, copied = (weights / weights.sum()).tolist()
        found = defaultdict(float, {word: copied})
        for e, p in zip(offered, shares, strict=True):
            if p > _LEAST:
                known = sorted(forms.get(e, ()), key=lambda form: (spellings[form] != e, -counts[form]))
                usual = spellings[known[0]] if known else e
                [alike] = vocabulary.ids([_cased(e, spelling, usual)])
                for form in {alike, *known}:
                    found[form] += p * (1 if form == alike else _OTHER_CASE)
        choices[word] = {e: p for e, p in found.items() if p > _LEAST} or {word: 1.0}
    return choices


def best_forms(lexicon: Lexicon, source: Ragged, vocabulary: Vocabulary) -> dict[int, int]:
    """Each source word's best translation in its own case, most frequent word first."""
    spellings, counts = vocabulary.spellings(), source.counts()
    words = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)].tolist()
    best = {f: _cased(e, spellings[f], e) for f in words for e in list(lexicon[lowered(spellings[f])])[:1]}
    return dict(zip(best, vocabulary.ids(best.values()), strict=True))


def _can_be(word: str, translation: str) -> bool:
    """Words become words, and marks become marks."""
    return not has_digit(translation) and any(map(str.isalpha, word)) == any(map(str.isalpha, translation))


def _foreignness(words: Sequence[str], others: Sequence[str]) -> Floats:
    """How much likelier each word's letters are in the other language than in its own, for each letter."""
    letters, settings = Vocabulary(), LanguageModelSettings(order=3, prune=0)
    own, other = letters.encode(words), letters.encode(others)
    with without_notes():
        gain = kneser_ney(other, settings).score(own) - kneser_ney(own, settings).score(own)
    return np.asarray(np.clip(gain / (own.lengths + 1), -4, 1), np.float32)


def _cased(word: str, like: str, usual: str) -> str:
    """The source word's capitals, or else any that the target text always has, as on a German noun."""
    if like.isupper() and len(like) > 1:
        return word.upper()
    return word.capitalize() if like[0].isupper() and not usual[0].isupper() else usual
