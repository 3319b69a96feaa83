"""`python -m umtkit.signals LANGUAGE FILE LANGUAGE FILE`: how alike two monolingual texts are, as JSON.

Each file holds distinct lines in random order, so that its halves are independent samples of one text.
A change to any figure here calls for a new fit of `bench diagnose`, by benchmarks/forecast.py.
"""

import json
import sys
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import geometric_mean

import numpy as np

from umtkit.cooccurrence.matching import Matcher, MatchingSettings, StemContexts
from umtkit.cooccurrence.units import Units, is_word
from umtkit.errors import ToolkitError
from umtkit.files import Lines
from umtkit.ragged import Floats, Ids, Ragged
from umtkit.similarity import unit_length
from umtkit.text.preprocess import TextSettings, tokenize

# Whole words and no spelling, since a mapping of embeddings has neither stems nor cognates.
_MATCHING = MatchingSettings(
    stem=0,
    spelling=0,
    sides=0.3,
    frequency=0.05,
    centred=True,
    rounds=15,
    first_vocabulary=100,
    learning_vocabulary=1000,
    vocabulary=1000,
)
_SEEN = 4  # times, for a string to count as part of a text's vocabulary
_COMPARED = 300  # of the most frequent words
_FEWEST_STRINGS = 50
_SPECTRUM_SHARE = 0.9


@dataclass(frozen=True)
class Signals:
    usable: float
    """The share of tokens in lines of a length that training keeps, on the side where it is lower."""
    shared_strings: int
    shared_words: float
    """The share of the source's running words that are in the target's vocabulary."""
    agreed: int
    """StemPairs of different words that the lexicons of both halves hold."""
    agreement: float
    """Those, as a share of the smaller lexicon's."""
    agreed_in_quarter: int
    closeness: float
    eigenvector_distance: float


def measure(languages: Sequence[str], texts: Sequence[Lines]) -> Signals:
    settings = TextSettings(min_tokens=3, max_tokens=80, lowercase=True)
    text = tokenize(languages[0], texts[0], languages[1], texts[1], settings)
    spellings = text.pipeline.vocabulary.spellings()
    source, target = (
        own[(own.lengths >= settings.min_tokens) & (own.lengths <= settings.max_tokens)]
        for own in (text.source, text.target)
    )
    for language, own in zip(languages, (source, target), strict=True):
        _check_size(language, own)
    first, second = _halves(source, target, spellings, parts=2)
    agreed, offered = _agreed(first, second)
    return Signals(
        min(len(source.values) / len(text.source.values), len(target.values) / len(text.target.values)),
        *_shared(Units.of(source, spellings), Units.of(target, spellings)),
        agreed=agreed,
        agreement=agreed / max(1, offered),
        agreed_in_quarter=_agreed(*_halves(source, target, spellings, parts=8))[0],
        closeness=(_closeness(first, second) + _closeness(second, first)) / 2,
        eigenvector_distance=(_eigenvector_distance(first) + _eigenvector_distance(second)) / 2,
    )


def _check_size(language: str, text: Ragged) -> None:
    if min(len(np.unique(part.values)) for part in _first_two(text, parts=8)) < _FEWEST_STRINGS:
        raise ToolkitError(
            f"the '{language}' text has too few words in lines of 3 to 80 tokens, which are all that "
            f"training keeps: an eighth of them has under {_FEWEST_STRINGS} different words. "
            "Give more varied text, with one sentence on each line"
        )


def _shared(source: Units, target: Units) -> tuple[int, float]:
    found = target.find(source.spellings)
    known = (found >= 0) & (target.counts[found] >= _SEEN)
    words = source.counts * np.fromiter(map(is_word, source.spellings), np.bool_)
    return int((known & (source.counts >= _SEEN)).sum()), float(words[known].sum() / max(1, words.sum()))


