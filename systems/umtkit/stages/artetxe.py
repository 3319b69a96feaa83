"""The stages of Artetxe, Labaka and Agirre (2018, 2019), in the order in which they run."""

import logging
from dataclasses import replace

from umtkit.contract.checkpoints import cached, checkpointed
from umtkit.contract.model import NeuralModel
from umtkit.contract.recipe import TrainingJob, current_job
from umtkit.smt.decoder import Translator, Translators
from umtkit.smt.language_model import LanguageModel
from umtkit.stages.language_models import LanguageModels
from umtkit.stages.monolingual import MonolingualCorpus, read_corpora
from umtkit.stats import timed
from umtkit.text.preprocess import Monolingual
from umtkit.unsupervised.back_translation import BackTranslation, BackTranslationSettings
from umtkit.unsupervised.backends import backend_for
from umtkit.unsupervised.induction import InductionSettings, induce_tables
from umtkit.unsupervised.phrase2vec import Embeddings, EmbeddingSettings, train_embeddings
from umtkit.unsupervised.vecmap import MappingSettings, SharedSpace, map_embeddings

log = logging.getLogger(__name__)


def preprocess(job: TrainingJob) -> tuple[MonolingualCorpus, MonolingualCorpus]:
    return read_corpora(job, held_out=job.integer("tuning_held_out"))


@cached
def phrase2vec(corpus: MonolingualCorpus) -> Embeddings:
    """Train skip-gram embeddings of one language's words, bigrams and trigrams."""
    job = current_job()
    # With one seed for both languages, words of equal frequency rank would start from the same vector.
    seed = 2 * job.seed if corpus.side == "source" else 2 * job.seed + 1
    settings = EmbeddingSettings.from_params(job.params, "embedding")
    with timed(f"{corpus.side}_embeddings"):
        return train_embeddings(corpus.train, settings, seed, job.threads)


@cached
def vecmap(x: Embeddings, z: Embeddings) -> SharedSpace:
    """Map the source embeddings `x` and the target embeddings `z` into one space, by self-learning."""
    job = current_job()
    settings = MappingSettings.from_params(job.params, "mapping")
    with timed("mapping"):
        return map_embeddings(x, z, settings, job.seed, backend_for(job.device))


@cached
def induce_phrase_tables(space: SharedSpace, lms: LanguageModels) -> Translators:
    """Build a model for each direction from nearest neighbours in the space, with Moses' default weights."""
    job = current_job()
    settings = InductionSettings.from_params(job.params, "induction")
    with timed("induction"):
        tables = induce_tables(space, job.vocabulary, settings, job.seed, backend_for(job.device))
    return Translators(
        Translator.untuned(tables.forward, lms.target), Translator.untuned(tables.backward, lms.source)
    )


@cached
def unsupervised_tuning(
    models: Translators, source: Monolingual, target: Monolingual, timed_as: str = "tuning"
) -> Translators:
    """Tune each direction in turn, on held-out text that the other direction translates."""
    with timed(timed_as):
        return _back_translation().unsupervised_tuning(models, source, target)


def iterative_back_translation(models: Translators, source: Monolingual, target: Monolingual) -> Translators:
    """Train new models on back-translated text. Each round is saved as a stage `back-translation-N`.

    Without `refinement_joint`, the result keeps the backward model that it was given.
    """
    job, settings = current_job(), _back_translation().settings.refinement
    for number in range(1, settings.rounds + 1):
        if settings.joint:
            models = _joint_round(number, models, source, target)
            if number < settings.rounds:  # The last round keeps the default weights.
                models = unsupervised_tuning(models, source, target, timed_as=f"tuning_{number}")
        else:
            forward = _alternating_round(number, models, source, target)
            # A checkpoint has its own copy of the language model, for which the decoder would build an index.
            models = Translators(replace(forward, lm=models.forward.lm), models.backward)
        job.stage(f"back-translation-{number}", models)
    if settings.joint:
        job.model.add_reverse(models.backward)
    return job.skip_stage(models)


@cached
def _joint_round(number: int, models: Translators, source: Monolingual, target: Monolingual) -> Translators:
    """A round as in 2019: both directions learn at once."""
    with timed(f"refinement_{number}"):
        return _back_translation().refine_jointly(models, source, target)


@cached
def _alternating_round(
    number: int, models: Translators, source: Monolingual, target: Monolingual
) -> Translator:
    """A round as in 2018: the backward model learns from the forward one, which then learns from it."""
    backward = models.backward
    if number > 1:
        trained = _train_backward(f"reverse_{number - 1}", models.forward, source, target, backward.lm)
        backward = replace(trained, lm=backward.lm)
    with timed(f"refinement_{number}"):
        return _back_translation().refine(backward, source, target, models.forward.lm)


@checkpointed
def _train_backward(
    timed_as: str, forward: Translator, source: Monolingual, target: Monolingual, source_lm: LanguageModel
) -> Translator:
    with timed(timed_as):
        return _back_translation().refine(forward, target, source, source_lm)


def nmt_hybridisation(
    models: Translators, source: Monolingual, target: Monolingual
) -> NeuralModel | Translators:
    """Train Transformers on back-translations that come first from SMT and later from each other.

    If the parameter `neural` is false, the stage is skipped.
    """
    job = current_job()
    if not job.params["neural"]:
        log.warning("The neural stage is off, so the last stage is SMT's; system.neural=true turns it on.")
        return job.skip_stage(models)
    from umtkit.stages.hybridisation import train_hybrid  # It imports torch, which is optional.

    backward = models.backward
    if not _back_translation().settings.refinement.joint:
        backward = _train_backward("reverse", models.forward, source, target, backward.lm)
    return train_hybrid(Translators(models.forward, backward), source, target)


def _back_translation() -> BackTranslation:
    job = current_job()
    return BackTranslation(BackTranslationSettings.from_sections(job.params), job.seed, job.threads)
