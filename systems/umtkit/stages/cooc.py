"""The stages of `cooc`, in the order in which they run."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from umtkit.contract.checkpoints import checkpointed
from umtkit.contract.recipe import TrainingJob, current_job
from umtkit.cooccurrence.choices import Choices, ChoiceSettings, best_forms, choices_of
from umtkit.cooccurrence.cognates import with_cognates
from umtkit.cooccurrence.lexicon import Lexicon, LexiconSettings, word_lexicon
from umtkit.cooccurrence.matching import Matcher, MatchingSettings, StemContexts
from umtkit.cooccurrence.refinement import Refiner, RefinerSettings
from umtkit.cooccurrence.table import TableSettings, first_translator
from umtkit.cooccurrence.units import lowered
from umtkit.ragged import Floats, Ids, Ragged
from umtkit.smt.decoder import Translators
from umtkit.stages.language_models import LanguageModels
from umtkit.stages.monolingual import MonolingualCorpus, read_corpora
from umtkit.stats import count, timed
from umtkit.text.casing import Casings
from umtkit.text.preprocess import Monolingual

log = logging.getLogger(__name__)

_FEW_SHARED_STRINGS = 30


@dataclass(frozen=True)
class MatchedStems:
    """Source stem `source[i]` translates as target stem `target[i]`."""

    source: Ids
    target: Ids

    def reversed(self) -> "MatchedStems":
        return MatchedStems(self.target, self.source)


@dataclass(frozen=True)
class InducedLexicon:
    """The scored translations of the words of `text`."""

    translations: Lexicon
    text: Ragged

    def lexicon(self, device: str = "cpu") -> dict[int, int]:
        return best_forms(self.translations, self.text, current_job().vocabulary, _casings())

    def lexicon_scores(self, lexicon: Mapping[int, int]) -> Floats:
        spellings, casing = current_job().vocabulary.spellings(), _casings()[0]
        candidates = (self.translations[lowered(spellings[word], casing)] for word in lexicon)
        return np.array([next(iter(scores.values())) for scores in candidates], np.float32)


@dataclass(frozen=True)
class WordTranslations:
    """The probability of each word's translations, in both directions, with the two texts."""

    forward: Choices
    backward: Choices
    source: Ragged
    target: Ragged


def preprocess(job: TrainingJob) -> tuple[MonolingualCorpus, MonolingualCorpus]:
    return read_corpora(job, held_out=job.integer("refinement_held_out"))


def count_contexts(corpus: MonolingualCorpus) -> StemContexts:
    """Count what occurs to the left of each stem, to its right, and in the same line."""
    spellings, (source_casing, target_casing) = current_job().vocabulary.spellings(), _casings()
    casing = source_casing if corpus.side == "source" else target_casing
    with timed("matching"):
        return StemContexts.of(_first_lines(corpus).train, spellings, _matching(), casing)


@checkpointed
def match_stems(x: StemContexts, z: StemContexts) -> MatchedStems:
    """Grow a dictionary of stems by self-learning, starting from the strings that both texts share."""
    with timed("matching"):
        matcher = Matcher(x, z, _matching())
        shared = len(matcher.identical()[0]) - 1  # One of the pairs is the line boundary.
        count("shared_strings", shared)
        if shared < _FEW_SHARED_STRINGS:
            log.warning(
                "The texts share only %d strings, which may be too few to start the matching.", shared
            )
        return MatchedStems(*matcher.learn())


@checkpointed
def induce_lexicon(x: StemContexts, z: StemContexts, pairs: MatchedStems) -> InducedLexicon:
    """Score translations for each word of `x`'s text, from contexts, spelling and cognates."""
    job = current_job()
    settings, spellings = LexiconSettings.from_params(job.params, "lexicon"), job.vocabulary.spellings()
    with timed("matching"):
        lexicon = word_lexicon(Matcher(x, z, _matching()), (pairs.source, pairs.target), spellings, settings)
        return InducedLexicon(with_cognates(lexicon, z.words(spellings).numbers, settings), x.text)


@checkpointed
def word_translations(forward: InducedLexicon, backward: InducedLexicon) -> WordTranslations:
    """Turn the lexicons' scores into probabilities of cased words. A word can also be copied."""
    job, source, target = current_job(), forward.text, backward.text
    settings = ChoiceSettings.from_params(job.params, "choice")
    with timed("induction"):
        return WordTranslations(
            choices_of(forward.translations, source, target, job.vocabulary, settings, _casings()),
            choices_of(backward.translations, target, source, job.vocabulary, settings, _casings()[::-1]),
            source,
            target,
        )


@checkpointed
def induce_phrase_tables(words: WordTranslations, lms: LanguageModels) -> Translators:
    """Build a word-for-word model for each direction, which can also add and drop function words."""
    job = current_job()
    settings, spellings = TableSettings.from_params(job.params, "table"), job.vocabulary.spellings()
    with timed("induction"):
        return Translators(
            first_translator(words.forward, words.source, words.target, lms.target, spellings, settings),
            first_translator(words.backward, words.target, words.source, lms.source, spellings, settings),
        )


def iterative_back_translation(
    models: Translators, words: WordTranslations, source: MonolingualCorpus, target: MonolingualCorpus
) -> Translators:
    """Train new models on back-translated and mined text. Each round is a stage `back-translation-N`."""
    job = current_job()
    refiner = Refiner(
        _first_lines(source),
        _first_lines(target),
        (words.forward, words.backward),
        job.vocabulary.spellings(),
        _casings(),
        target.mean_length / source.mean_length,
        RefinerSettings.from_sections(job.params),
    )
    for number in range(1, refiner.settings.refinement.rounds + 1):
        models = job.stage(f"back-translation-{number}", _refinement_round(number, refiner, models))
    return job.skip_stage(models)


@checkpointed
def _refinement_round(number: int, refiner: Refiner, models: Translators) -> Translators:
    with timed(f"refinement_{number}"):
        return refiner.refine(models, current_job().threads)


def _first_lines(corpus: Monolingual) -> Monolingual:
    """The part of a corpus that is used for everything except the language model."""
    return Monolingual(corpus.train[: current_job().integer("matching_lines")], corpus.dev)


def _casings() -> Casings:
    pipeline = current_job().pipeline
    return pipeline.source.casing, pipeline.target_casing


def _matching() -> MatchingSettings:
    return MatchingSettings.from_params(current_job().params, "matching")
