"""Sorting results into sets whose figures may stand in one table."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from umtbench.prepare.sampling import TRAINING_TEST
from umtbench.results.current import current_results
from umtbench.results.folder import ResultsFolder
from umtbench.results.model import Job
from umtbench.results.rows import JobResult, Row, test_digest


@dataclass
class ComparableResults:
    """Results of one suite, tier and split, where each name stands for one text.

    A cell has one BLEU signature here, but another cell may have another.
    """

    suite: str
    tier: str
    split: str
    earlier: bool = False
    """Whether a later run gave these names other text or signatures, or its suite lacked these cells."""
    results: list[JobResult] = field(default_factory=list)
    facts: dict[tuple[object, ...], object] = field(default_factory=dict)

    @property
    def swept(self) -> bool:
        return self.results[0].job.point is not None

    @cached_property
    def signatures(self) -> list[str]:
        """BLEU's, on the headline tests."""
        return list(dict.fromkeys(signature_of(result.job) for result in self.results))

    @cached_property
    def labels(self) -> dict[str, str]:
        """If there are several signatures: for each, the parts that tell it from the others."""
        parts = {signature: signature.split("|") for signature in self.signatures}
        if len(parts) < 2:
            return {}
        shared = set.intersection(*map(set, parts.values()))
        return {name: "|".join(part for part in own if part not in shared) for name, own in parts.items()}

    @property
    def title(self) -> str:
        return f"{self.suite}, tier {self.tier}, split {self.split}" + ", earlier data" * self.earlier


def signature_of(job: Job, test: str | None = None) -> str:
    """BLEU's, by default on the headline test."""
    return (job.floors[test] if test else job.floor).bleu_signature


def _facts(result: JobResult) -> dict[tuple[object, ...], object]:
    job = result.job
    facts: dict[tuple[object, ...], object] = {
        ("cell", job.cell.id): (
            job.point.pool if job.point else job.data.training,
            job.tests[0].name,
            job.dictionary,
            signature_of(job),
        ),
        ("in suite",): result.in_suite,
        ("swept",): job.point is not None,
    }
    facts |= {
        ("test", job.cell.languages, test.name): test_digest(test)
        for test in job.tests
        if test.name != TRAINING_TEST
    }
    facts |= {("corpus", corpus.languages, corpus.name): corpus.digest for corpus in job.data.corpora}
    return facts


def split_comparable(results: Sequence[JobResult]) -> list[ComparableResults]:
    """Give each result to the newest set that it does not contradict. Order within one is kept."""
    comparable_sets: dict[tuple[str, str, str], list[ComparableResults]] = {
        _key(result): [] for result in results
    }
    homes = {}
    for result in sorted(results, key=lambda result: (result.in_suite, result.job.planned), reverse=True):
        facts, candidates = _facts(result), comparable_sets[_key(result)]
        home = next((e for e in candidates if all(e.facts.get(k, v) == v for k, v in facts.items())), None)
        if home is None:
            home = ComparableResults(*_key(result), earlier=bool(candidates) or not result.in_suite)
            candidates.append(home)
        home.facts |= facts
        homes[result.job.id] = home
    for result in results:
        homes[result.job.id].results.append(result)
    return [comparable for candidates in comparable_sets.values() for comparable in candidates]


def rows_of(results: Sequence[JobResult]) -> list[Row]:
    earlier = {
        r.job.id: comparable.earlier for comparable in split_comparable(results) for r in comparable.results
    }
    return [row.model_copy(update={"earlier_data": earlier[row.job]}) for r in results for row in r.rows()]


def load_results(out: Path | str = "runs") -> list[Row]:
    """The rows of every current job in a results folder."""
    return rows_of(current_results(ResultsFolder.open(Path(out))))


def _key(result: JobResult) -> tuple[str, str, str]:
    job = result.job
    return job.suite, job.tier, job.split
