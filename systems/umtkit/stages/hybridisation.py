"""The steps of `artetxe`'s neural stage. They are apart from its other stages because they need torch."""

from umtkit.contract.checkpoints import checkpointed
from umtkit.contract.model import NeuralModel
from umtkit.contract.recipe import current_job
from umtkit.fingerprint import fingerprint
from umtkit.neural.hybrid import Hybridisation
from umtkit.neural.settings import HybridisationSettings
from umtkit.neural.workers import Workers
from umtkit.ragged import Ragged
from umtkit.smt.decoder import SearchSettings, Translator, Translators
from umtkit.stages.subwords import shared_subwords
from umtkit.stats import timed
from umtkit.text.preprocess import Bitext, Monolingual


def train_hybrid(models: Translators, source: Monolingual, target: Monolingual) -> NeuralModel:
    """Save each checkpoint of the forward network as a stage `neural-N`, and return their ensemble."""
    job = current_job()
    settings = HybridisationSettings.from_sections(job.params)
    source_text, target_text = source.train[: settings.neural.corpus], target.train[: settings.neural.corpus]
    forward = _back_translate("forward_bitext", models.backward, target_text)
    backward = _back_translate("backward_bitext", models.forward, source_text)
    subwords = shared_subwords(source_text, target_text, settings.subword)
    forward, backward = (subwords.encode_pairs(bitext, job.vocabulary) for bitext in (forward, backward))

    folder = job.model.checkpoints / f"neural-{fingerprint(forward, backward)}"
    training = Hybridisation(forward, backward, len(subwords), settings, job.seed, folder)
    checkpoints = training.run(Workers.on(job.device, job.threads, job.scratch))
    network = settings.network.model_dump()
    for iteration, weights in checkpoints.items():
        job.stage(f"neural-{iteration}", NeuralModel([weights], network, subwords))
    return NeuralModel(list(checkpoints.values()), network, subwords)


@checkpointed
def _back_translate(timed_as: str, reverse: Translator, text: Ragged) -> Bitext:
    job = current_job()
    search = SearchSettings.from_params(job.params, "training_search")
    with timed(timed_as):
        return Bitext(reverse.translate(text, search, job.threads), text)
