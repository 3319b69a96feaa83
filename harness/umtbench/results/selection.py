"""Choosing results by system, label, cell and status."""

from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from typing import get_args

from umtbench.common.errors import InputError
from umtbench.common.names import unknown
from umtbench.results.rows import JobResult
from umtbench.runtimes.calls import FailureStatus
from umtbench.settings import ResultFilter

STATUSES = ("ok", "pending", *get_args(FailureStatus))


def select_results(results: Sequence[JobResult], keys: ResultFilter) -> list[JobResult]:
    """Raise InputError for a name that none of the results has, since it is probably misspelt."""
    jobs = [result.job for result in results]
    _check_known("system", keys.system, (job.system.name for job in jobs))
    _check_known("label", keys.label, (job.system.label for job in jobs))
    _check_known("status", keys.status, STATUSES)
    _check_known("suite", [keys.suite] if keys.suite else [], (job.suite for job in jobs))
    _check_known("tier", [keys.tier] if keys.tier else [], (job.tier for job in jobs))
    cells = matching_cells(keys.cells, {job.cell.id for job in jobs})
    return [result for result in results if result.job.cell.id in cells and _matches(result, keys)]


def _matches(result: JobResult, keys: ResultFilter) -> bool:
    job = result.job
    statuses = {result.status, "failed"} if result.failed else {result.status}
    return (
        (not keys.system or job.system.name in keys.system)
        and (not keys.label or job.system.label in keys.label)
        and (not keys.seed or job.seed in keys.seed)
        and (not keys.status or not statuses.isdisjoint(keys.status))
        and all(getattr(keys, key) in (None, getattr(job, key)) for key in ("suite", "tier", "split"))
    )


def matching_cells(globs: Sequence[str], ids: set[str]) -> set[str]:
    """The ids that match any of the globs, or all of them if there is none."""
    chosen = set[str]() if globs else ids
    for glob in globs:
        if not (selected := {cell for cell in ids if cell == glob or fnmatchcase(cell, glob)}):
            raise InputError(f"cells= matches nothing: {unknown('cell', glob, ids)}")
        chosen |= selected
    return chosen


def _check_known(kind: str, names: Iterable[str], known: Iterable[str | None]) -> None:
    choices = set(filter(None, known))
    for name in names:
        if name not in choices:
            raise InputError(unknown(kind, name, choices))
