"""A supervised Transformer, trained as in section 3 of Marchisio et al."""

from umtkit.contract.job import Job, run
from umtkit.contract.model import ModelWriter
from umtkit.neural.corpus import read_corpus
from umtkit.neural.settings import SupervisedSettings
from umtkit.neural.supervised import Supervised
from umtkit.neural.workers import Team


def train(job: Job) -> None:
    settings, model = SupervisedSettings.from_sections(job.params), ModelWriter(job.model, job.stats)
    corpus = read_corpus(job)
    training = Supervised(
        corpus.train, corpus.dev, len(corpus.subwords), settings, job.seed, model.workspace("neural")
    )
    checkpoints = training.run(Team.on(job.device, job.threads, job.scratch))

    model.add_arrays("subwords", corpus.subwords)
    model.add_ensemble("best", checkpoints[-1:], settings.network)
    model.add_ensemble("ensemble", checkpoints, settings.network)
    model.finish(corpus.pipeline)


if __name__ == "__main__":
    run(train=train)
