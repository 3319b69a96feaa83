"""From the outputs that a results folder stores to runs that can be resampled."""

from umtbench.common.errors import InputError
from umtbench.common.store import Text, TextStore
from umtbench.gate.selection import Results, scored
from umtbench.scoring.bootstrap import bleu_of_sums, sentence_statistics
from umtbench.scoring.statistics import Floats
from umtbench.stats.noise import Runs

_SAME_SCORE = 1e-6


def read_statistics(results: Results, store: TextStore) -> Floats:
    """Shape (scored seeds, sentences, 10), for the last stage on the headline test."""
    job = results[0].job
    test = job.tests[0]
    references = [_read(store, text, f"a reference of the test {test.name}") for text in test.references]
    finals = scored(results)
    outputs = [_read(store, final.translation.output, f"the output of {r.job.title}") for r, final in finals]
    statistics = sentence_statistics(outputs, references, **job.scoring._asdict())
    for (result, final), bleu in zip(finals, bleu_of_sums(statistics.sum(axis=1)), strict=True):
        if abs(bleu - final.scored.scores.bleu) > _SAME_SCORE:
            raise InputError(
                f"not comparable: {store.root.parent} gives {result.job.title} a BLEU of "
                f"{final.scored.scores.bleu:.6f}, but this installation scores its output {bleu:.6f}; "
                "run both sides with the installation that runs the gate"
            )
    return statistics


def read_runs(results: Results, store: TextStore) -> Runs | None:
    """The scores and collapses are the ones that `bench results` reports. None if no seed has a score."""
    if not (finals := scored(results)):
        return None
    return Runs.of(
        seeds=[result.job.seed for result, _ in finals],
        bleu=[final.scored.scores.bleu for _, final in finals],
        collapsed=[result.below_floor(final) for result, final in finals],
        statistics=read_statistics(results, store),
    )


def _read(store: TextStore, text: Text, what: str) -> list[str]:
    if not store.intact(text):
        path = store.path(text)
        raise InputError(
            f"{path}, {what}, {'was edited' if path.exists() else 'is missing'}; the gate needs text/ "
            "exactly as `bench run` left it. Restore it, or run again with a new out="
        )
    return store.read(text)
