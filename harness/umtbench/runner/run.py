"""A whole run: suite -> cells -> prepared text -> jobs -> outputs -> scores."""

import logging
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import groupby

from umtbench.common.errors import InputError
from umtbench.prepare.preparer import Preparer
from umtbench.results.current import current_results
from umtbench.results.folder import ResultsFolder
from umtbench.results.model import Job, Outcome, SuiteOutline
from umtbench.results.rows import JobResult, Row, all_rows
from umtbench.results.scorer import Scorer
from umtbench.runner.execution.commands import run_preflight
from umtbench.runner.execution.completion import complete_jobs
from umtbench.runner.execution.job_runner import JobRunner
from umtbench.runner.job_builder import JobBuilder
from umtbench.runner.metrics.adding import add_scores, try_metrics
from umtbench.runner.metrics.opening import open_metrics
from umtbench.runner.plan import Plan, plan_run
from umtbench.runner.prepared_system import PreparedSystem, prepare_systems
from umtbench.runner.reuse.discard import discard_copies, discard_work
from umtbench.runner.reuse.explain import explain_reruns
from umtbench.runner.scheduler import Scheduler, count_workers
from umtbench.runner.settings import RunSettings
from umtbench.runtimes.gpus import require_gpus
from umtbench.runtimes.manager import RuntimeManager
from umtbench.runtimes.settings import RuntimeSettings
from umtbench.suite.protocol import check_protocol
from umtbench.system.command import placeholders
from umtbench.system.snapshot import snapshot_folder

log = logging.getLogger(__name__)


def run_suite(settings: RunSettings) -> list[Row]:
    """Run the unfinished jobs, and return the results of all this run's jobs, failed ones included."""
    return all_rows(run_jobs(settings))


def run_jobs(settings: RunSettings, only_settings: Collection[str] | None = None) -> list[JobResult]:
    """With `only_settings`, refuse any job that is not another seed of one of them."""
    if settings.dry_run:
        raise ValueError("run_suite would train; call list_jobs for a dry run")
    plan = plan_run(settings)
    log_protocol(plan)
    settings, workers, submitter = plan.settings, 0, None
    gpus: tuple[str, ...] = ()
    if settings.executor == "slurm":
        from umtbench.runner.slurm.submitter import Submitter  # submitit is slow to import.

        submitter = Submitter(settings)
    else:
        workers = count_workers(settings)
        most_gpus = max((system.setting for system in plan.systems), key=lambda setting: setting.gpus)
        gpus = require_gpus(most_gpus.gpus, most_gpus.name)
    folder = ResultsFolder.create(settings.out)
    outline = SuiteOutline.of(plan.suite.suite, plan.metrics.headline)

    with (
        submitter.snapshot_folder() if submitter else snapshot_folder(folder.snapshots) as snapshots,
        RuntimeManager(settings, folder.root) as runtimes,
        open_metrics(plan.metrics.added, folder, _metric_settings(settings, workers)) as metrics,
    ):
        stored_jobs, scorer = folder.jobs(), Scorer(folder)
        prepared = prepare_systems(plan.systems, runtimes, folder, snapshots, stored_jobs)
        systems = {system.setting.name: system for system in prepared}
        for system in systems.values():
            run_preflight(system, runtimes, folder, gpus)
        jobs = _build_jobs(plan, systems, folder, scorer)
        if only_settings is not None and any(job.setting not in only_settings for job in jobs):
            raise InputError(
                "the system, the suite or umtbench has changed since the first seeds ran; keep each version "
                "of the system in its own folder, and repeat `bench run` first"
            )
        for system in [] if submitter else _with_second_preflight(systems, jobs, folder, settings):
            run_preflight(system, runtimes, folder, gpus, starting=True)
        try_metrics(metrics, jobs[0], scorer)
        discarded: set[str] = set()
        if settings.rerun:
            discarded = discard_work(jobs, stored_jobs, folder)
        else:
            sources = {system.setting.name: system.system for system in plan.systems}
            for reason in explain_reruns(jobs, stored_jobs, sources, folder):
                log.info("%s", reason)
        folder.register(jobs, outline)
        log_warnings((job, job.warnings) for job in jobs)

        job_runner = JobRunner(systems, folder, runtimes, scorer)
        outcomes = _fail_unbuilt_systems(jobs, job_runner)
        rest = [job for job in jobs if job.id not in outcomes]
        if submitter:
            outcomes |= submitter.run(rest, systems)
        else:
            outcomes |= Scheduler(job_runner, workers, gpus).run(rest)
        if settings.rerun:  # The model of a job that had never finished was not known before.
            discarded |= discard_copies(jobs, stored_jobs, folder)
        outcomes |= complete_jobs(jobs, stored_jobs, discarded, job_runner)
        outcomes |= add_scores(metrics, jobs, folder, scorer)

    results = [JobResult(job, outcomes[job.id], suite=outline) for job in jobs]
    log_warnings((result.job, result.outcome_warnings) for result in results)
    current = [result for result in current_results(folder) if result.job.suite == plan.suite.suite.name]
    log_warnings((result.job, result.folder_warnings) for result in current)
    return results


