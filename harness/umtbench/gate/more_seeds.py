"""Running further seeds of a finished run. It is the only part of the gate that trains or writes."""

import logging
from collections.abc import Sequence
from glob import escape
from pathlib import Path

from umtbench.common.config import parse
from umtbench.common.errors import InputError
from umtbench.results.folder import ResultsFolder
from umtbench.results.model import Job
from umtbench.results.rows import JobResult
from umtbench.runner.run import run_jobs
from umtbench.runner.settings import RunSettings
from umtbench.settings import keys_of_command

log = logging.getLogger(__name__)


def run_more_seeds(out: Path, jobs: Sequence[Job], seeds: int) -> None:
    """Run the cells of these jobs, which are of one system and one command, with seeds 1 to `seeds`."""
    job, cells = jobs[0], [job.cell.id for job in jobs]
    log.info("%s: running %s to %d seeds in %s", out, job.system.title, seeds, ", ".join(cells))
    keys = _keys_of(job) | {
        "suite": job.suite_file or job.suite,
        "system": [job.system.origin],
        "params": {name: job.system.params[name] for name in job.system.overridden},
        "preset": job.system.preset,
        "label": job.system.label,
        "cells": list(map(escape, cells)),
        "seeds": seeds,
        **_metric_keys(ResultsFolder.open(out), job),
        "baselines": False,
        "out": out,
    }
    try:
        run_jobs(parse(RunSettings, keys, "the stored command"), only_settings={job.setting for job in jobs})
    except InputError as error:
        raise InputError(f"max_seeds= cannot add seeds to {out}: {error}") from None


def _metric_keys(folder: ResultsFolder, job: Job) -> dict[str, object]:
    """The new seeds get every metric that the first ones have, whichever run added it."""
    headline, outline = JobResult(job, folder.outcome(job.id)).headline, folder.outline(job)
    added = headline.added if headline else {}
    origins = {name: score.external.origin if score.external else name for name, score in added.items()}
    return {"metrics": list(origins.values()), "metric": outline.metric if outline else None}


def _keys_of(job: Job) -> dict[str, object]:
    """The keys of the job's `bench run`, such as its runtime and its limits."""
    keys = keys_of_command(job.command)
    build = {key.removeprefix("build."): value for key, value in keys.items() if key.startswith("build.")}
    return {key: value for key, value in keys.items() if "." not in key} | {"build": build}
