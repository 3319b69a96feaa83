"""A whole run: suite -> cells -> prepared text -> jobs -> outputs -> scores."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from umtbench.common.errors import InputError
from umtbench.prepare.preparer import Preparer
from umtbench.results.current import current_results
from umtbench.results.folder import ResultsFolder
from umtbench.results.model import Failure, Job, Outcome, SuiteOutline, Until
from umtbench.results.rows import JobResult, Row
from umtbench.results.scorer import Scorer
from umtbench.runner.plan import PlannedJob, Planner, check_split, seeds_of
from umtbench.runner.preflight import preflight
from umtbench.runner.ready import make_ready
from umtbench.runner.reasons import reasons_to_repeat
from umtbench.runner.rerun import discard_work
from umtbench.runner.scheduler import Scheduler, share_cores
from umtbench.runner.sweeps import check_job_count, trials
from umtbench.runner.systems import ConfiguredSystem, choose_entrants
from umtbench.runtimes.gpus import require_gpus
from umtbench.scoring import check_tokenizer
from umtbench.settings import RunSettings
from umtbench.suite.loader import SuiteFile, load_suite
from umtbench.suite.model import Cell
from umtbench.suite.protocol import CellOutline, check_protocol
from umtbench.suite.texts import DictionaryFiles
from umtbench.system.snapshot import snapshot_folder

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ListedJob:
    system: str
    preset: str | None
    cell: str
    seed: int
    until: Until
    point: str = ""
    """In a sweep, whose repeat is then `seed`."""
    disk: int | None = None
    """The bytes that its model may take, if the system says."""


def list_jobs(settings: RunSettings) -> list[ListedJob]:
    """Check a run's settings and list its jobs, without fetching, writing or training anything."""
    suite, cells, entrants = _resolve(settings)
    if settings.executor == "local":
        share_cores(settings)
    if settings.out.is_file():
        raise InputError(f"cannot use {settings.out} as the results folder: it is a file")

    def runs(entrant: ConfiguredSystem, cell: Cell) -> list[tuple[int, Until, str, int | None]]:
        manifest = entrant.system.manifest
        disk = manifest.preset_disk.get(entrant.setting.preset or "") if manifest.train else 0
        if suite.suite.sweep:
            return [
                (t.repeat, "end", t.sweep.title(t.values), disk)
                for t in trials(entrant, suite.suite, settings)
            ]
        seeds = seeds_of(entrant, settings, suite.suite, has_dictionary=_has_dictionary(cell, settings.split))
        return [(seed, until, "", disk and (disk if until == "end" else 0)) for seed, until in seeds]

    return [
        ListedJob(entrant.setting.title, entrant.setting.preset, cell.id, *run)
        for entrant in entrants
        for cell in filter(entrant.runs, cells)
        for run in runs(entrant, cell)
    ]


def run_suite(settings: RunSettings) -> list[Row]:
    """Run whatever is not finished, and give the results of all this run's jobs, failed ones included."""
    return [row for result in run_jobs(settings) for row in result.rows()]


