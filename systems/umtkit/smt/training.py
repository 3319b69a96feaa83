"""Word alignment and phrase extraction, as in Moses."""

import numpy as np
from numpy.typing import NDArray

from umtkit import _native
from umtkit.compressed import to_half_precision
from umtkit.memory import give_back_free_memory
from umtkit.ragged import Ragged, spans
from umtkit.settings import Settings
from umtkit.smt.phrase_table import PhraseTable
from umtkit.spool import Buckets
from umtkit.text.preprocess import Bitext
from umtkit.threads import in_threads

_BUCKET_OCCURRENCES = 2**18  # few enough to be sorted in a processor's cache
_MAX_BUCKETS = 1024


class PhraseSettings(Settings):
    max_length: int
    max_entries: int  # for each source phrase, ranked by p(e|f)
    min_probability: float = 0  # Systems that have no `phrase_min_probability` keep every pair.


def train_table(bitext: Bitext, settings: PhraseSettings, threads: int = 1) -> PhraseTable:
    return extract_phrases(bitext, align_words(bitext, threads=threads), settings, threads)


def align_words(bitext: Bitext, iterations: int = 5, threads: int = 1) -> Ragged:
    """Align both directions with fast_align's model, and join them by grow-diag-final-and.

    A row of the result lists the links of a sentence pair, as source position, target position, and so on.
    """

    def align(sides: tuple[Ragged, Ragged]) -> Ragged:
        given, predicted = sides
        return Ragged(_native.align(given, predicted, iterations), predicted.offsets)

    def symmetrise(rows: slice) -> Ragged:
        return Ragged(*_native.symmetrise(forward[rows], backward[rows]))

    give_back_free_memory()  # The decoder has often just freed its many small blocks.
    forward, backward = in_threads(
        align, [(bitext.source, bitext.target), (bitext.target, bitext.source)], threads
    )
    return Ragged.joined(in_threads(symmetrise, spans(forward.offsets, 2**16), threads))


def extract_phrases(bitext: Bitext, links: Ragged, settings: PhraseSettings, threads: int = 1) -> PhraseTable:
    """Extract the pairs that agree with the links, with four scores and msd-bidirectional-fe reordering.

    The pairs are grouped on disk twice: by target phrase for p(f|e), and then by source phrase for p(e|f).
    """
    source, target, longest = bitext.source, bitext.target, settings.max_length
    count = min(_MAX_BUCKETS, len(target.values) * longest // _BUCKET_OCCURRENCES + 1)
    weights = _native.LexicalWeights(source, target, links)
    by_target, by_source = Buckets(count), Buckets(count)

    def score(pairs: NDArray[np.uint8]) -> PhraseTable:
        keys, sources, first, targets, scores, reordering = _native.score_pairs(
            pairs, count, source, target, settings.max_entries, settings.min_probability
        )
        scores = to_half_precision(scores).reshape(-1, 4)
        return PhraseTable(keys, Ragged(*sources), first, Ragged(*targets), scores, reordering.reshape(-1, 6))

    for records in in_threads(
        lambda rows: _native.find_occurrences(
            source, target, links, weights, rows.start, rows.stop, longest, count
        ),
        spans(target.offsets, len(target.values) // count + 1),
        threads,
    ):
        by_target.add(*records)
    for records in in_threads(
        lambda occurrences: _native.count_pairs(occurrences, count), by_target, threads
    ):
        by_source.add(*records)
    return PhraseTable.joined(in_threads(score, by_source, threads))
