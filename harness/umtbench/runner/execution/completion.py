"""Finishes the jobs whose missing steps other jobs have since run. No command of a system runs here."""

import logging
from collections.abc import Collection, Sequence
from contextlib import suppress

from umtbench.common import digest
from umtbench.common.errors import InputError
from umtbench.results.model import Job, Outcome
from umtbench.runner.execution.job_runner import JobRunner

log = logging.getLogger(__name__)

_SHARED_STEPS = ("train", "translate", "lexicon")


def complete_jobs(
    jobs: Sequence[Job], stored: Sequence[Job], discarded: Collection[str], runner: JobRunner
) -> dict[str, Outcome]:
    """Try each job that is pending or failed in a command, if it has the settings of one of `jobs`.

    Return the new outcomes by job id, and warn of each `discarded` job that stays without one.
    """
    settings, outcomes = set(map(_settings, jobs)), {}
    for job in {job.id: job for job in (*stored, *jobs)}.values():
        if _settings(job) not in settings:
            continue
        with suppress(InputError, OSError):  # The job stays as it was.
            earlier = runner.folder.outcome(job.id)
            lacks_step = earlier is None or (earlier.failure and earlier.failure.step in _SHARED_STEPS)
            if lacks_step and (outcome := runner.complete(job)):
                log.info("%s is finished, with the outputs of a job that had the same input", job.title)
                outcomes[job.id] = outcome
        if job.id in discarded and job.id not in outcomes:
            log.warning("%s shared an output that rerun=true discarded, so run it again", job.title)
    return outcomes


def _settings(job: Job) -> str:
    return digest.of_values(job.translate_cache, job.system.manifest, job.system.given_params)