def run_jobs(settings: RunSettings) -> list[JobResult]:
    if settings.dry_run:
        raise ValueError("run_suite would train; call list_jobs for a dry run")
    suite, cells, entrants = _resolve(settings)
    settings = settings.model_copy(update={"timeout": settings.timeout or suite.suite.timeout})
    workers, gpus = 0, list[str]()
    if settings.executor == "slurm":
        from umtbench.runner.slurm.queue import require_slurm

        require_slurm()
    else:
        workers = share_cores(settings)
        hungriest = max((entrant.setting for entrant in entrants), key=lambda setting: setting.gpus)
        gpus = require_gpus(hungriest.gpus, hungriest.name)
    folder = ResultsFolder.create(settings.out)
    scorer, submitter = Scorer(folder), None
    if settings.executor == "slurm":
        from umtbench.runner.slurm.submitter import Submitter

        submitter = Submitter(settings, folder)

    with snapshot_folder(
        submitter.snapshots if submitter else folder.snapshots, keep=bool(submitter)
    ) as place:
        stored = folder.jobs()
        systems = list(make_ready(entrants, settings, folder, place, stored))
        for system in systems:
            preflight(system, settings, gpus, folder)
        with Preparer(suite.suite, folder.store, folder.cells) as preparer:
            prepared = {cell.id: preparer.prepare(cell) for cell in cells}
            planner = Planner(settings, suite, folder, scorer, preparer)
            plan = [
                planned
                for system in systems
                for cell in filter(system.entrant.runs, cells)
                for planned in planner.jobs(system, cell, prepared[cell.id])
            ]
        jobs = [planned.job for planned in plan]
        if settings.rerun:
            discard_work(jobs, folder)
        else:
            for reason in reasons_to_repeat(plan, stored, folder):
                log.info("%s", reason)
        outlines = [CellOutline.of(cell, suite.suite) for cell in suite.suite.cells]
        folder.register(jobs, SuiteOutline(cells=outlines, sweeps=list(suite.suite.sweep)))
        _warn((job, job.warnings) for job in jobs)

        outcomes = _failed_builds(plan, folder)
        executor = submitter or Scheduler(settings, workers, gpus, folder, scorer)
        outcomes |= executor.run([planned for planned in plan if planned.job.id not in outcomes])
    if submitter:
        submitter.remove_snapshots()

    results = [JobResult(job, outcomes[job.id]) for job in jobs]
    _warn((result.job, result.outcome_warnings) for result in results)
    current = [result for result in current_results(folder) if result.job.suite == suite.suite.name]
    _warn((result.job, list(result.folder_warnings)) for result in current)
    return results


def _failed_builds(plan: Sequence[PlannedJob], folder: ResultsFolder) -> dict[str, Outcome]:
    outcomes = {}
    for planned in plan:
        if error := planned.system.build_error:
            cause, *tail = error.split("\n    | ")
            failure = Failure(status="failed", step="build", cause=cause, log_tail="\n".join(tail))
            outcomes[planned.job.id] = Outcome(failure=failure)
            outcomes[planned.job.id].save(folder.outcome_path(planned.job.id))
    for error in dict.fromkeys(filter(None, (planned.system.build_error for planned in plan))):
        log.info("FAILED: %s", error)
    return outcomes


def _resolve(settings: RunSettings) -> tuple[SuiteFile, list[Cell], list[ConfiguredSystem]]:
    """Every check that needs no text, so that a slip costs neither a download nor a training."""
    suite = load_suite(settings.suite, settings.tier)
    cells = suite.select(settings.cells)
    entrants = choose_entrants(settings, suite, cells)
    cells = [cell for cell in cells if any(entrant.runs(cell) for entrant in entrants)]
    for cell in cells:
        check_split(settings, suite, cell)
        check_tokenizer(suite.suite.tokenizer(cell))
    check_job_count(entrants, cells, suite.suite, settings)
    for entrant in entrants:
        trials(entrant, suite.suite, settings)
    if not suite.suite.sweep:
        _log_protocol(suite, cells)
    return suite, cells, entrants


def _has_dictionary(cell: Cell, split: str) -> bool:
    if isinstance(cell.dictionary, DictionaryFiles):
        return getattr(cell.dictionary, split) is not None
    return cell.dictionary is not None


def _log_protocol(suite: SuiteFile, cells: Sequence[Cell]) -> None:
    outlines = [CellOutline.of(cell, suite.suite) for cell in suite.suite.cells]
    log.info("protocol check of %s (tier %s):", suite.suite.name, suite.tier)
    for number, step in enumerate(check_protocol(outlines, {cell.id for cell in cells}), 1):
        log.info(
            "  %d. %s: %s", number, step.title, f"NOT MET ({'; '.join(step.lacks)})" if step.lacks else "met"
        )


def _warn(warnings: Iterable[tuple[Job, list[str]]]) -> None:
    """Give each warning once, however many jobs draw it."""
    places: dict[str, dict[str, None]] = defaultdict(dict)
    for job, messages in warnings:
        for message in messages:
            places[message][f"{job.system.title} {job.cell.id}"] = None
    for message, (first, *others) in places.items():
        log.warning("%s%s: %s", first, f" and {len(others)} more" if others else "", message)
