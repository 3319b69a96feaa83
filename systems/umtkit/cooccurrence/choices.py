"""Turning a lexicon of lowercased words into translation probabilities of cased words."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from umtkit.cooccurrence.lexicon import Lexicon
from umtkit.cooccurrence.products import Matrix
from umtkit.ragged import Ids, Offsets, Ragged
from umtkit.text.casing import DEFAULT_CASINGS, Casing, Casings
from umtkit.text.words import lowered
from umtkit.vocabulary import Vocabulary

_OTHER_CASE = 0.1  # the relative weight of a form whose case differs from the source word's
_MIN_PROBABILITY = 0.003


@dataclass(frozen=True, eq=False)
class Choices(Mapping[int, dict[int, float]]):
    """A source word -> its translations -> their probabilities."""

    words: Ids
    translations: Ragged  # a row for each word
    probabilities: NDArray[np.float64]  # of each of `translations.values`

    @staticmethod
    def of(items: Iterable[tuple[int, Mapping[int, float]]]) -> "Choices":
        words, lengths, translations, probabilities = array("i"), array("i"), array("i"), array("d")
        for word, options in items:
            words.append(word)
            lengths.append(len(options))
            translations.extend(options)
            probabilities.extend(options.values())
        rows = Ragged.from_lengths(np.array(translations), np.array(lengths))
        return Choices(np.array(words), rows, np.array(probabilities))

    def __len__(self) -> int:
        return len(self.words)

    def __iter__(self) -> Iterator[int]:
        yield from self.words.tolist()

    def __getitem__(self, word: int) -> dict[int, float]:
        row = self._rows[word]
        own = slice(self.translations.offsets[row], self.translations.offsets[row + 1])
        return dict(
            zip(self.translations.values[own].tolist(), self.probabilities[own].tolist(), strict=True)
        )

    def matrix(self, size: int) -> Matrix:
        """[size, size]: the probability that the word of a row translates as the word of a column."""
        places = np.repeat(self.words, self.translations.lengths), self.translations.values
        return Matrix((self.probabilities.astype(np.float32), places), shape=(size, size))

    @cached_property
    def likeliest(self) -> Offsets:
        """For each word, the index of its first best translation in `translations.values`."""
        starts = self.translations.offsets[:-1]
        highest = np.repeat(np.maximum.reduceat(self.probabilities, starts), self.translations.lengths)
        best = np.flatnonzero(self.probabilities == highest)
        return best[np.searchsorted(best, starts)]

    @cached_property
    def _rows(self) -> dict[int, int]:
        return {word: row for row, word in enumerate(self)}


class _Case(NamedTuple):
    """What matters about a source word for the case of its translation."""

    has_case: bool
    starts_lower: bool
    starts_upper: bool
    all_upper: bool

    @staticmethod
    def of(word: str) -> "_Case":
        all_upper = word.isupper() and len(word) > 1
        return _Case(word.lower() != word.upper(), word[0].islower(), word[0].isupper(), all_upper)


def choices_of(
    lexicon: Lexicon,
    source: Ragged,
    target: Ragged,
    vocabulary: Vocabulary,
    casings: Casings = DEFAULT_CASINGS,
) -> Choices:
    """The translations of the words of `source`, from the most frequent. New forms join the vocabulary."""
    spellings, (source_casing, target_casing) = vocabulary.spellings(), casings
    forms = defaultdict[str, dict[str, int]](dict)
    for word, count in enumerate(target.counts().tolist()):
        if count:
            forms[lowered(spellings[word], target_casing)][spellings[word]] = count

    @cache
    def forms_of(e: str, like: _Case) -> dict[str, float]:
        return _forms(e, like, forms.get(e, {}), target_casing)

    def items() -> Iterator[tuple[int, dict[int, float]]]:
        for word in source.by_frequency().tolist():
            spelling, lower = spellings[word], lowered(spellings[word], source_casing)
            if lower not in lexicon:
                continue
            like, probabilities = _Case.of(spelling), dict[str, float]()
            for e, p in lexicon[lower].items():
                is_copy = e == lower and (spelling != lower or e not in forms)
                for form, share in ({spelling: 1.0} if is_copy else forms_of(e, like)).items():
                    if p * share > _MIN_PROBABILITY:
                        probabilities[form] = p * share
            options = dict(zip(vocabulary.ids(probabilities), probabilities.values(), strict=True))
            yield word, options or {word: 1.0}

    return Choices.of(items())


def _forms(word: str, like: _Case, counts: Mapping[str, int], casing: Casing) -> dict[str, float]:
    """The share of each cased form of `word`, as a translation of a source word with this case."""
    if like.all_upper:
        return {casing.upper(word): 1.0}
    if not counts:  # From a script without capitals, a word that the target text lacks is probably a name.
        return {word if like.starts_lower else casing.capitalise(word): 1.0}
    weights = {
        form: count * (_OTHER_CASE if like.has_case and form[0].isupper() != like.starts_upper else 1)
        for form, count in counts.items()
    }
    if like.starts_upper:
        capitalised = casing.capitalise(word)
        weights[capitalised] = weights.get(capitalised, 0) + counts.get(word, 0) * 3 * _OTHER_CASE
    total = sum(weights.values())
    return {form: weight / total for form, weight in weights.items()}
