"""`python -m umtkit translate|lexicon`: the commands of every system whose model a `ModelWriter` wrote."""

import numpy as np

from umtkit import files
from umtkit.contract.job import Job, run
from umtkit.contract.model import Model
from umtkit.smt.decoder import SearchSettings
from umtkit.stats import count


def translate(job: Job) -> None:
    model, lines = Model(job.model), job.lines("input")
    translator, sentences = model.translator(job.stage), model.text.encode(lines)
    search = SearchSettings.from_params(job.params, "search")
    translations = translator.translate(sentences, search, job.threads)
    files.write_lines(job.paths["output"], model.text.restore(translations, lines))
    count("source_tokens", len(sentences.values))
    count(
        "unknown_tokens", int(np.isin(sentences.values, translator.table.sources.values, invert=True).sum())
    )


def lexicon(job: Job) -> None:
    """A word's translation, or a blank line for an unknown word. Dictionaries are often lowercased."""
    known = Model(job.model).lexicon(job.stage)
    any_case = {
        word.lower(): answer for word, answer in reversed(known.items())
    }  # the most frequent form wins
    answers = (known.get(word) or any_case.get(word.lower(), "") for word in job.lines("input"))
    files.write_lines(job.paths["output"], answers)


if __name__ == "__main__":
    run(translate=translate, lexicon=lexicon)
