"""The training stage of the supervised Transformer."""

from umtkit.contract.model import NeuralModel
from umtkit.contract.recipe import current_job
from umtkit.fingerprint import fingerprint
from umtkit.neural.settings import SupervisedSettings
from umtkit.neural.supervised import Supervised
from umtkit.neural.workers import Workers
from umtkit.stages.subwords import SubwordCorpus


def train_transformer(corpus: SubwordCorpus) -> tuple[NeuralModel, NeuralModel]:
    """Train with early stopping. Return the best epoch, and its ensemble with the epochs before it."""
    job = current_job()
    settings = SupervisedSettings.from_sections(job.params)
    folder = job.model.checkpoints / f"neural-{fingerprint(corpus.train, corpus.dev)}"
    training = Supervised(corpus.train, corpus.dev, len(corpus.subwords), settings, job.seed, folder)
    weights = training.run(Workers.on(job.device, job.threads, job.scratch))
    network = settings.network.model_dump()
    return NeuralModel(weights[-1:], network, corpus.subwords), NeuralModel(weights, network, corpus.subwords)
