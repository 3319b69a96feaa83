"""`python -m umtkit translate|lexicon`: the commands of every system whose model a `ModelWriter` wrote."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from umtkit import files
from umtkit.contract.job import Job, run
from umtkit.contract.model import Model
from umtkit.neural.settings import BeamSettings
from umtkit.ragged import Ragged
from umtkit.smt.decoder import SearchSettings
from umtkit.smt.unlearning import NoiseSettings, perturbed
from umtkit.stats import count


def translate(job: Job) -> None:
    model, lines = Model(job.model), list(job.lines("input"))
    sentences = model.text.encode(lines)
    translations = (_by_network if job.stage in model.ensembles else _by_phrases)(job, model, sentences)
    files.write_lines(job.paths["output"], model.text.restore(translations, lines))
    count("source_tokens", len(sentences.values))


def _by_phrases(job: Job, model: Model, sentences: Ragged) -> Ragged:
    translator = perturbed(model.translator(job.stage), NoiseSettings.from_params(job.params, "noise"))
    search, spans = SearchSettings.from_params(job.params, "search"), list[int]()
    translations = translator.translate(sentences, search, job.threads, spans=spans)
    _count_lengths("used", np.bincount(np.array(spans, np.int64)))
    known = np.zeros(len(model.text.vocabulary), np.bool_)
    for part in translator.table.parts():
        known[part.sources.values] = True
        _count_lengths("table", np.bincount(part.sources.lengths, np.diff(part.first)))
    count("unknown_tokens", int((~known[sentences.values]).sum()))
    return translations


def _count_lengths(name: str, counts: NDArray[Any]) -> None:
    for length in np.flatnonzero(counts):
        count(f"{name}_phrases_{length}", int(counts[length]))


def _by_network(job: Job, model: Model, sentences: Ragged) -> Ragged:
    from umtkit.neural.ensemble import Ensemble
    from umtkit.neural.subwords import Subwords
    from umtkit.neural.workers import Team

    search, team = BeamSettings.from_params(job.params, "beam"), Team.on(job.device, job.threads)
    ensemble = Ensemble(*model.ensembles[job.stage], search, team)
    subwords = files.read_arrays(model.folder / "subwords", Subwords)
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
