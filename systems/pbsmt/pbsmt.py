"""Supervised phrase-based MT, by Moses' recipe."""

from umtkit.contract.job import Job, run
from umtkit.contract.model import ModelWriter
from umtkit.settings import Settings
from umtkit.smt.decoder import SearchSettings, Translator
from umtkit.smt.estimator import Estimator
from umtkit.smt.kneser_ney import LanguageModelSettings
from umtkit.smt.mert import MertSettings, mert
from umtkit.smt.training import PhraseSettings, train_table
from umtkit.stats import timed
from umtkit.text.preprocess import Bitext, TextSettings, tokenize


class Params(Settings):
    text: TextSettings
    phrase: PhraseSettings
    lm: LanguageModelSettings
    mert: MertSettings
    training_search: SearchSettings


def train(job: Job) -> None:
    params = Params.from_sections(job.params)
    model = ModelWriter(job.model, job.stats)
    estimator = Estimator.for_texts([job.lines("mono_trg")], params.lm, job.scratch)
    estimator.check()

    text = tokenize(job.src_lang, job.lines("src"), job.trg_lang, job.lines("trg"), params.text)
    bitext = Bitext(text.source, text.target).cleaned(params.text)
    lm = model.step("target_lm", estimator.kneser_ney, text.encode_target(job.lines("mono_trg")))
    table = model.step("phrase_table", train_table, bitext, params.phrase, job.threads)
    untuned = Translator.untuned(table, lm)
    model.add_translator("untuned", untuned)

    if params.mert.iterations:
        dev = Bitext(text.pipeline.encode(job.lines("dev_src")), text.encode_target(job.lines("dev_trg")))
        with timed("tuning"):
            tuned = mert(untuned, dev, params.mert, params.training_search, job.seed, job.threads)
        model.add_translator("tuned", tuned)
    model.finish(text.pipeline)


if __name__ == "__main__":
    run(train=train)
