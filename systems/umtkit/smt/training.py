"""From parallel text to a phrase table, by Moses' recipe."""

from typing import Annotated

from pydantic import Field, PositiveInt

from umtkit import _native
from umtkit.ragged import Ragged
from umtkit.settings import Settings
from umtkit.smt.phrase_table import PhraseTable
from umtkit.text.preprocess import Bitext


class PhraseSettings(Settings):
    max_length: Annotated[int, Field(ge=1, le=20)] = 7
    max_entries: PositiveInt = 100  # for each source phrase, by p(e|f)
    min_probability: Annotated[float, Field(ge=0, le=1)] = 0.0


def train_table(bitext: Bitext, settings: PhraseSettings) -> PhraseTable:
    return extract_phrases(bitext, align_words(bitext), settings)


def align_words(bitext: Bitext, iterations: int = 5) -> Ragged:
    """fast_align's model both ways, joined by grow-diag-final-and. A row is source, target, source, ..."""
    forward = Ragged(_native.align(bitext.source, bitext.target, iterations), bitext.target.offsets)
    backward = Ragged(_native.align(bitext.target, bitext.source, iterations), bitext.source.offsets)
    return Ragged(*_native.symmetrise(forward, backward))


def extract_phrases(bitext: Bitext, links: Ragged, settings: PhraseSettings) -> PhraseTable:
    """All phrase pairs that agree with the links, with four scores and msd-bidirectional-fe reordering."""
    sources, first, targets, scores, reordering = _native.extract_phrases(
        bitext.source,
        bitext.target,
        links,
        settings.max_length,
        settings.max_entries,
        settings.min_probability,
    )
    return PhraseTable(
        Ragged(*sources), first, Ragged(*targets), scores.reshape(-1, 4), reordering.reshape(-1, 6)
    )
