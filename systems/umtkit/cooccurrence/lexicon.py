"""Turning matched stems into scored translations of each word."""

from collections.abc import Mapping, Sequence
from heapq import nlargest

import numpy as np

from umtkit.cooccurrence.contexts import Contexts
from umtkit.cooccurrence.matching import Matcher, StemContexts, StemPairs
from umtkit.cooccurrence.products import Matrix, paired_products
from umtkit.cooccurrence.spelling import spelling_similarity
from umtkit.cooccurrence.units import Units, stem
from umtkit.ragged import Ids, Ragged
from umtkit.settings import Settings

Lexicon = dict[str, dict[str, float]]
"""Each lowercased word's translations and their scores, best first. A score near 0 is a doubtful match."""

_FORMS = 6  # how many of each target stem's most frequent forms are candidates
# The weights that choose among the forms of a stem.
_CONTEXT = 0.75
_SIDES = 0.5  # a factor on `matching_sides`
_FREQUENCY_GAP = 0.02  # the penalty for a difference in log frequency
_FREQUENT = 0.01  # the penalty for a frequent word, which is near to every word
_USUAL_FORM = 0.015  # the penalty for a form's share of its stem


class LexiconSettings(Settings):
    candidates: int
    cognates: float  # the bonus for the transliteration of a long word; 0 turns transliteration off


def word_lexicon(
    matcher: Matcher, pairs: StemPairs, spellings: Sequence[str], settings: LexiconSettings
) -> Lexicon:
    """A word pair gets the score of its stems, adjusted by the words' contexts, spelling and frequency."""
    source, target = matcher.source.words(spellings), matcher.target.words(spellings)
    stems = matcher.candidates(pairs, settings.candidates)
    source_stems, target_stems = (
        side.stems.find([stem(word, matcher.settings.stem, side.casing) for word in words.spellings])
        for side, words in ((matcher.source, source), (matcher.target, target))
    )
    forms = Ragged.from_lengths(np.argsort(target_stems, kind="stable"), np.bincount(target_stems))
    forms = forms.where(forms.positions() < _FORMS)
    words = np.flatnonzero(source_stems < len(stems.columns)).astype(np.int32)
    candidates = forms[stems.columns[source_stems[words]].ravel()]
    f, e = np.repeat(np.repeat(words, stems.columns.shape[1]), candidates.lengths), candidates.values

    def profiles(side: StemContexts, units: Units, columns: Ids) -> Matrix:
        contexts = Contexts.count(side.text, units, len(units), side.stems)
        return contexts.profiles(columns, _SIDES * matcher.settings.sides)

    x, z = profiles(matcher.source, source, pairs[0]), profiles(matcher.target, target, pairs[1])
    form_scores = _CONTEXT * paired_products(x, f, z, e)
    shares = target.log_shares[e]
    form_scores -= _FREQUENCY_GAP * np.abs(source.log_shares[f] - shares) + _FREQUENT * shares
    form_scores -= _USUAL_FORM * (shares - matcher.target.stems.log_shares[target_stems[e]])
    highest = np.full(len(source), -np.inf, np.float32)
    np.maximum.at(highest, f, form_scores)
    similarity = spelling_similarity(source.romanised[f], target.romanised[e])
    scores = np.repeat(stems.values[source_stems[words]].ravel(), candidates.lengths)
    scores += form_scores - highest[f] + matcher.settings.spelling * similarity
    lexicon: Lexicon = {word: {} for word in source.spellings}
    for word, translation, score in zip(f.tolist(), e.tolist(), scores.tolist(), strict=True):
        lexicon[source.spellings[word]][target.spellings[translation]] = score
    return {word: best_first(lexicon[word], settings.candidates) for word in lexicon}


def best_first(scores: Mapping[str, float], count: int) -> dict[str, float]:
    return dict(nlargest(count, scores.items(), key=lambda item: item[1]))