def _with_second_preflight(
    systems: Mapping[str, PreparedSystem], jobs: Sequence[Job], folder: ResultsFolder, settings: RunSettings
) -> list[PreparedSystem]:
    """Return the systems whose preflight has {starting}, and that have a job to run."""
    return [
        system
        for name, system in systems.items()
        if "starting" in placeholders(system.snapshot.system.manifest.preflight)
        and (settings.rerun or any(job.system.name == name and not folder.succeeded(job.id) for job in jobs))
    ]


def _metric_settings(settings: RunSettings, workers: int) -> RuntimeSettings:
    """Metrics run here, one at a time, after the jobs. So each gets the cores of all the jobs."""
    keys = settings.model_dump(include={"runtime", "images", "timeout", "allow", "allow_env"})
    gpus = settings.gpus if settings.executor == "local" else 0
    return RuntimeSettings(**keys, threads=max(1, settings.threads * workers), gpus=gpus)


def _build_jobs(
    plan: Plan, systems: Mapping[str, PreparedSystem], folder: ResultsFolder, scorer: Scorer
) -> list[Job]:
    jobs: list[Job] = []
    with Preparer(plan.suite.suite, folder.store, folder.cells) as preparer:
        texts = {cell.id: preparer.prepare(cell) for cell in plan.cells}
        builder = JobBuilder(plan.settings, plan.suite, folder, scorer, preparer)
        for (name, cell), planned in groupby(plan.jobs, lambda job: (job.system.setting.name, job.cell.id)):
            jobs += builder.build(list(planned), systems[name], texts[cell])
    return jobs


def _fail_unbuilt_systems(jobs: Sequence[Job], job_runner: JobRunner) -> dict[str, Outcome]:
    """Save the failures of the systems whose image did not build, and log each cause once."""
    failed = {name: system.failure for name, system in job_runner.systems.items() if system.failure}
    for cause, tail in dict.fromkeys((failure.cause, failure.log_tail) for failure in failed.values()):
        log.info("FAILED: %s", "\n    | ".join([cause, *tail.splitlines()]))
    return {job.id: job_runner.run(job, job_runner.lock(job)) for job in jobs if job.system.name in failed}


def log_protocol(plan: Plan) -> None:
    """Log which steps of the paper's protocol the selected cells meet. A sweep has no protocol."""
    suite = plan.suite.suite
    if suite.sweep or suite.is_test_only:
        return
    steps = check_protocol(SuiteOutline.of(suite).cells, {cell.id for cell in plan.cells})
    title = f"protocol check of {suite.name} (tier {plan.suite.tier}):"
    if not suite.protocol:
        met = sum(not step.lacks for step in steps)
        log.info("%s it does not claim the protocol, and meets %d of %d steps", title, met, len(steps))
        return
    log.info("%s", title)
    for number, step in enumerate(steps, 1):
        status = f"NOT MET ({'; '.join(step.lacks)})" if step.lacks else "met"
        log.info("  %d. %s: %s", number, step.title, status)


def log_warnings(warnings: Iterable[tuple[Job, Sequence[str]]]) -> None:
    """Log each warning once, with the first system and cell that it applies to."""
    places: dict[str, dict[str, None]] = defaultdict(dict)
    for job, messages in warnings:
        for message in messages:
            places[message][f"{job.system.title} {job.cell.id}"] = None
    for message, (first, *others) in places.items():
        log.warning("%s%s: %s", first, f" and {len(others)} more" if others else "", message)
