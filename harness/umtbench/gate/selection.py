"""Matching the jobs of two results folders, and refusing any that are not comparable."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from umtbench.common.errors import InputError
from umtbench.common.names import unknown
from umtbench.gate.settings import GateSettings
from umtbench.results.comparable import signature_of
from umtbench.results.current import current_results
from umtbench.results.distinct_runs import distinct_runs
from umtbench.results.folder import ResultsFolder
from umtbench.results.model import Job
from umtbench.results.rows import JobResult, scored_jobs
from umtbench.results.selection import matching_cells
from umtbench.system.sourcetree import RESULTS_MARKER, holds_results

_SCOPE = ("suite", "tier", "split")
_DIFFERENCES_SHOWN = 5

JobResults = Sequence[JobResult]


@dataclass(frozen=True)
class MatchedJobs:
    """One system's jobs on one cell, in the order of their seeds. One side may have none."""

    baseline: JobResults
    candidate: JobResults

    @property
    def job(self) -> Job:
        return (self.candidate or self.baseline)[0].job

    @property
    def seeds(self) -> int:
        """The number of full runs on the side that has fewer. A side that ignores the seed needs no more."""
        jobs = [[one.job for r in side for one in r.with_same_run] for side in self.varying.values()]
        return min((sum(job.until == "end" for job in side) for side in jobs), default=0)

    @property
    def varying(self) -> dict[str, JobResults]:
        """The sides whose results may depend on the seed, by name."""
        sides = {"baseline": self.baseline, "candidate": self.candidate}
        return {name: side for name, side in sides.items() if not any(result.is_fixed for result in side)}


def find_matches(settings: GateSettings) -> list[MatchedJobs]:
    """Return the matches in the order of the baseline's cells, then the cells of the candidate alone."""
    baseline = _read_side("baseline", settings.baseline, settings)
    candidate = _read_side("candidate", settings.candidate, settings)
    baseline, candidate = _without_suite_baselines(baseline, candidate, settings)
    candidate = _in_scope_of(baseline, candidate)
    # With one system on each side, names do not matter. Otherwise they are matched by name and label.
    by_title = len(_titles(baseline)) > 1 or len(_titles(candidate)) > 1
    sides: dict[tuple[str, str], tuple[list[JobResult], list[JobResult]]] = defaultdict(lambda: ([], []))
    for side, results in enumerate((baseline, candidate)):
        for result in distinct_runs(results):
            sides[result.job.system.title if by_title else "", result.job.cell.id][side].append(result)
    matches = [MatchedJobs(*pair) for pair in sides.values()]

    if by_title and not set(_titles(baseline)) & set(_titles(candidate)):
        raise InputError(
            f"the baseline holds {', '.join(_titles(baseline))} and the candidate "
            f"{', '.join(_titles(candidate))}; several systems are matched by name and label, so "
            "choose one a side with baseline_system= and candidate_system=, or their _label="
        )
    others = [title for title in _titles(candidate) if by_title and title not in _titles(baseline)]
    if others and all(_ids(match.baseline) == _ids(match.candidate) for match in matches if match.baseline):
        raise InputError(
            f"the candidate holds the baseline's own jobs, and beside them {', '.join(others)}, which "
            "nothing matches; choose it with candidate_system= or candidate_label="
        )
    if not any(match.baseline and match.candidate for match in matches):
        raise InputError(
            f"nothing to compare: the baseline and the candidate have no cell in common (one has "
            f"{baseline[0].job.cell.id}, the other {candidate[0].job.cell.id}); run both on the same cells"
        )
    cells = matching_cells(settings.cells, {match.job.cell.id for match in matches})
    matches = [match for match in matches if match.job.cell.id in cells]
    _check_comparable(matches)
    return matches


def _without_suite_baselines(
    baseline: JobResults, candidate: JobResults, settings: GateSettings
) -> tuple[JobResults, JobResults]:
    """Leave out the suite's own baseline systems, unless the user named them on either side."""
    sides = {"baseline": baseline, "candidate": candidate}
    asked = {}
    for side, results in sides.items():
        named = getattr(settings, f"{side}_system") or settings.system
        asked[side] = set(_titles([r for r in results if named or not r.job.system.baseline]))
    all_asked = asked["baseline"] | asked["candidate"]
    jobs_differ = set(_ids(baseline)) != set(_ids(candidate))
    is_one_against_one = jobs_differ and all(len(titles) == 1 for titles in asked.values())

    def chosen(side: str) -> JobResults:
        wanted = asked[side] if is_one_against_one else all_asked
        selected = [result for result in sides[side] if result.job.system.title in wanted]
        if not selected:
            raise InputError(
                f"{side}={getattr(settings, side)}: {', '.join(_titles(sides[side]))} ran only as baselines; "
                "choose one with system="
            )
        return selected

    return chosen("baseline"), chosen("candidate")