@dataclass(frozen=True, eq=False)
class _Half:
    """A part of each text, and the lexicon that they give."""

    source: StemContexts
    target: StemContexts
    size: int
    """So many of each side's most frequent words were matched."""
    pairs: list[tuple[str, str]]

    def translations(self) -> set[tuple[str, str]]:
        """Identical strings are the seeds, so finding them again would prove nothing."""
        return {(f, e) for f, e in self.pairs if f != e and is_word(f) and is_word(e)}


def _halves(source: Ragged, target: Ragged, spellings: Sequence[str], parts: int) -> Iterator[_Half]:
    for texts in zip(_first_two(source, parts), _first_two(target, parts), strict=True):
        size = min(_MATCHING.learning_vocabulary, *(len(np.unique(own.values)) for own in texts))
        settings = _MATCHING.model_copy(update={"learning_vocabulary": size, "vocabulary": size})
        x, z = (StemContexts.of(own, spellings, settings) for own in texts)
        # One pair is the edge of a line, which has no spelling.
        matched = [(f, e) for f, e in zip(*Matcher(x, z, settings).learn(), strict=True) if f < len(x.stems)]
        yield _Half(x, z, size, [(x.stems.spellings[f], z.stems.spellings[e]) for f, e in matched])


def _first_two(text: Ragged, parts: int) -> tuple[Ragged, Ragged]:
    size = len(text) // parts
    return text[:size], text[size : 2 * size]


def _agreed(first: _Half, second: _Half) -> tuple[int, int]:
    lexicons = first.translations(), second.translations()
    return len(lexicons[0] & lexicons[1]), min(map(len, lexicons))


def _closeness(learned: _Half, other: _Half) -> float:
    """How like its translation a word is, as a share of how like itself it is in the other half.

    Little text lowers both alike, and a distant domain only the first: this is Spearman's correction for
    attenuation. Each word is set against text that had no part in choosing its translation.
    """
    sides = learned.source, learned.target, other.source, other.target
    units = np.array(
        [side.stems.find([pair[n % 2] for pair in learned.pairs]) for n, side in enumerate(sides)]
    )
    units = units[:, (units >= 0).all(axis=0)]
    compared = (units < min(learned.size, other.size)).all(axis=0) & (units[0] < _COMPARED)
    if compared.sum() < 2:
        return 0.0
    x, z, other_x, other_z = (
        _vectors(side, own[compared], own) for side, own in zip(sides, units, strict=True)
    )
    itself = float(np.vdot(x, other_x)), float(np.vdot(z, other_z))
    return float(np.vdot(other_x, other_z)) / geometric_mean(itself) if min(itself) > 0 else 0.0


def _vectors(side: StemContexts, words: Ids, contexts: Ids) -> Floats:
    """Centred, since all words have the most frequent contexts in common."""
    vectors = side.contexts.profiles(contexts, _MATCHING.sides)[words].toarray()
    return np.asarray(vectors - vectors.mean(axis=0))


def _eigenvector_distance(half: _Half) -> float:
    """Between the Laplacian spectra of the two nearest-neighbour graphs (Søgaard et al. 2018)."""
    frequent = np.arange(half.size, dtype=np.int32)
    spectra = [
        _spectrum(_vectors(side, frequent[:_COMPARED], frequent)) for side in (half.source, half.target)
    ]
    k = min(int(np.searchsorted(own.cumsum(), _SPECTRUM_SHARE * own.sum())) + 1 for own in spectra)
    return float(np.square(spectra[0][:k] - spectra[1][:k]).sum())


def _spectrum(vectors: Floats) -> Floats:
    unit = unit_length(vectors)
    cosines = unit @ unit.T
    np.fill_diagonal(cosines, -np.inf)
    edges = np.eye(len(unit))[cosines.argmax(axis=1)]
    edges = np.maximum(edges, edges.T)
    return np.asarray(np.linalg.eigvalsh(np.diag(edges.sum(axis=1)) - edges)[::-1], np.float32)


if __name__ == "__main__":
    try:
        signals = measure(sys.argv[1::2], [Lines(Path(name)) for name in sys.argv[2::2]])
    except ToolkitError as error:
        print(json.dumps({"refused": str(error)}))
    else:
        print(json.dumps(asdict(signals)))
