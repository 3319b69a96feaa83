"""`python -m umtkit translate|lexicon`: the commands of every system whose model a `ModelWriter` wrote."""

import numpy as np

from umtkit import files
from umtkit.contract.job import Job, run
from umtkit.contract.model import Model
from umtkit.neural.settings import BeamSettings
from umtkit.ragged import Ragged
from umtkit.smt.decoder import SearchSettings
from umtkit.stats import count


def translate(job: Job) -> None:
    model, lines = Model(job.model), job.lines("input")
    sentences = model.text.encode(lines)
    translations = (_by_network if job.stage in model.ensembles else _by_phrases)(job, model, sentences)
    files.write_lines(job.paths["output"], model.text.restore(translations, lines))
    count("source_tokens", len(sentences.values))


def _by_phrases(job: Job, model: Model, sentences: Ragged) -> Ragged:
    translator = model.translator(job.stage)
    unknown = np.isin(sentences.values, translator.table.sources.values, invert=True)
    count("unknown_tokens", int(unknown.sum()))
    return translator.translate(sentences, SearchSettings.from_params(job.params, "search"), job.threads)


def _by_network(job: Job, model: Model, sentences: Ragged) -> Ragged:
    from umtkit.neural.ensemble import Ensemble
    from umtkit.neural.subwords import Subwords
    from umtkit.neural.workers import Team

    search, team = BeamSettings.from_params(job.params, "beam"), Team.on(job.device, job.threads)
    ensemble = Ensemble(*model.ensembles[job.stage], search, team)
    subwords = files.read_arrays(model.folder / "subwords.npz", Subwords)
    return subwords.translate(sentences, model.text.vocabulary, ensemble)


def lexicon(job: Job) -> None:
    """A word's translation, or a blank line for an unknown word. Dictionaries are often lowercased."""
    known = Model(job.model).lexicon(job.stage)
    # The most frequent form wins.
    any_case = {word.lower(): answer for word, answer in reversed(known.items())}
    answers = (known.get(word) or any_case.get(word.lower(), "") for word in job.lines("input"))
    files.write_lines(job.paths["output"], answers)


if __name__ == "__main__":
    run(translate=translate, lexicon=lexicon)
