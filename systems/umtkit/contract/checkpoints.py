"""Decorators that store a function's result, so that finished work is not done again.

A recipe always runs from its first line. A decorated function is skipped if its result is stored already.
The result is stored under a hash of the function's name, its arguments, the parameters and the seed. So if an
earlier stage is swapped and gives other output, every later stage is computed again.
"""

import logging
import sys
from collections.abc import Callable
from dataclasses import asdict
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from umtkit import files, stats
from umtkit.contract.compression import read_compressed
from umtkit.contract.recipe import TrainingJob, current_job
from umtkit.errors import ToolkitError
from umtkit.fingerprint import fingerprint

log = logging.getLogger(__name__)

P = ParamSpec("P")
T = TypeVar("T")

_NEURAL_PREFIXES = ("neural", "subword", "network", "update")
_REUSED = "Some or all of the SMT stages were finished earlier, so this job's time leaves them out."


def checkpointed(function: Callable[P, T]) -> Callable[P, T]:
    """Keep the function's result until the training ends, for a job that is interrupted and resumed."""
    return _with_checkpoint(function, shared=False)


def cached(function: Callable[P, T]) -> Callable[P, T]:
    """Like `checkpointed`, and share the result with jobs that differ only in the neural parameters."""
    return _with_checkpoint(function, shared=True)


def _with_checkpoint(function: Callable[P, T], *, shared: bool) -> Callable[P, T]:
    name = getattr(function, "__qualname__", "")
    if not name.isidentifier():
        raise ToolkitError(
            f"{function} cannot have a checkpoint; define it with `def` at the top of a module"
        )

    @wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        job = current_job()
        cache = job.cache if shared else None
        params = sorted(job.params.items())
        if shared:
            params = [(key, value) for key, value in params if key.split("_")[0] not in _NEURAL_PREFIXES]
        key = fingerprint(function.__module__, args, kwargs, params, job.seed, len(job.vocabulary))
        checkpoint = job.model.checkpoints / f"{name}-{key}"
        from_cache = job.model.checkpoints / "from-cache" / checkpoint.name

        if checkpoint.exists():
            log.info("%s: finished earlier", name)
        elif cache and (from_cache.exists() or cache.load_into(from_cache)):
            log.warning(_REUSED)
            checkpoint = from_cache
        else:
            old_words, step_stats = len(job.vocabulary.words()), stats.JobStats()
            with stats.collecting(step_stats):
                result = function(*args, **kwargs)
            try:
                _save(checkpoint, result, step_stats, new_words=job.vocabulary.words()[old_words:])
            except TypeError as error:
                log.warning("The result of %s has no checkpoint, because %s.", name, error)
                stats.merge(step_stats)
                return result
            if cache:
                cache.save_from(_compressed_copy(checkpoint, result, job))
        # A new result is read back too, so that its large arrays are on disk and not in memory.
        stored: T = _load(checkpoint, job)
        return stored

    return call


def _save(checkpoint: Path, result: object, step_stats: stats.JobStats, new_words: list[str]) -> None:
    class_name = [type(result).__module__, type(result).__name__]
    with files.draft_of(checkpoint) as draft:
        files.write_arrays(draft / "result", result)
        if _find_class(*class_name) is not type(result):
            raise TypeError("its class is not defined at the top of a module")
        record = {"class": class_name, "stats": asdict(step_stats), "new_words": new_words}
        files.write_json(draft / "step.json", record)


def _compressed_copy(checkpoint: Path, result: object, job: TrainingJob) -> Path:
    copy = job.model.checkpoints / "for-cache" / checkpoint.name
    job.model.compressor.write(copy / "result", result)
    files.link(checkpoint / "step.json", copy / "step.json")
    return copy


def _load(checkpoint: Path, job: TrainingJob) -> Any:
    """Read the result, and repeat what the function did to the job's stats and vocabulary."""
    record = files.read_json(checkpoint / "step.json")
    stats.merge(stats.JobStats(**record["stats"]))
    job.vocabulary.ids(record["new_words"])
    return read_compressed(checkpoint / "result", _find_class(*record["class"]))


def _find_class(module: str, name: str) -> Any:
    return getattr(sys.modules.get(module), name, None)
