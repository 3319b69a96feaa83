"""Tuning and refinement. Both learn from synthetic parallel text, whose target side is real."""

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

    def unsupervised_tuning(
        self, models: Translators, source: Monolingual, target: Monolingual
    ) -> Translators:
        """Tune each direction in turn against the newest model of the other."""
        pair, texts = [models.forward, models.backward], [source, target]
        for tuned, fixed in [(0, 1), (1, 0)] * self.settings.tuning.rounds:
            before = pair[tuned]
            pair[tuned] = self._tune(before, pair[fixed], texts[tuned], texts[fixed])
            if self.settings.tuning.objective == "round-trip" and same_weights(before, pair[tuned]):
                break
        return Translators(*pair)

    def refine(
        self, reverse: Translator, source: Monolingual, target: Monolingual, lm: LanguageModel
    ) -> Translator:
        """A new translator into `target`'s language, trained and tuned on `reverse`'s back-translations."""
        table = self._extract(reverse, target, self.settings.phrase)
        return self._tune(Translator.untuned(table, lm), reverse, source, target)

    def refine_jointly(self, models: Translators, source: Monolingual, target: Monolingual) -> Translators:
        """New translators with default weights, from the phrase pairs that both directions extract."""
        unpruned = self.settings.phrase.model_copy(update={"max_entries": 2**31})
        forward = self._extract(models.backward, target, unpruned)
        backward = self._extract(models.forward, source, unpruned)
        entries = self.settings.phrase.max_entries
        return Translators(
            Translator.untuned(joint_table(forward, backward, entries), models.forward.lm),
            Translator.untuned(joint_table(backward, forward, entries), models.backward.lm),
        )

    def _extract(self, reverse: Translator, target: Monolingual, settings: PhraseSettings) -> PhraseTable:
        synthetic = self._back_translate(reverse, target.train[: self.settings.refinement.sentences])
        return train_table(synthetic.cleaned(self.settings.text), settings, self.threads)

    def _tune(
        self, translator: Translator, reverse: Translator, source: Monolingual, target: Monolingual
    ) -> Translator:
        search = self.settings.training_search
        if self.settings.tuning.objective == "round-trip":
            trips = RoundTrips(reverse, source.dev, target.dev, search, self.threads)
            return trips.tune(translator, self.settings.mert, self.seed)
        dev = self._back_translate(reverse, target.dev)
        return mert(translator, dev, self.settings.mert, search, self.seed, self.threads)

    def _back_translate(self, reverse: Translator, target: Ragged) -> Bitext:
        return Bitext(reverse.translate(target, self.settings.training_search, self.threads), target)
