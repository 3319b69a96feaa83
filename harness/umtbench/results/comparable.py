"""Splitting results into sets whose scores can be compared."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from umtbench.prepare.model import PREPARATION
from umtbench.prepare.sampling import TRAINING_TEST
from umtbench.results.current import current_results
from umtbench.results.folder import ResultsFolder
from umtbench.results.model import Job
from umtbench.results.rows import JobResult, Row, all_rows, test_digest

Facts = dict[tuple[object, ...], object]
"""The things on which comparable results must agree, such as the hash of each named test."""


@dataclass
class ComparableResults:
    """Results of one suite, tier and split, in which each name of a corpus or test means one text.

    Each cell has one BLEU signature, but different cells may have different ones.
    """

    suite: str
    tier: str
    split: str
    is_sweep: bool
    is_earlier: bool = False
    """True if a later run used other text or signatures for these names, or its suite lacked these cells."""
    results: list[JobResult] = field(default_factory=list)
    facts: Facts = field(default_factory=dict)

    @property
    def is_test_only(self) -> bool:
        return self.results[0].job.cell.condition == "test-only"

    @cached_property
    def has_earlier_preparation(self) -> bool:
        return any(result.job.data.preparation < PREPARATION for result in self.results)

    @cached_property
    def signatures(self) -> list[str]:
        """The BLEU signatures of the headline tests."""
        return list(dict.fromkeys(signature_of(result.job) for result in self.results))

    @cached_property
    def labels(self) -> dict[str, str]:
        """For each signature, the parts in which it differs from the others. Empty if there is only one."""
        parts = {signature: signature.split("|") for signature in self.signatures}
        if len(parts) < 2:
            return {}
        shared = set.intersection(*map(set, parts.values()))
        return {name: "|".join(part for part in parts[name] if part not in shared) for name in parts}

    @property
    def title(self) -> str:
        title = f"{self.suite}, tier {self.tier}, split {self.split}"
        if self.results[0].suite.sweeps and not self.is_sweep:
            title += ", without sweeps"
        return f"{title}, earlier data" if self.is_earlier else title


def signature_of(job: Job, test: str | None = None) -> str:
    """The BLEU signature of a test, by default the headline test."""
    return (job.floors[test] if test else job.floor).bleu_signature


def _facts(result: JobResult) -> Facts:
    job = result.job
    training = job.point.pool if job.point else job.data.training
    facts: Facts = {("in suite",): result.in_suite}
    facts["cell", job.cell.id] = training, job.tests[0].name, job.dictionary, signature_of(job)
    for test in job.tests:
        if test.name != TRAINING_TEST:
            facts["test", job.cell.languages, test.name] = test_digest(test)
    return facts | {("corpus", corpus.languages, corpus.name): corpus.digest for corpus in job.data.corpora}


def split_comparable(results: Sequence[JobResult]) -> list[ComparableResults]:
    """Put each result in the newest set whose facts it does not contradict, keeping their order."""
    sets: dict[tuple[str, str, str, bool], list[ComparableResults]] = {_key(result): [] for result in results}
    set_of_job = {}
    for result in sorted(results, key=lambda result: (result.in_suite, result.job.planned), reverse=True):
        facts, candidates = _facts(result), sets[_key(result)]
        chosen = next((c for c in candidates if all(c.facts.get(k, v) == v for k, v in facts.items())), None)
        if chosen is None:
            chosen = ComparableResults(*_key(result), is_earlier=bool(candidates) or not result.in_suite)
            candidates.append(chosen)
        chosen.facts |= facts
        set_of_job[result.job.id] = chosen
    for result in results:
        set_of_job[result.job.id].results.append(result)
    return [comparable for candidates in sets.values() for comparable in candidates]


def rows_of(results: Sequence[JobResult]) -> list[Row]:
    earlier = {r.job.id: group.is_earlier for group in split_comparable(results) for r in group.results}
    return [row.model_copy(update={"earlier_data": earlier[row.job]}) for row in all_rows(results)]


def load_results(out: Path | str = "runs") -> list[Row]:
    """The rows of every current job in a results folder."""
    return rows_of(current_results(ResultsFolder.open(Path(out))))


def _key(result: JobResult) -> tuple[str, str, str, bool]:
    return result.job.suite, result.job.tier, result.job.split, result.job.point is not None
