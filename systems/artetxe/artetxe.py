"""Unsupervised MT (Artetxe et al. 2018, 2019), stage by stage as in Figure 1 of Marchisio et al."""

import logging
from dataclasses import dataclass

from umtkit.contract.job import Job, run
from umtkit.contract.model import ModelWriter
from umtkit.contract.shelf import Shelf
from umtkit.neural.settings import HybridisationSettings
from umtkit.smt.decoder import Translator
from umtkit.smt.estimator import Estimator
from umtkit.smt.kneser_ney import LanguageModelSettings
from umtkit.text.pipeline import TextPipeline
from umtkit.text.preprocess import Monolingual, clean_and_split, tokenize
from umtkit.unsupervised.back_translation import BackTranslation, BackTranslationSettings, Translators
from umtkit.unsupervised.induction import InductionSettings, induce_tables
from umtkit.unsupervised.phrase2vec import EmbeddingSettings, phrase2vec
from umtkit.unsupervised.similarity import CPU, Backend
from umtkit.unsupervised.vecmap import MappingSettings, SharedSpace, vecmap

log = logging.getLogger("umtkit.artetxe")


class Params(BackTranslationSettings):
    embedding: EmbeddingSettings
    mapping: MappingSettings
    lm: LanguageModelSettings
    induction: InductionSettings


def train(job: Job) -> None:
    params, neural = Params.from_sections(job.params), HybridisationSettings.from_sections(job.params)
    model = ModelWriter(job.model, job.stats)
    estimator = Estimator.for_texts([job.lines("src"), job.lines("trg")], params.lm, job.scratch)
    if job.until != "lexicon":
        estimator.check()

    text = tokenize(job.src_lang, job.lines("src"), job.trg_lang, job.lines("trg"), params.text)
    source = clean_and_split(job.src_lang, text.source, params.text, params.tuning.held_out, job.seed)
    target = clean_and_split(job.trg_lang, text.target, params.text, params.tuning.held_out, job.seed)
    learner = BackTranslation(params, job.seed, job.threads)
    stages = Stages(
        job, params, model, text.pipeline, source, target, estimator, learner, _backend(job.device)
    )

    shelf = Shelf(job.paths.get("cache"), params.model_dump(), job.seed, estimator.name)
    if job.until == "lexicon":
        stages.mapping()
    else:
        if not model.take_from(shelf):
            refine = stages.joint_refinement if params.refinement.joint else stages.refinement
            refine(stages.tuning(stages.induction(stages.mapping())))
            model.put_on(shelf)
        if job.params["neural"]:
            stages.hybridisation(neural)
        else:
            log.warning(
                "The neural stage is off, so the last stage is SMT's; system.neural=true turns it on."
            )
    model.finish(text.pipeline)


@dataclass(frozen=True)
class Stages:
    job: Job
    params: Params
    model: ModelWriter
    text: TextPipeline
    source: Monolingual
    target: Monolingual
    estimator: Estimator
    learner: BackTranslation
    backend: Backend

    def mapping(self) -> SharedSpace:
        step, settings, seed, threads = (
            self.model.step,
            self.params.embedding,
            self.job.seed,
            self.job.threads,
        )
        # Each language has its own seed: a shared one would give words of equal rank the same first vector.
        x = step("source_embeddings", phrase2vec, self.source.train, settings, 2 * seed, threads)
        z = step("target_embeddings", phrase2vec, self.target.train, settings, 2 * seed + 1, threads)
        space = step("mapping", vecmap, x, z, self.params.mapping, seed, self.backend)
        self.model.add_lexicon("mapping", space.lexicon(self.backend), self.text)
        return space

    def induction(self, space: SharedSpace) -> Translators:
        step, settings, words = self.model.step, self.params.induction, self.text.vocabulary
        source_lm = step("source_lm", self.estimator.kneser_ney, self.source.train)
        target_lm = step("target_lm", self.estimator.kneser_ney, self.target.train)
        tables = step("induction", induce_tables, space, words, settings, self.job.seed, self.backend)
        forward = Translator.untuned(tables.forward, target_lm)
        self.model.add_translator("induced", forward)
        return Translators(forward, Translator.untuned(tables.backward, source_lm))

    def tuning(self, both: Translators) -> Translators:
        both = self.model.step("tuning", self.learner.unsupervised_tuning, both, self.source, self.target)
        self.model.add_translator("tuned", both.forward)
        return both

    def refinement(self, both: Translators) -> None:
        """As in 2018: each direction in turn."""
        step, refine, source, target = self.model.step, self.learner.refine, self.source, self.target
        forward, backward = both.forward, both.backward
        for number in range(1, self.params.refinement.rounds + 1):
            if number > 1:
                backward = step(f"reverse_{number - 1}", refine, forward, target, source, backward.lm)
            forward = step(f"refinement_{number}", refine, backward, source, target, forward.lm)
            self.model.add_translator(f"back-translation-{number}", forward)

    def joint_refinement(self, both: Translators) -> None:
        """As in 2019: both directions at once, and the last round keeps the default weights."""
        step, learner, rounds = self.model.step, self.learner, self.params.refinement.rounds
        for number in range(1, rounds + 1):
            both = step(f"refinement_{number}", learner.refine_jointly, both, self.source, self.target)
            if number < rounds:
                both = step(f"tuning_{number}", learner.unsupervised_tuning, both, self.source, self.target)
            self.model.add_translator(f"back-translation-{number}", both.forward)
        self.model.add_arrays("reverse", both.backward)

    def hybridisation(self, settings: HybridisationSettings) -> None:
        from umtkit.neural.hybrid import Hybridisation
        from umtkit.neural.subwords import learn_subwords
        from umtkit.neural.workers import Team

        job, model, step, words = self.job, self.model, self.model.step, self.text.vocabulary
        forward = model.last_translator()
        if (backward := model.arrays("reverse", Translator)) is None:
            lm = step("reverse_lm", self.estimator.kneser_ney, self.source.train)
            backward = step("reverse", self.learner.refine, forward, self.target, self.source, lm)
        source, target = (side.train[: settings.neural.corpus] for side in (self.source, self.target))
        there = step("forward_bitext", self.learner.back_translate, backward, target)
        back = step("backward_bitext", self.learner.back_translate, forward, source)
        subwords = step("subwords", learn_subwords, [source, target], words, settings.subword)
        model.add_arrays("subwords", subwords)

        there, back = subwords.encode_pairs(there, words), subwords.encode_pairs(back, words)
        training = Hybridisation(there, back, len(subwords), settings, job.seed, model.workspace("neural"))
        checkpoints = training.run(Team.on(job.device, job.threads, job.scratch))
        for iteration, weights in checkpoints.items():
            model.add_ensemble(f"neural-{iteration}", [weights], settings.network)
        model.add_ensemble("neural", list(checkpoints.values()), settings.network)


def _backend(device: str) -> Backend:
    if device == "cpu":
        return CPU
    from umtkit.unsupervised.torch_backend import TorchBackend

    return TorchBackend(device)


if __name__ == "__main__":
    run(train=train)
