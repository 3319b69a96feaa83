"""Learning from synthetic parallel text, whose target side is always real: tuning and refinement."""

from dataclasses import dataclass

from pydantic import NonNegativeInt, PositiveInt

from umtkit.ragged import Ragged
from umtkit.settings import Settings
from umtkit.smt.decoder import SearchSettings, Translator
from umtkit.smt.language_model import LanguageModel
from umtkit.smt.mert import MertSettings, mert
from umtkit.smt.training import PhraseSettings, train_table
from umtkit.text.preprocess import Bitext, Monolingual, TextSettings


class TuningSettings(Settings):
    held_out: PositiveInt = 10_000  # sentences of each language
    rounds: NonNegativeInt = 10


class RefinementSettings(Settings):
    rounds: NonNegativeInt = 3
    sentences: PositiveInt = 2_000_000


class BackTranslationSettings(Settings):
    text: TextSettings
    tuning: TuningSettings
    refinement: RefinementSettings
    phrase: PhraseSettings
    mert: MertSettings
    training_search: SearchSettings


@dataclass(frozen=True, eq=False)
class Translators:
    forward: Translator
    backward: Translator


@dataclass(frozen=True)
class BackTranslation:
    settings: BackTranslationSettings
    seed: int
    threads: int = 1

    def unsupervised_tuning(self, both: Translators, source: Monolingual, target: Monolingual) -> Translators:
        """Tune each direction in turn on text that the newest model of the other back-translated."""
        forward, backward = both.forward, both.backward
        for _ in range(self.settings.tuning.rounds):
            forward = self._tune(forward, backward, target)
            backward = self._tune(backward, forward, source)
        return Translators(forward, backward)

    def refine(self, reverse: Translator, target: Monolingual, lm: LanguageModel) -> Translator:
        """A new translator into `target`'s language, trained and tuned on `reverse`'s back-translations."""
        synthetic = self._back_translate(reverse, target.train[: self.settings.refinement.sentences])
        table = train_table(synthetic.cleaned(self.settings.text), self.settings.phrase)
        return self._tune(Translator.untuned(table, lm), reverse, target)

    def _tune(self, translator: Translator, reverse: Translator, target: Monolingual) -> Translator:
        dev = self._back_translate(reverse, target.dev)
        return mert(
            translator, dev, self.settings.mert, self.settings.training_search, self.seed, self.threads
        )

    def _back_translate(self, reverse: Translator, target: Ragged) -> Bitext:
        return Bitext(reverse.translate(target, self.settings.training_search, self.threads), target)
