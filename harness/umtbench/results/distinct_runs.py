"""Finds the seeds that are one run, so that no table or test takes them for independent samples."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from umtbench.common import digest
from umtbench.results.model import Translation
from umtbench.results.rows import JobResult


def distinct_runs(results: Sequence[JobResult]) -> list[JobResult]:
    """Keep the order, and leave out each job that only repeats another. That job has it in `same_run`."""
    groups: dict[str, list[JobResult]] = defaultdict(list)
    for result in results:
        job = result.job
        if result.status == "ok" and not job.system.imported:
            point = [job.point.sweep.name, job.point.values] if job.point else job.setting
            key = digest.of_values(job.suite, job.tier, job.split, job.system.title, job.cell.id, point)
            groups[key].append(result)
    replaced: dict[str, JobResult | None] = {}
    for group in groups.values():
        group.sort(key=lambda result: result.job.until != "end")
        if _seed_has_no_effect(group):
            replaced |= dict.fromkeys(result.job.id for result in group)
            replaced |= {run.job.id: run for run in _by_output(group)}
    return [kept for result in results if (kept := replaced.get(result.job.id, result))]


def _seed_has_no_effect(group: Sequence[JobResult]) -> bool:
    """True if the commands got the same model and input with every seed.

    If only some seeds gave the same model, each is a true sample, and leaving one out would shift the mean.
    """
    job = group[0].job
    if not (job.system.takes_seed or job.point):  # The repeats of a sweep may differ in their text.
        return True
    given = [{step.given or step.id for step in _translations(result)} for result in group]
    return len(group) > 1 and all(one <= given[0] for one in given)


def _by_output(group: Sequence[JobResult]) -> list[JobResult]:
    """There are several only if the command is random in fact, and ran again, as after `rerun=true`."""
    runs: list[list[JobResult]] = []
    for result in group:
        outputs = {step.output for step in _translations(result)}
        same = next((run for run in runs if outputs <= {s.output for s in _translations(run[0])}), None)
        if same is None:
            runs.append([result])
        else:
            same.append(result)
    return [
        replace(first, same_run=(*first.same_run, *others), is_fixed=len(runs) == 1)
        for first, *others in runs
    ]


def _translations(result: JobResult) -> list[Translation]:
    return [step for step in result.outcome.steps if isinstance(step, Translation)] if result.outcome else []
