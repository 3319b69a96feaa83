"""Which of a folder's jobs are shown. That follows from the jobs themselves, so folders can be merged."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from umtbench.results.folder import ResultsFolder
from umtbench.results.model import Job, SuiteOutline
from umtbench.results.rows import JobResult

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
    shown = [(job, _namesakes(jobs)) for jobs in slots.values() for job in _shown(jobs, folder)]
    rebuilt = {suite: _outline_of(stored, suite) for suite, outline in outlines.items() if outline is None}

    results = []
    for job, warnings in shown:
        suite = job.suite, job.tier
        outline = outlines[suite] or rebuilt[suite]
        in_suite = _along(job, outline) is not None and any(
            (cell.id, cell.cut) == (job.cell.id, job.cell.cut) and cell.scoring in (None, job.scoring)
            for cell in outline.cells
        )
        if suite in rebuilt:
            warnings.append(_NO_OUTLINE)
        if not in_suite and _other_suite_file(job, newest[suite]):
            warnings.append(
                f"the suite {job.suite} from {newest[suite].suite_file} lacks this cell of the one from "
                f"{job.suite_file}, so its results count as earlier data; give each suite its own `name`"
            )
        results.append(JobResult(job, folder.outcome(job.id), in_suite, outline, tuple(warnings)))
    return sorted(results, key=_order)


def _shown(jobs: Sequence[Job], folder: ResultsFolder) -> Iterator[Job]:
    """Of a slot's jobs, oldest first: the setting last asked for, and any newer one of a baseline."""
    requests = sorted((job.last_asked, job.setting) for job in jobs if job.last_asked)
    asked, latest = requests[-1][1] if requests else None, jobs[-1].setting
    for setting in dict.fromkeys(filter(None, (asked, latest))):
        changes: dict[str, object] = {"baseline": setting != asked}
        if asked not in (None, setting):
            changes["label"] = BASELINE_LABEL
        seeds: dict[int, Job] = {}
        for job in (job for job in jobs if job.setting == setting):
            # A full run holds what a lexicon rerun gives, once it has ended.
            earlier = seeds.get(job.seed)
            if not (earlier and earlier.until == "end" and folder.outcome_path(earlier.id).exists()):
                seeds[job.seed] = job
        for job in seeds.values():
            yield job.model_copy(update={"system": job.system.model_copy(update=changes)})


def _namesakes(jobs: Sequence[Job]) -> list[str]:
    """A new version is meant to supersede the old, but one from another place may be someone else's."""
    new, warnings = jobs[-1], list[str]()
    for old in jobs:
        if old.setting == new.setting or (new.system.baseline and old.last_asked):
            continue
        if old.system.origin != new.system.origin and old.system.version != new.system.version:
            warning = (
                f"it supersedes the results of {old.system.title} from {old.system.origin}; "
                "label= would keep both"
            )
            warnings.append(warning)
        if _other_suite_file(old, new) and old.data != new.data:
            warning = (
                f"it supersedes the results on the suite {old.suite} from {old.suite_file}; "
                "another `name` would keep both"
            )
            warnings.append(warning)
    return list(dict.fromkeys(warnings))


def _other_suite_file(old: Job, new: Job) -> bool:
    return bool(old.suite_file) and old.suite_file != new.suite_file


def _outline_of(stored: Sequence[Job], suite: tuple[str, str]) -> SuiteOutline:
    jobs = [job for job in stored if (job.suite, job.tier) == suite]
    sweeps = {job.point.sweep.name: job.point.sweep for job in jobs if job.point and jobs[-1].point}
    return SuiteOutline(
        cells=list({job.cell.id: job.cell for job in jobs}.values()), sweeps=[*sweeps.values()]
    )


def _along(job: Job, outline: SuiteOutline) -> list[int] | None:
    """Its place among the suite's sweeps and on each axis; None if the suite no longer has it."""
    if (point := job.point) is None:
        return None if outline.sweeps else []
    for number, sweep in enumerate(outline.sweeps):
        if sweep.name == point.sweep.name and sweep.has(point.values):
            return [number, *(values.index(point.values[axis]) for axis, values in sweep.axes.items())]
    return None


def _order(result: JobResult) -> tuple[object, ...]:
    job, cells = result.job, [cell.id for cell in result.suite.cells]
    place = cells.index(job.cell.id) if job.cell.id in cells else len(cells)
    within = place, job.cell.id, _along(job, result.suite) or [], job.place, job.repeat
    return job.suite, job.tier, job.split != "test", job.system.title, *within
