"""Learning from synthetic parallel text, whose target side is always real: tuning and refinement."""

from dataclasses import dataclass

from umtkit.ragged import Ragged
from umtkit.settings import Settings
from umtkit.smt.decoder import SearchSettings, Translator, Translators
from umtkit.smt.language_model import LanguageModel
from umtkit.smt.mert import MertSettings, mert, same_weights
from umtkit.smt.phrase_table import PhraseTable
from umtkit.smt.training import PhraseSettings, train_table
from umtkit.text.preprocess import Bitext, Monolingual, TextSettings
from umtkit.unsupervised.joint_table import joint_table
from umtkit.unsupervised.round_trip import RoundTrips


class TuningSettings(Settings):
    rounds: int
    objective: str  # "back-translation" as in 2018, or "round-trip" as in 2019


class RefinementSettings(Settings):
    rounds: int
    sentences: int
    joint: bool  # Train both directions together, as in 2019.


class BackTranslationSettings(Settings):
    text: TextSettings
    tuning: TuningSettings
    refinement: RefinementSettings
    phrase: PhraseSettings
    mert: MertSettings
    training_search: SearchSettings


@dataclass(frozen=True)
class BackTranslation:
    settings: BackTranslationSettings
    seed: int
    threads: int = 1

    def unsupervised_tuning(self, both: Translators, source: Monolingual, target: Monolingual) -> Translators:
        """Tune each direction in turn against the newest model of the other."""
        models, texts = [both.forward, both.backward], [source, target]
        for own, other in [(0, 1), (1, 0)] * self.settings.tuning.rounds:
            before = models[own]
            models[own] = self._tune(before, models[other], texts[own], texts[other])
            if self.settings.tuning.objective == "round-trip" and same_weights(before, models[own]):
                break
        return Translators(*models)

    def refine(
        self, reverse: Translator, source: Monolingual, target: Monolingual, lm: LanguageModel
    ) -> Translator:
        """A new translator into `target`'s language, trained and tuned on `reverse`'s back-translations."""
        table = self._extract(reverse, target, self.settings.phrase)
        return self._tune(Translator.untuned(table, lm), reverse, source, target)

    def refine_jointly(self, both: Translators, source: Monolingual, target: Monolingual) -> Translators:
        """New translators with default weights, from the phrase pairs that both directions extract."""
        uncut = self.settings.phrase.model_copy(update={"max_entries": 2**31})
        forward, backward = (
            self._extract(both.backward, target, uncut),
            self._extract(both.forward, source, uncut),
        )
        return Translators(
            Translator.untuned(
                joint_table(forward, backward, self.settings.phrase.max_entries), both.forward.lm
            ),
            Translator.untuned(
                joint_table(backward, forward, self.settings.phrase.max_entries), both.backward.lm
            ),
        )

    def _extract(self, reverse: Translator, target: Monolingual, settings: PhraseSettings) -> PhraseTable:
        synthetic = self.back_translate(reverse, target.train[: self.settings.refinement.sentences])
        return train_table(synthetic.cleaned(self.settings.text), settings, self.threads)

    def _tune(
        self, translator: Translator, reverse: Translator, source: Monolingual, target: Monolingual
    ) -> Translator:
        search = self.settings.training_search
        if self.settings.tuning.objective == "round-trip":
            trips = RoundTrips(reverse, source.dev, target.dev, search, self.threads)
            return trips.tune(translator, self.settings.mert, self.seed)
        dev = self.back_translate(reverse, target.dev)
        return mert(translator, dev, self.settings.mert, search, self.seed, self.threads)

    def back_translate(self, reverse: Translator, target: Ragged) -> Bitext:
        return Bitext(reverse.translate(target, self.settings.training_search, self.threads), target)
