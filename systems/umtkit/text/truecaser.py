"""Moses-style truecasing: a sentence's first word takes the casing that it has elsewhere."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from umtkit.ragged import Offsets, Ragged
from umtkit.text.casing import DEFAULT_CASING, Casing
from umtkit.vocabulary import MARKERS, Vocabulary

_SENTENCE_ENDS = ".?!"
_OPENERS = "([\"'«“‘„¿¡-–—"


def first_words(text: Ragged, forms: Vocabulary) -> Offsets:
    """The index in `text.values` of each sentence's first word."""
    counted = np.isin(text.values, forms.known(_OPENERS), invert=True)
    rest = text.where(counted)
    ends = np.isin(rest.values, forms.known(_SENTENCE_ENDS))
    starts = np.concatenate([[True], ends])
    starts[rest.offsets] = True
    return np.compress(starts[:-1] & ~ends, np.flatnonzero(counted))


@dataclass(frozen=True)
class Truecaser:
    forms: Mapping[str, str]  # a lowercased word -> its most frequent form away from sentence starts

    @staticmethod
    def learn(text: Ragged, forms: Vocabulary, casing: Casing) -> "Truecaser":
        counts = np.zeros(len(forms), np.int64)
        for block in text.blocks():
            counts += np.bincount(np.delete(block.values, first_words(block, forms)), minlength=len(forms))
        rarest_first = sorted(zip(counts[len(MARKERS) :].tolist(), forms.words(), strict=True))
        return Truecaser({casing.lower(form): form for count, form in rarest_first if count})

    def at_start(self, form: str, casing: Casing) -> str:
        return self.forms.get(casing.lower(form), form)


def recase(
    translations: Sequence[Sequence[str]], sources: Sequence[Sequence[str]], casing: Casing = DEFAULT_CASING
) -> list[list[str]]:
    """Capitalise each sentence of a translation, unless its source begins in lower case."""
    cased = [list(tokens) for tokens in translations]
    for tokens, starts, source, source_starts in zip(
        cased, _starts(cased), sources, _starts(sources), strict=True
    ):
        starts_in_lower_case = bool(source_starts) and source[source_starts[0]][0].islower()
        if not starts_in_lower_case:
            for position in starts:
                tokens[position] = casing.capitalise(tokens[position])
    return cased


def _starts(lines: Sequence[Sequence[str]]) -> Ragged:
    """For each line, the position of the first word of each of its sentences."""
    forms = Vocabulary()
    text = forms.encode(lines)
    places = first_words(text, forms)
    return Ragged(text.positions()[places].astype(np.int32), np.searchsorted(places, text.offsets))
