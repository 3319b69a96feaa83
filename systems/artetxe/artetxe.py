"""Unsupervised statistical MT (Artetxe et al. 2018), stage by stage as in Figure 1 of Marchisio et al."""

from umtkit.contract.job import Job, run
from umtkit.contract.model import ModelWriter
from umtkit.smt.decoder import Translator
from umtkit.smt.estimator import Estimator
from umtkit.smt.kneser_ney import LanguageModelSettings
from umtkit.text.preprocess import clean_and_split, tokenize
from umtkit.unsupervised.back_translation import BackTranslation, BackTranslationSettings, Translators
from umtkit.unsupervised.induction import InductionSettings, induce_tables
from umtkit.unsupervised.phrase2vec import EmbeddingSettings, phrase2vec
from umtkit.unsupervised.vecmap import MappingSettings, vecmap


class Params(BackTranslationSettings):
    embedding: EmbeddingSettings
    mapping: MappingSettings
    lm: LanguageModelSettings
    induction: InductionSettings


def train(job: Job) -> None:
    params, seed, threads = Params.from_sections(job.params), job.seed, job.threads
    model = ModelWriter(job.model, job.stats)
    estimator = Estimator.for_texts([job.lines("src"), job.lines("trg")], params.lm, job.scratch)
    if job.until != "lexicon":
        estimator.check()

    text = tokenize(job.src_lang, job.lines("src"), job.trg_lang, job.lines("trg"), params.text)
    source = clean_and_split(job.src_lang, text.source, params.text, params.tuning.held_out, seed)
    target = clean_and_split(job.trg_lang, text.target, params.text, params.tuning.held_out, seed)

    # Each language has its own seed: a shared one would give words of equal rank the same first vector.
    x = model.step("source_embeddings", phrase2vec, source.train, params.embedding, 2 * seed, threads)
    z = model.step("target_embeddings", phrase2vec, target.train, params.embedding, 2 * seed + 1, threads)
    space = model.step("mapping", vecmap, x, z, params.mapping, seed)
    model.add_lexicon("mapping", space.lexicon(), text.pipeline)
    if job.until == "lexicon":
        model.finish(text.pipeline)
        return

    source_lm = model.step("source_lm", estimator.kneser_ney, source.train)
    target_lm = model.step("target_lm", estimator.kneser_ney, target.train)
    tables = model.step("induction", induce_tables, space, text.pipeline.vocabulary, params.induction, seed)
    forward = Translator.untuned(tables.forward, target_lm)
    backward = Translator.untuned(tables.backward, source_lm)
    model.add_translator("induced", forward)

    learner = BackTranslation(params, seed, threads)
    tuned = model.step("tuning", learner.unsupervised_tuning, Translators(forward, backward), source, target)
    forward, backward = tuned.forward, tuned.backward
    model.add_translator("tuned", forward)

    for number in range(1, params.refinement.rounds + 1):
        if number > 1:
            backward = model.step(f"reverse_{number - 1}", learner.refine, forward, source, source_lm)
        forward = model.step(f"refinement_{number}", learner.refine, backward, target, target_lm)
        model.add_translator(f"back-translation-{number}", forward)
    model.finish(text.pipeline)


if __name__ == "__main__":
    run(train=train)
