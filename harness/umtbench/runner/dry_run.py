"""`dry_run=true`: lists the jobs of a run, its downloads and the disk space that it needs."""

import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from umtbench.common import locations
from umtbench.common.errors import InputError
from umtbench.common.tables import Table
from umtbench.common.units import counted, show_memory
from umtbench.results.model import Until
from umtbench.runner.disk_estimate import DiskEstimate, estimate_disk
from umtbench.runner.plan import Plan, PlannedJob, plan_run
from umtbench.runner.run import log_protocol
from umtbench.runner.scheduler import count_workers
from umtbench.runner.settings import RunSettings
from umtbench.sources.remote import mirror_folder
from umtbench.system.weights.fetch import needs_download


@dataclass(frozen=True)
class ListedJob:
    system: str
    preset: str | None
    cell: str
    seed: int
    until: Until
    point: str = ""
    """The point of a sweep. If it is set, `seed` is the number of the repeat."""
    disk: int | None = None
    """The bytes that the model may take, if the system's manifest says."""


def list_jobs(settings: RunSettings) -> list[ListedJob]:
    """Check a run's settings and list its jobs, without fetching, writing or training anything."""
    return [_listed_job(job) for job in _checked_plan(settings).jobs]


def describe_run(settings: RunSettings) -> Iterator[str]:
    plan = _checked_plan(settings)
    jobs, used_cells = [_listed_job(job) for job in plan.jobs], {job.cell.id for job in plan.jobs}
    estimate = estimate_disk(plan.suite.suite, [cell for cell in plan.cells if cell.id in used_cells])
    rows = [[j.system, j.preset or "-", f"{j.cell} {j.point}".strip(), str(j.seed), j.until] for j in jobs]
    footer = f"{counted(len(rows), 'job')}; nothing was fetched or trained."
    repeated = (job.system.setting for job in plan.jobs if job.seed > 1 and not job.sweep_run)
    if titles := dict.fromkeys(setting.title for setting in repeated if not setting.takes_seed):
        footer += f" No command of {', '.join(titles)} uses {{seed}}, so all seeds share one run."
    if plan.suite.suite.sweep:
        footer += " A sweep's sizes are checked only against prepared text."
    yield Table(["system", "preset", "cell", "seed", "until"], rows, ["seed"], footer=footer).as_text()
    rows = [[item.name, _size(item.size), item.origin] for item in estimate.downloads]
    for system in plan.systems:
        absent = (source for source in system.all_weights if needs_download(system.system, source))
        rows += [[f"the weights of {system.setting.name}", "?", f"{source} on the hub"] for source in absent]
    if rows:
        yield Table(["for", "about", "from"], rows, ["about"], "Downloads").as_text()
    yield _disk_table(settings.out, jobs, estimate).as_text()
    for download in estimate.downloads:
        if download.by_hand:
            mirror = mirror_folder() or "a folder, and name it in BENCH_MIRROR"
            yield (
                f"By hand: the server of {download.name} may refuse programs. If it does, put "
                f"{', '.join(download.by_hand)} in {mirror}. They are at {download.origin}"
            )


def _checked_plan(settings: RunSettings) -> Plan:
    plan = plan_run(settings)
    log_protocol(plan)
    if settings.executor == "local":
        count_workers(settings)
    if settings.out.is_file():
        raise InputError(f"cannot use {settings.out} as the results folder: it is a file")
    return plan


def _listed_job(job: PlannedJob) -> ListedJob:
    setting, manifest, run = job.system.setting, job.system.system.manifest, job.sweep_run
    disk = manifest.preset_disk.get(setting.preset or "") if manifest.train else 0
    shares_training = job.seed > 1 and not (run or (setting.takes_seed and manifest.takes_seed("train")))
    if disk and (job.until == "lexicon" or shares_training):
        disk = 0
    seed, point = (run.repeat, run.sweep.title(run.values)) if run else (job.seed, "")
    return ListedJob(setting.title, setting.preset, job.cell.id, seed, job.until, point, disk)


def _disk_table(out: Path, jobs: Sequence[ListedJob], estimate: DiskEstimate) -> Table:
    cache_free, out_free = _free_bytes(locations.data_cache()), _free_bytes(out)
    in_out = f"{out} ({_size(out_free)} free)"
    unknown_models = sorted({f"the models of {job.system}" for job in jobs if job.disk is None})
    models = sum(job.disk or 0 for job in jobs)
    rows = [
        ["downloads", _size(estimate.cache), f"{locations.data_cache()} ({_size(cache_free)} free)"],
        ["prepared text", _size(estimate.text), in_out],
        ["while preparing", _size(estimate.working), in_out],
        ["models", _size(None if unknown_models and not models else models), in_out],
    ]
    notes = ["These are estimates, for an empty results folder."]
    if unknown := [*estimate.unknown, *unknown_models]:
        notes.append(f"They leave out {', '.join(unknown)}, whose size is not known.")
    if estimate.cache > cache_free or estimate.text + max(estimate.working, models) > out_free:
        notes.append("THERE MAY BE TOO LITTLE ROOM.")
    return Table(["for", "about", "in"], rows, ["about"], "Disk", " ".join(notes))


def _size(size: int | None) -> str:
    if size is None:
        return "?"
    return "under 1 MB" if size < 10**6 else show_memory(int(float(f"{size:.2g}")))


def _free_bytes(folder: Path) -> int:
    existing = next(path for path in (folder.absolute(), *folder.absolute().parents) if path.exists())
    return shutil.disk_usage(existing).free
