"""Runs one job from its lock to its saved outcome: train, translate and score, skipping stored steps."""

import time
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import BinaryIO

from umtbench.common import locks
from umtbench.common.errors import InputError
from umtbench.common.folders import remove_folder
from umtbench.results.folder import ResultsFolder
from umtbench.results.model import (
    Failure,
    Job,
    LexiconResult,
    Outcome,
    StepFailed,
    TestResult,
    Training,
)
from umtbench.results.scorer import Scorer
from umtbench.runner.execution.activity import ReportStep, announce_job
from umtbench.runner.execution.commands import SystemCommands
from umtbench.runner.execution.full_disk import mentions_full_disk
from umtbench.runner.execution.translations import NotStored, Translations
from umtbench.runner.prepared_system import PreparedSystem
from umtbench.runner.reuse.discard import empty_cache
from umtbench.runtimes.calls import Stopped
from umtbench.runtimes.manager import RuntimeManager

_LONG_LOG_BYTES = 2**20


@dataclass(frozen=True)
class JobRunner:
    """The local scheduler and a Slurm task both run their jobs through this class."""

    systems: Mapping[str, PreparedSystem]
    folder: ResultsFolder
    runtimes: RuntimeManager
    scorer: Scorer
    failure_delay: float = 0
    """The seconds to wait before saving a failure, in case its cause is a signal that is about to arrive."""

    def lock(self, job: Job, *, wait: bool = True) -> BinaryIO:
        return locks.acquire(self.folder.training(job.training) / "lock", wait=wait)

    def run(self, job: Job, lock: BinaryIO, gpus: tuple[str, ...] = (), *, alone: bool = True) -> Outcome:
        """Run the job unless it has finished, save its outcome, and release `lock`.

        If the job does not run `alone`, another job may be the cause of a full disk.
        """
        with lock, ExitStack() as stack:
            if finished := self.folder.finished([job]):
                return finished[job.id]
            self.folder.outcome_path(job.id).unlink(missing_ok=True)
            report = stack.enter_context(announce_job(self.folder, job))
            system = self.systems[job.system.name]
            commands = SystemCommands(job, system, self.folder, self.runtimes, gpus, locks=[lock.fileno()])
            failure = system.failure
            outcome = Outcome(failure=failure) if failure else self._run_steps(commands, alone, report)
            if outcome.failure:
                time.sleep(self.failure_delay)
                if self.runtimes.is_stopped:
                    raise Stopped
            try:
                outcome.save(self.folder.outcome_path(job.id))
            except OSError as error:
                if alone or not mentions_full_disk(str(error)):
                    raise
                return Outcome(failure=_harness_failure(error))
            return outcome

    def complete(self, job: Job) -> Outcome | None:
        """Finish the job from stored steps alone. Return None if it lacks one, or if it is running."""
        with suppress(NotStored, BlockingIOError), ExitStack() as stack:
            stack.enter_context(self.lock(job, wait=False))
            stack.enter_context(locks.acquire(self.folder.cache_lock(job.translate_cache), shared=True))
            commands = SystemCommands(job, self.systems[job.system.name], self.folder, self.runtimes, ())
            if training := commands.stored_training():
                outcome = self._evaluate(commands, training, lambda step, log: None, may_run=False)
                outcome.save(self.folder.outcome_path(job.id))
                return outcome
        return None

    def _run_steps(self, commands: SystemCommands, alone: bool, report: ReportStep) -> Outcome:
        training = None
        try:
            with ExitStack() as stack:
                for cache in commands.job.caches:
                    stack.enter_context(locks.acquire(self.folder.cache_lock(cache), shared=True))
                training = commands.stored_training() or _train(commands, report)
                return self._evaluate(commands, training, report)
        except StepFailed as error:
            failure = error.failure
        except (OSError, InputError) as error:
            failure = _harness_failure(error)
        finally:
            remove_folder(commands.model_copy.location)
        if failure.disk_full:
            self._free_disk(commands, failure, is_trained=training is not None, alone=alone)
        return Outcome(failure=failure, training=training)

    def _evaluate(
        self, commands: SystemCommands, training: Training, report: ReportStep, *, may_run: bool = True
    ) -> Outcome:
        job, scorer, outcome = commands.job, self.scorer, Outcome(training=training)
        translations = Translations(commands, training, self.folder, report, may_run=may_run)
        if job.dictionary:
            stages = commands.usable_stages("lexicon", training.stages)
            for stage in stages if job.until == "end" else stages[:1]:
                answers = translations.get("lexicon", stage, job.dictionary.words)
                score = scorer.lexicon(answers.output, job.dictionary, job.scoring)
                outcome.lexicons.append(LexiconResult(stage=stage.name, translation=answers, score=score))
        stages = commands.usable_stages("translate", training.stages) if job.until == "end" else []
        # A sweep has many jobs, so they compute only what its curves need, unless it studies the test itself.
        sweep = job.point.sweep if job.point else None
        in_full = sweep is None or bool(sweep.test_lines)
        for stage in stages if in_full else stages[-1:]:
            for test in job.tests if stage is stages[-1] else job.tests[:1]:
                done = translations.get("translate", stage, test.source)
                scored = scorer.translations(done.output, test, job.scoring)
                result = TestResult(stage=stage.name, test=test.name, translation=done, scored=scored)
                if in_full and stage is stages[-1] and test == job.tests[0]:
                    result.measured = scorer.measure(done.output, test, job.scoring)
                    if sweep:
                        result.subsets = scorer.subsets(done.output, result.measured, job, sweep)
                outcome.tests.append(result)
        return outcome

    def _free_disk(self, commands: SystemCommands, failure: Failure, is_trained: bool, alone: bool) -> None:
        """A job that did not run alone keeps its checkpoints and its cache, since it will be tried again."""
        for folder in (commands.translate_folder, commands.work / "train"):
            remove_folder(folder)
        if not is_trained and (alone or not commands.manifest.resumes):
            remove_folder(commands.work)
        if alone:
            empty_cache(commands.job.cache, self.folder)
            if not commands.manifest.network:  # The answers of a server may have been paid for.
                empty_cache(commands.job.translate_cache, self.folder)
            if failure.log and (log := self.folder.root / failure.log).stat().st_size > _LONG_LOG_BYTES:
                log.write_text(f"[the start of this log was dropped to free the disk]\n{failure.log_tail}\n")


def _train(commands: SystemCommands, report: ReportStep) -> Training:
    report("train", commands.training_folder / "logs" / "train.log")
    record = commands.training_folder / "training.json"
    # If the model was deleted, its translations must not be taken for those of the new model.
    record.unlink(missing_ok=True)
    remove_folder(commands.training_folder / "translations")
    for path in commands.work.glob("*"):
        if not (path == commands.model and commands.manifest.resumes):
            remove_folder(path)
    training = commands.train()
    training.save(record)
    return training


def _harness_failure(error: Exception) -> Failure:
    cause = str(error)
    return Failure(status="failed", step="harness", cause=cause, disk_full=mentions_full_disk(cause))
