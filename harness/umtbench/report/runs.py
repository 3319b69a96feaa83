"""A system's results under one setting, and the figures that sum up its seeds."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from umtbench import digest
from umtbench.jobs.model import SystemSetting, TestResult
from umtbench.report.grid import NOT_APPLICABLE, NOT_RUN, Entry
from umtbench.results.rows import JobResult


@dataclass(frozen=True)
class SystemRuns:
    title: str
    system: SystemSetting
    cells: dict[str, list[JobResult]]
    """By cell id, in order of seed."""

    @property
    def results(self) -> list[JobResult]:
        return [result for results in self.cells.values() for result in results]

    def full(self, cell: str) -> list[JobResult]:
        return [result for result in self.cells.get(cell, []) if result.job.until == "end"]


def by_system(results: Sequence[JobResult]) -> list[SystemRuns]:
    """Systems under test first. Cells that ran with other code or parameters are kept apart."""
    groups: dict[tuple[str, str], dict[str, list[JobResult]]] = defaultdict(lambda: defaultdict(list))
    for result in results:
        system = result.job.system
        groups[system.title, digest.of_values(system.version, system.params)][result.job.cell.id].append(
            result
        )
    settings = Counter(title for title, _ in groups)
    seen: Counter[str] = Counter()
    runs = []
    for (title, _), cells in groups.items():
        seen[title] += 1
        which = f", setting {seen[title]} of {settings[title]}" if settings[title] > 1 else ""
        latest = max(
            (result.job for seeds in cells.values() for result in seeds), key=lambda job: job.planned
        )
        runs.append(SystemRuns(title + which, latest.system, dict(cells)))
    return sorted(runs, key=lambda run: (run.system.baseline, run.system.supervision == "bitext"))


def _scored(result: JobResult, test: str, stage: str | None) -> TestResult | None:
    if stage is None:
        return result.final(test)
    tests = result.outcome.tests if result.outcome else []
    return next((scored for scored in tests if (scored.stage, scored.test) == (stage, test)), None)


def bleu_entry(
    seeds: Sequence[JobResult],
    test: str,
    *,
    stage: str | None = None,
    ceiling: float | None = None,
    chrf: bool = False,
) -> Entry:
    """BLEU over full runs. With several, every seed is shown under the mean, failures included."""
    if not seeds:
        return NOT_RUN
    found = [(result, _scored(result, test, stage)) for result in seeds]
    done = [(result, scored) for result, scored in found if scored]
    if not done:
        statuses = list(dict.fromkeys(result.status for result in seeds if result.status != "ok"))
        if not statuses:
            return NOT_APPLICABLE
        return Entry(", ".join(statuses), kind="muted" if statuses == ["pending"] else "failed")

    mean = fmean(scored.scored.scores.bleu for _, scored in done)
    below = sum(result.below_floor(scored) for result, scored in done)
    details = [f"chrF {fmean(scored.scored.scores.chrf for _, scored in done):.1f}"] if chrf else []
    if len(seeds) > 1:
        each = [f"{s.scored.scores.bleu:.1f}" if s else r.status.replace("ok", "n/a") for r, s in found]
        details.append(
            ("mean of " if len(done) == len(seeds) else f"mean of {len(done)} among ") + ", ".join(each)
        )
    if below:
        details.append("▼ below floor" if len(seeds) == 1 else f"▼ {below} of {len(done)} below floor")
    # From the rounded figures, so that the reader's own subtraction agrees.
    loss = "" if ceiling is None else f"({round(mean, 1) - round(ceiling, 1):+.1f})"
    return Entry(f"{mean:.1f}", loss, details, "collapsed" if below else "plain", mean)


def floor_entry(result: JobResult, test: str) -> Entry:
    bleu = result.job.floors[test].bleu
    return Entry(f"{bleu:.1f}", kind="muted", value=bleu)
