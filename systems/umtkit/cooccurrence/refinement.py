"""A round of back-translation, in which both directions learn from one bitext."""

from dataclasses import dataclass

import numpy as np

from umtkit.cooccurrence.anchors import Anchors
from umtkit.cooccurrence.length import length_ratio, with_length
from umtkit.cooccurrence.mining import MiningSettings, mine
from umtkit.ragged import Ragged
from umtkit.settings import Settings
from umtkit.smt.decoder import SearchSettings, Translator, Translators
from umtkit.smt.language_model import LanguageModel
from umtkit.smt.training import PhraseSettings, align_words, extract_phrases
from umtkit.stats import count
from umtkit.text.casing import Casings
from umtkit.text.preprocess import Bitext, Monolingual, TextSettings

# The weights are fixed. Tuning on back-translations would reward a model for agreeing with its own mistakes.
_TABLE, _ANCHORS = (0.1, 0.15, 0.15, 0.35), (0.3, 1.5)
_OTHERS = (0.55, -0.3, -0.1, 0.6, *[0.2] * 6)  # language model, words, phrases, distortion and reordering
# How far the word penalty may move. A learned table pads or cuts a sentence badly if it moves far.
_FIRST_PENALTY, _LEARNED_PENALTY = 1.6, 0.8
_MIN_SENTENCES = 15_000  # An early round translates fewer lines than the last, but at least so many.


class RoundSettings(Settings):
    rounds: int
    sentences: int
    anchored: bool
    fit_length: bool


class RefinerSettings(Settings):
    text: TextSettings
    refinement: RoundSettings
    mining: MiningSettings
    phrase: PhraseSettings
    training_search: SearchSettings


@dataclass(frozen=True, eq=False)
class Refiner:
    source: Monolingual
    target: Monolingual
    anchors: Anchors
    casings: Casings
    ratio: float  # the expected number of target tokens for each source token
    settings: RefinerSettings

    def refine(self, models: Translators, number: int, threads: int = 1) -> Translators:
        """Train new models on the mined pairs, and on each text paired with its translation.

        Each round translates twice as many lines as the one before. The last keeps the old backward model.
        """
        rounds, search = self.settings.refinement, self.settings.training_search
        lines = max(rounds.sentences >> (rounds.rounds - number), min(rounds.sentences, _MIN_SENTENCES))
        forward, backward = (
            Bitext(text.train[:lines], model.translate(text.train[:lines], search, threads))
            for model, text in ((models.forward, self.source), (models.backward, self.target))
        )
        if number == rounds.rounds:  # No later step translates backward.
            models.backward.lm.free_index()
        mined = mine(forward, backward, self.anchors.spellings, self.settings.mining, self.casings)
        count("mined_pairs", len(mined.source))
        bitext = Bitext(
            Ragged.joined([mined.source, forward.source, backward.target]),
            Ragged.joined([mined.target, forward.target, backward.source]),
        ).cleaned(self.settings.text)
        links, ratio = align_words(bitext, threads=threads), length_ratio(self.ratio, mined)
        new_forward = self._train(bitext, links, self.anchors, models.forward.lm, threads)
        new_forward = self.with_length(new_forward, self.source, ratio, threads)
        if number == rounds.rounds:
            return Translators(new_forward, models.backward)
        swapped_links = Ragged(links.values.reshape(-1, 2)[:, ::-1].ravel(), links.offsets)
        new_backward = self._train(
            Bitext(bitext.target, bitext.source),
            swapped_links,
            self.anchors.reversed(),
            models.backward.lm,
            threads,
        )
        return Translators(new_forward, self.with_length(new_backward, self.target, 1 / ratio, threads))

    def with_length(
        self, translator: Translator, text: Monolingual, ratio: float, threads: int
    ) -> Translator:
        if not self.settings.refinement.fit_length:
            return translator
        is_learned = translator.table.reordering.shape[1] > 0
        max_change = _LEARNED_PENALTY if is_learned else _FIRST_PENALTY
        return with_length(translator, text.dev, ratio, max_change, self.settings.training_search, threads)

    def _train(
        self, bitext: Bitext, links: Ragged, anchors: Anchors, lm: LanguageModel, threads: int
    ) -> Translator:
        table = extract_phrases(bitext, links, self.settings.phrase, threads)
        if not self.settings.refinement.anchored:
            return Translator(table, lm, np.array(_TABLE + _OTHERS, np.float32))
        table = anchors.anchored(anchors.filled(table, bitext.source))
        return Translator(table, lm, np.array(_TABLE + _ANCHORS + _OTHERS, np.float32))
