"""A round of back-translation, in which both directions learn from one bitext."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from umtkit.cooccurrence.anchors import anchored
from umtkit.cooccurrence.choices import Choices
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
_TABLE, _ANCHORS = (0.1, 0.25, 0.2, 0.25), (0.2, 1.8)
_OTHERS = (0.5, -0.7, 0.3, 0.3, *[0.3] * 6)  # language model, words, phrases, distortion and reordering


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
    choices: tuple[Choices, Choices]  # forward and backward
    spellings: Sequence[str]
    casings: Casings
    mean_ratio: float  # the target text's mean line length divided by the source text's
    settings: RefinerSettings

    def refine(self, models: Translators, threads: int = 1) -> Translators:
        """Train new models on the mined pairs, and on each text paired with its translation."""
        forward = self._translate(models.forward, self.source, threads)
        backward = self._translate(models.backward, self.target, threads)
        mined = mine(forward, backward, self.spellings, self.settings.mining, self.casings)
        count("mined_pairs", len(mined.source))
        bitext = Bitext(
            Ragged.joined([mined.source, forward.source, backward.target]),
            Ragged.joined([mined.target, forward.target, backward.source]),
        ).cleaned(self.settings.text)
        links = align_words(bitext, threads=threads)
        swapped_bitext = Bitext(bitext.target, bitext.source)
        swapped_links = Ragged(links.values.reshape(-1, 2)[:, ::-1].ravel(), links.offsets)
        new_forward = self._train(bitext, links, self.choices[0], models.forward.lm, threads)
        new_backward = self._train(
            swapped_bitext, swapped_links, self.choices[1], models.backward.lm, threads
        )
        if self.settings.refinement.fit_length:
            ratio, search = length_ratio(self.mean_ratio, mined), self.settings.training_search
            new_forward = with_length(new_forward, self.source.dev, ratio, search, threads)
            new_backward = with_length(new_backward, self.target.dev, 1 / ratio, search, threads)
        return Translators(new_forward, new_backward)

    def _train(
        self, bitext: Bitext, links: Ragged, choices: Choices, lm: LanguageModel, threads: int
    ) -> Translator:
        table = extract_phrases(bitext, links, self.settings.phrase, threads)
        if not self.settings.refinement.anchored:
            return Translator(table, lm, np.array(_TABLE + _OTHERS, np.float32))
        weights = np.array(_TABLE + _ANCHORS + _OTHERS, np.float32)
        return Translator(anchored(table, choices, self.spellings), lm, weights)

    def _translate(self, translator: Translator, text: Monolingual, threads: int) -> Bitext:
        real = text.train[: self.settings.refinement.sentences]
        return Bitext(real, translator.translate(real, self.settings.training_search, threads))
