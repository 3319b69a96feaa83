"""From matched stems to a scored choice of translations for each word."""

from collections.abc import Mapping, Sequence
from heapq import nlargest

import numpy as np

from umtkit.cooccurrence.contexts import Contexts
from umtkit.cooccurrence.matching import Matcher, StemContexts, StemPairs
from umtkit.cooccurrence.products import Matrix, paired_products
from umtkit.cooccurrence.spelling import likeness
from umtkit.cooccurrence.units import Units, stem
from umtkit.ragged import Ids, Ragged
from umtkit.settings import Settings

Lexicon = dict[str, dict[str, float]]
"""Each lowercased word's translations and their scores, best first. A score near 0 is a doubtful match."""

_FORMS = 6  # of each target stem, the most frequent
# The weights with which words are told apart. A frequent word is near to everything, and pays for that.
_CONTEXT, _SIDES = 0.75, 0.5  # the second scales the share that left and right have in matching stems
_APART, _FREQUENT, _USUAL_FORM = 0.02, 0.01, 0.015


class LexiconSettings(Settings):
    candidates: int
    cognates: float  # the bonus for the transliteration of a long word; 0 turns transliteration off


def word_lexicon(
    matcher: Matcher, pairs: StemPairs, spellings: Sequence[str], settings: LexiconSettings
) -> Lexicon:
    """A pair's score is that of its stems, and then the words' own contexts, spelling and frequency."""
    source, target = (Units.of(side.text, spellings) for side in (matcher.source, matcher.target))
    stems = matcher.candidates(pairs, settings.candidates)
    source_stems, target_stems = (
        side.stems.find([stem(word, matcher.settings.stem) for word in words.spellings])
        for side, words in ((matcher.source, source), (matcher.target, target))
    )
    forms = Ragged.from_lengths(np.argsort(target_stems, kind="stable"), np.bincount(target_stems))
    forms = forms.where(forms.positions() < _FORMS)
    words = np.flatnonzero(source_stems < len(stems.columns)).astype(np.int32)
    offered = forms[stems.columns[source_stems[words]].ravel()]
    f, e = np.repeat(np.repeat(words, stems.columns.shape[1]), offered.lengths), offered.values

    def profiles(side: StemContexts, units: Units, columns: Ids) -> Matrix:
        contexts = Contexts.count(side.text, units, len(units), side.stems)
        return contexts.profiles(columns, _SIDES * matcher.settings.sides)

    x, z = profiles(matcher.source, source, pairs[0]), profiles(matcher.target, target, pairs[1])
    own = _CONTEXT * paired_products(x, f, z, e)
    shares = target.log_shares[e]
    own -= _APART * np.abs(source.log_shares[f] - shares) + _FREQUENT * shares
    own -= _USUAL_FORM * (shares - matcher.target.stems.log_shares[target_stems[e]])
    highest = np.full(len(source), -np.inf, np.float32)
    np.maximum.at(highest, f, own)
    alike = likeness(source.romanised[f], target.romanised[e])
    scores = np.repeat(stems.values[source_stems[words]].ravel(), offered.lengths)
    scores += own - highest[f] + matcher.settings.spelling * alike
    lexicon: Lexicon = {word: {} for word in source.spellings}
    for word, translation, score in zip(f.tolist(), e.tolist(), scores.tolist(), strict=True):
        lexicon[source.spellings[word]][target.spellings[translation]] = score
    return {word: best_first(own, settings.candidates) for word, own in lexicon.items()}


def best_first(scores: Mapping[str, float], count: int) -> dict[str, float]:
    return dict(nlargest(count, scores.items(), key=lambda item: item[1]))
