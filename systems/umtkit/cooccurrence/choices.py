"""Turning a lexicon's scores into translation probabilities of cased words. A word can also be copied."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from umtkit.cooccurrence.lexicon import Lexicon
from umtkit.cooccurrence.units import Units, has_digit, lowered
from umtkit.ragged import Floats, Ragged
from umtkit.settings import Settings
from umtkit.smt.kneser_ney import LanguageModelSettings, kneser_ney
from umtkit.stats import without_notes
from umtkit.text.casing import DEFAULT_CASINGS, Casing, Casings
from umtkit.vocabulary import Vocabulary

Choices = dict[int, dict[int, float]]
"""A source word -> its translations -> their probabilities."""

_OTHER_CASE = 0.1  # the relative probability of a translation whose case differs from the source word's
_MIN_PROBABILITY = 0.003
# The bonuses for copying a word that looks like the target language, and for each of its first two capitals.
_FOREIGN, _CAPITAL = 0.1, 0.05


class ChoiceSettings(Settings):
    temperature: float
    copying: float  # the score of copying a word, which a translation must beat


def choices_of(
    lexicon: Lexicon,
    source: Ragged,
    target: Ragged,
    vocabulary: Vocabulary,
    settings: ChoiceSettings,
    casings: Casings = DEFAULT_CASINGS,
) -> Choices:
    """The translation probabilities of each word of `source`. New forms are added to the vocabulary."""
    spellings, (source_casing, target_casing) = vocabulary.spellings(), casings
    source_words = Units.of(source, spellings, casing=source_casing)
    target_words = Units.of(target, spellings, casing=target_casing)
    forms, counts = defaultdict(list), target.counts()
    for word in np.flatnonzero(target_words.of_word >= 0).tolist():
        forms[lowered(spellings[word], target_casing)].append(word)
    foreign, choices = _foreignness(source_words.spellings, target_words.spellings), Choices()
    for word in np.flatnonzero(source_words.of_word >= 0).tolist():
        spelling, unit = spellings[word], source_words.of_word[word]
        if has_digit(spelling) or (not any(map(str.isalpha, spelling)) and spelling in forms):
            choices[word] = {word: 1.0}
            continue
        candidates = {
            e: score
            for e, score in lexicon[source_words.spellings[unit]].items()
            if _can_translate_as(spelling, e)
        }
        capitals = min(sum(map(str.isupper, spelling)), 2)
        scores = np.array(
            [*candidates.values(), settings.copying + _FOREIGN * foreign[unit] + _CAPITAL * capitals]
        )
        weights = np.exp((scores - scores.max()) / settings.temperature)
        *shares, copied = (weights / weights.sum()).tolist()
        probabilities = defaultdict(float, {word: copied})
        for e, p in zip(candidates, shares, strict=True):
            if p > _MIN_PROBABILITY:
                known = sorted(forms.get(e, ()), key=lambda form: (spellings[form] != e, -counts[form]))
                usual = spellings[known[0]] if known else e
                [same_case] = vocabulary.ids([_cased(e, spelling, usual, target_casing)])
                for form in {same_case, *known}:
                    probabilities[form] += p * (1 if form == same_case else _OTHER_CASE)
        choices[word] = {e: p for e, p in probabilities.items() if p > _MIN_PROBABILITY} or {word: 1.0}
    return choices


def best_forms(
    lexicon: Lexicon, source: Ragged, vocabulary: Vocabulary, casings: Casings = DEFAULT_CASINGS
) -> dict[int, int]:
    """Each source word's best translation, cased like the word. The most frequent word comes first."""
    spellings, counts = vocabulary.spellings(), source.counts()
    words = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)].tolist()
    best, (source_casing, target_casing) = {}, casings
    for word in words:
        candidates = list(lexicon[lowered(spellings[word], source_casing)])
        if candidates:
            best[word] = _cased(candidates[0], spellings[word], candidates[0], target_casing)
    return dict(zip(best, vocabulary.ids(best.values()), strict=True))


def _can_translate_as(word: str, translation: str) -> bool:
    """A word translates only as a word, and punctuation only as punctuation. Neither becomes a number."""
    return not has_digit(translation) and any(map(str.isalpha, word)) == any(map(str.isalpha, translation))


def _foreignness(words: Sequence[str], others: Sequence[str]) -> Floats:
    """The log ratio, per letter, of each word's probability in the other language to that in its own."""
    letters, settings = Vocabulary(), LanguageModelSettings(order=3, prune=0)
    text, other_text = letters.encode(words), letters.encode(others)
    with without_notes():
        gain = kneser_ney(other_text, settings).score(text) - kneser_ney(text, settings).score(text)
    return np.asarray(np.clip(gain / (text.lengths + 1), -4, 1), np.float32)


def _cased(word: str, like: str, usual: str, casing: Casing) -> str:
    """Give `word` the capitals of the source word `like`, or else its usual ones, as on a German noun."""
    if like.isupper() and len(like) > 1:
        return casing.upper(word)
    return casing.capitalise(word) if like[0].isupper() and not usual[0].isupper() else usual
