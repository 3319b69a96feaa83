"""`python -m umtkit.commands.nmt translate`: the command of a neural system."""

from umtkit import files
from umtkit.contract.job import JobArguments, run
from umtkit.contract.model import StoredModel
from umtkit.neural.ensemble import Ensemble
from umtkit.neural.settings import BeamSettings, NetworkSettings
from umtkit.neural.subwords import Subwords
from umtkit.neural.workers import Workers
from umtkit.stats import count


def translate(job: JobArguments) -> None:
    translate_with(StoredModel(job.model), job)


def translate_with(model: StoredModel, job: JobArguments) -> None:
    weights, network = model.ensemble(job.stage)
    search, workers = BeamSettings.from_params(job.params, "beam"), Workers.on(job.device, job.threads)
    ensemble = Ensemble(weights, NetworkSettings(**network), search, workers)
    subwords = files.read_arrays(model.folder / "subwords", Subwords)

    lines = list(job.lines("input"))
    sentences = model.pipeline.encode(lines)
    translations = subwords.translate(sentences, model.pipeline.vocabulary, ensemble)
    files.write_lines(job.paths["output"], model.pipeline.restore(translations, lines))
    count("source_tokens", len(sentences.values))


if __name__ == "__main__":
    run(translate=translate)
