"""A round of back-translation, in which both directions learn from one bitext."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import NonNegativeInt, PositiveInt

from umtkit.cooccurrence.anchors import anchored
from umtkit.cooccurrence.choices import Choices
from umtkit.cooccurrence.length import length_ratio, with_length
from umtkit.cooccurrence.mining import MiningSettings, mine
from umtkit.ragged import Ragged
from umtkit.settings import Settings
from umtkit.smt.decoder import SearchSettings, Translator
from umtkit.smt.language_model import LanguageModel
from umtkit.smt.training import PhraseSettings, align_words, extract_phrases
from umtkit.stats import count
from umtkit.text.preprocess import Bitext, Monolingual, TextSettings
from umtkit.unsupervised.back_translation import Translators

# Weights. Tuning them on back-translations would reward a model for agreeing with its own mistakes.
_TABLE, _ANCHORS = (0.1, 0.25, 0.2, 0.25), (0.2, 1.8)
_OTHERS = (0.5, -0.7, 0.3, 0.3, *[0.3] * 6)  # language model, words, phrases, distortion and reordering


class RoundSettings(Settings):
    rounds: NonNegativeInt = 3
    sentences: PositiveInt = 40_000
    held_out: PositiveInt = 200  # lines of each text, on which the length is fitted
    anchored: bool = True
    fit_length: bool = True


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
    mean_ratio: float  # of the two texts' mean lengths, before any line is dropped for its length
    settings: RefinerSettings
    threads: int = 1

    def refine(self, both: Translators) -> Translators:
        """From mined pairs, and each text with its translation."""
        settings, threads = self.settings, self.threads
        forward, backward = (
            self._translated(both.forward, self.source),
            self._translated(both.backward, self.target),
        )
        mined = mine(forward, backward, self.spellings, settings.mining)
        count("mined_pairs", len(mined.source))
        joint = Bitext(
            Ragged.joined([mined.source, forward.source, backward.target]),
            Ragged.joined([mined.target, forward.target, backward.source]),
        ).cleaned(settings.text)
        links = align_words(joint, threads=threads)
        ratio = length_ratio(self.mean_ratio, mined)
        swapped = Ragged(links.values.reshape(-1, 2)[:, ::-1].ravel(), links.offsets)
        there = self._learned(joint, links, self.choices[0], both.forward.lm)
        back = self._learned(Bitext(joint.target, joint.source), swapped, self.choices[1], both.backward.lm)
        return Translators(
            self._fitted(there, self.source, ratio), self._fitted(back, self.target, 1 / ratio)
        )

    def _learned(self, bitext: Bitext, links: Ragged, choices: Choices, lm: LanguageModel) -> Translator:
        table = extract_phrases(bitext, links, self.settings.phrase, self.threads)
        if not self.settings.refinement.anchored:
            return Translator(table, lm, np.array(_TABLE + _OTHERS, np.float32))
        weights = np.array(_TABLE + _ANCHORS + _OTHERS, np.float32)
        return Translator(anchored(table, choices, self.spellings), lm, weights)

    def _fitted(self, translator: Translator, source: Monolingual, ratio: float) -> Translator:
        if not self.settings.refinement.fit_length:
            return translator
        return with_length(translator, source.dev, ratio, self.settings.training_search, self.threads)

    def _translated(self, translator: Translator, text: Monolingual) -> Bitext:
        real = text.train[: self.settings.refinement.sentences]
        return Bitext(real, translator.translate(real, self.settings.training_search, self.threads))