def _titles(results: JobResults) -> list[str]:
    return _distinct(result.job.system.title for result in results)


def _ids(results: JobResults) -> list[str]:
    return [result.job.id for result in results]


def _distinct(values: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(values))


def _read_side(side: str, root: Path, settings: GateSettings) -> JobResults:
    """Return the current jobs of one folder that match the settings."""
    where = f"{side}={root}"
    if not holds_results(root):
        raise InputError(
            f"{where}: there are no results ({RESULTS_MARKER} is missing); give a run's out= folder"
        )
    results = [result for result in current_results(ResultsFolder.open(root)) if result.in_suite]
    if not results:
        raise InputError(f"{where}: there are no jobs in it; use `bench run out={root}` first")
    wanted = {
        key: getattr(settings, f"{side}_{key}", None) or getattr(settings, key)
        for key in ("system", "label", *_SCOPE)
    }
    for key, value in wanted.items():
        values = [_field(result.job, key) for result in results]
        if value and value not in values:
            raise InputError(f"{where}: {unknown(key, value, filter(None, values))}")
        results = [result for result in results if value in (None, _field(result.job, key))]
    if sweep_suite := next((result.job.suite for result in results if result.job.point), None):
        results = [result for result in results if not result.job.point]
        if not results:
            raise InputError(f"{where}: {sweep_suite} is a suite of sweeps, which the gate does not compare")
    if wanted["system"] and not wanted["label"]:
        return [result for result in results if not result.job.system.label] or results
    return results


def _field(job: Job, key: str) -> str | None:
    return {"system": job.system.name, "label": job.system.label}.get(key, getattr(job, key, None))


def _in_scope_of(baseline: JobResults, candidate: JobResults) -> JobResults:
    """The candidate's jobs on the baseline's one suite, tier and split."""
    for key in _SCOPE:
        old, new = (_distinct(getattr(r.job, key) for r in side) for side in (baseline, candidate))
        if len(old) > 1:
            raise InputError(f"the baseline holds the {key}s {', '.join(old)}; choose one with {key}=")
        if old[0] not in new:
            raise InputError(
                f"not comparable: the {key} is {old[0]} in the baseline and {', '.join(new)} in the "
                f"candidate; run both with the same {key}="
            )
        candidate = [result for result in candidate if getattr(result.job, key) == old[0]]
    return candidate


def _check_comparable(matches: Sequence[MatchedJobs]) -> None:
    differences = _distinct(
        f"{match.job.cell.id} has {difference}"
        for match in matches
        for before in match.baseline[:1]
        for after in match.candidate
        for difference in _differences(before.job, after.job)
    )
    if differences:
        shown = differences[:_DIFFERENCES_SHOWN]
        if hidden := len(differences) - len(shown):
            shown.append(f"and {hidden} more")
        advice = "Run the baseline again on the candidate's suite and installation, or choose other cells="
        raise InputError(f"not comparable: {'; '.join(shown)}. {advice}")
    baseline = [result for match in matches for result in match.baseline]
    if pending := [result.job.title for result in baseline if result.status == "pending"]:
        raise InputError(f"the baseline is unfinished: {pending[0]} is pending; repeat its `bench run`")
    if not scored_jobs(baseline):
        raise InputError("nothing to compare: no full run of the baseline on these cells has a score")


def _differences(before: Job, after: Job) -> Iterator[str]:
    old, new = before.data.training, after.data.training
    if changed := [name for name in old | new if old.get(name) != new.get(name)]:
        yield f"other training text ({', '.join(changed)})"
    tests = before.tests[0], after.tests[0]
    if changed := [part for part in ("source", "references") if len({getattr(t, part) for t in tests}) > 1]:
        yield f"other test text ({', '.join(changed)})"
    # A baseline without documents is resampled by the candidate's.
    if tests[0].documents not in (None, tests[1].documents):
        yield "other document ids in its test"
    if (signature := signature_of(before)) != signature_of(after):
        yield f"the signature {signature} in the baseline and {signature_of(after)} in the candidate"
