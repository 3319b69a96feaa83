"""Choosing which of a folder's jobs are current. This needs no index, so folders can be merged."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from umtbench.results.folder import ResultsFolder
from umtbench.results.model import Job, SuiteOutline
from umtbench.results.rows import JobResult
from umtbench.scoring.metrics import Scoring

BASELINE_LABEL = "baseline"
_NO_OUTLINE = "the list of the suite's cells is missing, so a cell that never ran is not counted as lacking"


def current_results(folder: ResultsFolder) -> list[JobResult]:
    """Every job that no newer one supersedes, in the order of its suite's cells."""
    stored = sorted(folder.jobs(), key=lambda job: job.planned)
    slots: dict[str, list[Job]] = defaultdict(list)
    for job in stored:
        slots[job.slot].append(job)
    newest = {(job.suite, job.tier): job for job in stored}
    outlines = {suite: folder.outline(job) for suite, job in newest.items()}
    current = [
        (job, _name_clash_warnings(jobs)) for jobs in slots.values() for job in _current_in_slot(jobs, folder)
    ]
    rebuilt = {
        suite: _rebuild_outline(stored, suite) for suite, outline in outlines.items() if outline is None
    }

    # A run on the test split does not replace the sweeps on dev text from which its settings were chosen.
    newest_of_split = {(job.suite, job.tier, job.split): job for job in stored}
    sweeps = {key: found.sweeps for key, job in newest_of_split.items() if (found := folder.outline(job))}

    results = []
    for job, warnings in current:
        suite = job.suite, job.tier
        outline = outlines[suite] or rebuilt[suite]
        outline = outline.model_copy(update={"sweeps": sweeps.get((*suite, job.split), outline.sweeps)})
        in_suite = _position_in_sweeps(job, outline) is not None and any(
            (cell.id, cell.cut) == (job.cell.id, job.cell.cut) and _has_scoring(job, cell.scoring)
            for cell in outline.cells
        )
        if suite in rebuilt:
            warnings.append(_NO_OUTLINE)
        if not in_suite and _suite_files_differ(job, newest[suite]):
            warnings.append(
                f"the suite {job.suite} from {newest[suite].suite_file} lacks this cell of the one from "
                f"{job.suite_file}, so its results count as earlier data; give each suite its own `name`"
            )
        results.append(JobResult(job, folder.outcome(job.id), in_suite, outline, tuple(warnings)))
    return sorted(results, key=_sort_key)


def _has_scoring(job: Job, scoring: Scoring | None) -> bool:
    """A record that has no language was stored with only the tokeniser and the case."""
    stored = job.cell.scoring
    if scoring and stored and scoring.language and stored.language:
        return scoring == stored
    return scoring is None or scoring[:2] == job.scoring[:2]


def _current_in_slot(jobs: Sequence[Job], folder: ResultsFolder) -> Iterator[Job]:
    """From a slot's jobs, oldest first, yield the last requested setting and any newer baseline."""
    requests = sorted((job.last_asked, job.setting) for job in jobs if job.last_asked)
    latest = jobs[-1].setting
    asked = requests[-1][1] if requests else None
    for setting in dict.fromkeys([asked or latest, latest]):
        changes: dict[str, object] = {"baseline": setting != asked}
        if asked not in (None, setting):
            changes["label"] = BASELINE_LABEL
        seeds: dict[int, Job] = {}
        for job in (job for job in jobs if job.setting == setting):
            # A finished full run includes the lexicon, so a later lexicon rerun does not replace it.
            earlier = seeds.get(job.seed)
            if not (earlier and earlier.until == "end" and folder.outcome_path(earlier.id).exists()):
                seeds[job.seed] = job
        for job in seeds.values():
            yield job.model_copy(update={"system": job.system.model_copy(update=changes)})


def _name_clash_warnings(jobs: Sequence[Job]) -> list[str]:
    """Warn if a job supersedes results that have the same name but come from another system or suite."""
    new, warnings = jobs[-1], list[str]()
    for old in jobs:
        if old.setting == new.setting or (new.system.baseline and old.last_asked):
            continue
        if old.system.origin != new.system.origin and old.system.version != new.system.version:
            superseded = f"of {old.system.title} from {old.system.origin}"
            warnings.append(f"it supersedes the results {superseded}; label= would keep both")
        if _suite_files_differ(old, new) and old.data != new.data:
            superseded = f"on the suite {old.suite} from {old.suite_file}"
            warnings.append(f"it supersedes the results {superseded}; another `name` would keep both")
    return list(dict.fromkeys(warnings))


def _suite_files_differ(old: Job, new: Job) -> bool:
    return bool(old.suite_file) and old.suite_file != new.suite_file


def _rebuild_outline(stored: Sequence[Job], suite: tuple[str, str]) -> SuiteOutline:
    jobs = [job for job in stored if (job.suite, job.tier) == suite]
    sweeps = {job.point.sweep.name: job.point.sweep for job in jobs if job.point}
    cells = {job.cell.id: job.cell for job in jobs}
    return SuiteOutline(cells=list(cells.values()), sweeps=list(sweeps.values()))


def _position_in_sweeps(job: Job, outline: SuiteOutline) -> list[int] | None:
    """Return the index of the job's sweep and its index on each axis, or None if the suite lacks them."""
    if (point := job.point) is None:
        return []
    for number, sweep in enumerate(outline.sweeps):
        if sweep.name == point.sweep.name and sweep.has(point.values):
            return [number, *(values.index(point.values[axis]) for axis, values in sweep.axes.items())]
    return None


def _sort_key(result: JobResult) -> tuple[object, ...]:
    job, cells = result.job, [cell.id for cell in result.suite.cells]
    place = cells.index(job.cell.id) if job.cell.id in cells else len(cells)
    within = place, job.cell.id, _position_in_sweeps(job, result.suite) or [], job.place, job.repeat
    return job.suite, job.tier, job.split != "test", bool(job.point), job.system.title, *within
