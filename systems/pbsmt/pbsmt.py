"""Supervised phrase-based MT, stage by stage as in Moses."""

from umtkit.contract.job import run
from umtkit.contract.recipe import TrainingJob, recipe
from umtkit.smt.decoder import Translator
from umtkit.stages.language_models import language_model
from umtkit.stages.pbsmt import mert_tuning, phrase_extraction, preprocess, word_alignment


@recipe
def train(job: TrainingJob) -> None:
    bitext, dev, monolingual = preprocess(job)
    lm = language_model(monolingual)
    links = word_alignment(bitext)
    table = phrase_extraction(bitext, links)
    model = job.stage("untuned", Translator.untuned(table, lm))
    job.stage("tuned", mert_tuning(model, dev))


if __name__ == "__main__":
    run(train=train)
