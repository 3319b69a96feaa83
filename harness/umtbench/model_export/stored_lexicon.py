"""The export of a system without the command `export`: its stored answers for the cell's dictionary."""

from umtbench.common.errors import InputError
from umtbench.common.names import unknown
from umtbench.results.folder import ResultsFolder
from umtbench.results.model import Job


def stored_lexicon(job: Job, folder: ResultsFolder, stage: str | None) -> tuple[str, list[str]]:
    """Return the stage, by default the last with a lexicon, and the lines of `lexicon.tsv`."""
    outcome = folder.outcome(job.id)
    answers = {result.stage: result.translation.output for result in outcome.lexicons} if outcome else {}
    if not (job.dictionary and answers):
        raise InputError(
            f"{job.system.name} has no `export` command, and job {job.id} has no stored lexicon; "
            "add `export` to the system's manifest, as docs/export.md shows"
        )
    if stage is not None and stage not in answers:
        raise InputError(f"job {job.id}: {unknown('stage with a lexicon', stage, answers)}")
    stage = stage or list(answers)[-1]
    words = folder.store.read(job.dictionary.words)
    translations = (" ".join(line.split()) for line in folder.store.read(answers[stage]))
    pairs = zip(words, translations, strict=True)
    return stage, [f"{word}\t{translation}\t" for word, translation in pairs if translation]
