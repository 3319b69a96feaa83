"""Results grouped by system and by cell."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from statistics import fmean

from umtbench.common import digest
from umtbench.results.comparable import signature_of
from umtbench.results.distinct_runs import distinct_runs
from umtbench.results.model import Job, TestResult
from umtbench.results.rows import JobResult, is_collapsed, scored_jobs
from umtbench.results.system_records import SystemSetting
from umtbench.scoring.metrics import Metric


@dataclass(frozen=True, eq=False)
class CellRuns:
    """The results of one system on one cell, in order of seed. Seeds that are one run have one result."""

    results: list[JobResult]

    @property
    def job(self) -> Job:
        """The first seed's job. All the seeds have the same cell, data and tests."""
        return self.results[0].job

    @property
    def test(self) -> str:
        return self.job.tests[0].name

    @property
    def floor(self) -> float:
        return self.job.floor.bleu

    @property
    def signature(self) -> str:
        return signature_of(self.job)

    @cached_property
    def full_runs(self) -> list[JobResult]:
        """The results of all jobs except the reruns that stop at the lexicon."""
        return [result for result in self.results if result.job.until == "end"]

    @cached_property
    def scored(self) -> list[tuple[JobResult, TestResult]]:
        return scored_jobs(self.full_runs)

    @property
    def is_fixed(self) -> bool:
        """True if the cell's result does not depend on the seed."""
        return any(result.is_fixed for result in self.results)

    @property
    def has_failed_run(self) -> bool:
        return any(result.failed for result in self.full_runs)

    @property
    def has_ended(self) -> bool:
        """True if the cell has full runs, and each has a score or has failed."""
        return bool(self.full_runs) and all(result.outcome for result in self.full_runs)

    @property
    def runs_at_floor(self) -> int:
        return sum(result.below_floor(final) for result, final in self.scored)

    @property
    def collapsed_lexicons(self) -> int:
        return sum(map(is_collapsed, self.blis))

    @cached_property
    def bleus(self) -> list[float]:
        return [final.bleu for _, final in self.scored]

    @property
    def mean_bleu(self) -> float | None:
        """The mean over the seeds that have a score."""
        return fmean(self.bleus) if self.bleus else None

    @cached_property
    def blis(self) -> list[float]:
        """There is only one if all seeds share their lexicon, although `translate` takes the seed."""
        lexicons = [result.lexicon for result in self.results if result.lexicon]
        is_shared = len({lexicon.translation.id for lexicon in lexicons}) == 1
        return [lexicon.score.bli for lexicon in (lexicons[:1] if is_shared else lexicons)]

    def test_results(self, test: str, stage: str | None = None) -> list[TestResult | None]:
        """Return each full run's result on this test, by default at the last stage."""
        return [run.final(test) if stage is None else run.at(test, stage) for run in self.full_runs]

    def has_scores(self, metric: Metric, test: str, stage: str | None = None) -> bool:
        """True if every run that has an output also has a score of this metric."""
        results = list(filter(None, self.test_results(test, stage)))
        return bool(results) and all(result.score(metric) is not None for result in results)

    def floor_on(self, metric: Metric, test: str) -> float | None:
        floors = (result.floor(metric, test) for result in self.results)
        return next((floor for floor in floors if floor is not None), None)

    def mean_bleu_on(self, test: str, stage: str | None = None) -> float | None:
        scores = [result.bleu for result in self.test_results(test, stage) if result]
        return fmean(scores) if scores else None


@dataclass(frozen=True, eq=False)
class SystemRuns:
    """A system's results under one setting."""

    title: str
    system: SystemSetting
    cells: dict[str, CellRuns]

    @property
    def results(self) -> list[JobResult]:
        return [result for cell in self.cells.values() for result in cell.results]

    @property
    def supervised(self) -> bool:
        return self.system.supervision == "bitext"

    @property
    def has_pending_job(self) -> bool:
        return any(result.status == "pending" for result in self.results)

    @cached_property
    def stages(self) -> list[str]:
        """The stages that translate, in an order that agrees with every job's. A job may skip some."""
        outcomes = [result.outcome for result in self.results if result.outcome]
        orders = [list(dict.fromkeys(test.stage for test in outcome.tests)) for outcome in outcomes]
        names = list(dict.fromkeys(name for order in orders for name in order))
        sorter: TopologicalSorter[str] = TopologicalSorter({name: [] for name in names})
        for order in orders:
            for earlier, later in pairwise(order):
                sorter.add(later, earlier)
        try:
            return list(sorter.static_order())
        except CycleError:
            return names


def by_system(results: Sequence[JobResult]) -> list[SystemRuns]:
    """Group results by system, with baselines last. Other code or parameters make a separate group."""
    groups: dict[tuple[str, str], dict[str, list[JobResult]]] = defaultdict(lambda: defaultdict(list))
    for result in distinct_runs(results):
        system, point = result.job.system, result.job.point
        setting = digest.of_values(system.version, point.base if point else system.params)
        groups[system.title, setting][result.job.cell.id].append(result)
    setting_counts = Counter(title for title, _ in groups)
    seen: Counter[str] = Counter()
    runs = []
    for (title, _), cells in groups.items():
        seen[title] += 1
        suffix = f", setting {seen[title]} of {setting_counts[title]}" if setting_counts[title] > 1 else ""
        latest = max((r.job for seeds in cells.values() for r in seeds), key=lambda job: job.planned)
        by_cell = {cell: CellRuns(seeds) for cell, seeds in cells.items()}
        runs.append(SystemRuns(title + suffix, latest.system, by_cell))
    return sorted(runs, key=lambda run: (run.system.baseline, run.supervised))
