"""What `dry_run=true` prints: the jobs, the downloads and the disk."""

import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from umtbench.common import locations
from umtbench.common.tables import Table
from umtbench.common.units import counted, show_memory
from umtbench.runner.disk_estimate import Needs, needs_of
from umtbench.runner.run import ListedJob, list_jobs
from umtbench.settings import RunSettings
from umtbench.suite.loader import load_suite


def describe_run(settings: RunSettings) -> Iterator[str]:
    jobs = list_jobs(settings)
    suite, ids = load_suite(settings.suite, settings.tier).suite, {job.cell for job in jobs}
    needs = needs_of(suite, [cell for cell in suite.cells if cell.id in ids])
    rows = [[j.system, j.preset or "-", f"{j.cell} {j.point}".strip(), str(j.seed), j.until] for j in jobs]
    footer = f"{counted(len(rows), 'job')}; nothing was fetched or trained."
    footer += " A sweep's sizes are checked only against prepared text." * bool(suite.sweep)
    yield Table(["system", "preset", "cell", "seed", "until"], rows, ["seed"], footer=footer).as_text()
    if needs.downloads:
        rows = [[each.name, _size(each.size), each.origin] for each in needs.downloads]
        yield Table(["for", "about", "from"], rows, ["about"], "Downloads").as_text()
    yield _disk(settings, jobs, needs).as_text()
    for each in needs.downloads:
        if each.by_hand:
            yield (
                f"By hand: the server of {each.name} may refuse programs. If it does, put "
                f"{', '.join(each.by_hand)} in {needs.copies}. They are at {each.origin}"
            )


def _disk(settings: RunSettings, jobs: Sequence[ListedJob], needs: Needs) -> Table:
    cache, out = (f"{path} ({_size(_free(path))} free)" for path in (locations.data_cache(), settings.out))
    silent = sorted({f"the models of {job.system}" for job in jobs if job.disk is None})
    models = sum(job.disk or 0 for job in jobs)
    rows = [
        ["downloads", _size(needs.cache), cache],
        ["prepared text", _size(needs.text), out],
        ["while preparing", _size(needs.working), out],
        ["models", _size(None if silent and not models else models), out],
    ]
    notes = ["These are estimates, for an empty results folder."]
    if unknown := [*needs.unknown, *silent]:
        notes.append(f"They leave out {', '.join(unknown)}.")
    if needs.cache > _free(locations.data_cache()) or needs.text + max(needs.working, models) > _free(
        settings.out
    ):
        notes.append("THERE MAY BE TOO LITTLE ROOM.")
    return Table(["for", "about", "in"], rows, ["about"], "Disk", " ".join(notes))


def _size(size: int | None) -> str:
    if size is None:
        return "?"
    return "under 1 MB" if size < 10**6 else show_memory(int(float(f"{size:.2g}")))


def _free(folder: Path) -> int:
    existing = next(path for path in (folder.absolute(), *folder.absolute().parents) if path.exists())
    return shutil.disk_usage(existing).free
