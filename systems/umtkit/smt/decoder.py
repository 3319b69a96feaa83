"""A phrase-based translator and its search."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from umtkit import _native
from umtkit.ragged import Floats, Ids, Ragged
from umtkit.settings import Settings
from umtkit.smt.language_model import LanguageModel
from umtkit.smt.phrase_table import PhraseTable

LONGEST_SEGMENT = 500  # tokens; longer lines are translated piece by piece, which bounds the search's memory
_RERANKED_TOKENS = 2**22  # of all the candidates that are in memory together


class SearchSettings(Settings):
    options: int  # translations tried for each source phrase
    stack: int
    pop_limit: int  # cube pruning's pops for each stack; 0 is plain stack search
    distortion_limit: int
    beam: float = (
        11.5  # Moses' threshold of 1e-5, as a difference of scores. No system has it as a parameter.
    )


@dataclass(frozen=True)
class Candidates:
    """A row for each candidate translation. The candidates of a sentence are adjacent, best first."""

    sentence: Ids
    words: Ragged
    scores: Floats
    features: Floats  # [candidates, features]
    spans: Ragged  # the lengths of its source phrases

    def best(self) -> Ragged:
        return self.words[np.diff(self.sentence, prepend=-1) > 0]

    def chosen_by(self, scores: Floats) -> "Candidates":
        """Only the candidate of each sentence that has the highest of these scores."""
        rows = np.lexsort((-scores, self.sentence))[np.diff(self.sentence, prepend=-1) > 0]
        return Candidates(
            self.sentence[rows], self.words[rows], scores[rows], self.features[rows], self.spans[rows]
        )


@dataclass(frozen=True)
class Reranker:
    """Adds a score of the target words alone to each sentence's best candidates."""

    candidates: int
    score: Callable[[Ragged], Floats]


@dataclass(frozen=True, eq=False)
class Translator:
    """A log-linear model for one direction.

    The order of the weights is: the table's scores, the language model, the word penalty, the phrase penalty,
    distortion, and the table's reordering scores.
    """

    table: PhraseTable
    lm: LanguageModel
    weights: Floats

    @staticmethod
    def untuned(table: PhraseTable, lm: LanguageModel) -> "Translator":
        """A translator with Moses' default weights."""
        weights = [0.2] * table.scores.shape[1] + [0.5, -1, 0.2, 0.3] + [0.3] * table.reordering.shape[1]
        return Translator(table, lm, np.array(weights, np.float32))

    def best_words(self) -> dict[int, tuple[int, float]]:
        """Each source word's best translation of one word, with the weighted sum of its table's scores."""
        best: dict[int, tuple[int, float]] = {}
        for part in self.table.parts():
            rows = part.source_of_entry()
            entries = np.flatnonzero((part.sources.lengths[rows] == 1) & (part.targets.lengths == 1))
            scores = part.scores[entries] @ self.weights[: part.scores.shape[1]]
            order = np.argsort(-scores, kind="stable")
            chosen = order[np.unique(rows[entries[order]], return_index=True)[1]]
            sources = part.sources.values[part.sources.offsets[rows[entries[chosen]]]]
            targets = part.targets.values[part.targets.offsets[entries[chosen]]]
            best.update(
                zip(
                    sources.tolist(), zip(targets.tolist(), scores[chosen].tolist(), strict=True), strict=True
                )
            )
        return best

    def n_best(self, sentences: Ragged, n: int, search: SearchSettings, threads: int = 1) -> Candidates:
        """Up to `n` distinct translations of each sentence. A word that the table lacks is copied."""
        model = self.table, self.table.longest_source, self.lm.native, self.weights
        sentence, words, scores, features, spans = _native.decode(
            sentences, *model, n_best=n, threads=threads, **search.model_dump()
        )
        features = features.reshape(-1, len(self.weights))
        return Candidates(sentence, Ragged(*words), scores, features, Ragged(*spans))

    def translate(
        self,
        sentences: Ragged,
        search: SearchSettings,
        threads: int = 1,
        *,
        spans: list[int] | None = None,
        reranker: Reranker | None = None,
    ) -> Ragged:
        """The best translations. The length of every source phrase that they use is added to `spans`."""
        n = reranker.candidates if reranker else 1

        def best(pieces: Ragged) -> Ragged:
            candidates = self.n_best(pieces, n, search, threads)
            if reranker:
                candidates = candidates.chosen_by(candidates.scores + reranker.score(candidates.words))
            if spans is not None:
                spans.extend(candidates.spans.values.tolist())
            return candidates.words

        blocks = sentences.blocks(_RERANKED_TOKENS // n + 1 if reranker else None)
        translations = Ragged.joined(block.in_pieces(LONGEST_SEGMENT, best) for block in blocks)
        self.table.release()
        return translations


@dataclass(frozen=True, eq=False)
class Translators:
    """A model for each direction. `forward` translates from the source language."""

    forward: Translator
    backward: Translator
