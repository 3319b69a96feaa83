"""Scoring a folder's outputs again. The gate needs only jobs/ and text/, so it uses no stored statistics."""

from umtbench.common.errors import InputError
from umtbench.common.store import Text, TextStore
from umtbench.gate.selection import JobResults
from umtbench.results.folder import ResultsFolder
from umtbench.results.rows import scored_jobs
from umtbench.results.statistics import compute_statistics
from umtbench.scoring.metrics.bleu import BLEU
from umtbench.scoring.statistics import SentenceStatistics

_SAME_SCORE = 1e-6


def rescore(results: JobResults, folder: ResultsFolder) -> dict[int, SentenceStatistics]:
    """Return the statistics of the last stage's BLEU on the headline test, for each seed that has a score."""
    statistics = {}
    for result, final in scored_jobs(results):
        job, test = result.job, result.job.tests[0]
        for reference in test.references:
            _check_intact(folder.store, reference, f"a reference of the test {test.name}")
        _check_intact(folder.store, final.translation.output, f"the output of {job.title}")
        statistics[result.sample] = compute_statistics(folder, job, final, [BLEU])
        bleu = BLEU.corpus_score(statistics[result.sample][BLEU])
        if abs(bleu - final.bleu) > _SAME_SCORE:
            raise InputError(
                f"not comparable: {folder.root} gives {job.title} a BLEU of {final.bleu:.6f}, but this "
                f"installation scores its output {bleu:.6f}; run both sides with the installation that runs "
                "the gate"
            )
    return statistics


def _check_intact(store: TextStore, text: Text, description: str) -> None:
    if not store.intact(text):
        path = store.path(text)
        raise InputError(
            f"{path}, {description}, {'was edited' if path.exists() else 'is missing'}; the gate needs text/ "
            "exactly as `bench run` left it. Restore it, or run again with a new out="
        )
