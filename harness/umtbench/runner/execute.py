"""One job from start to finish: train, translate and score, skipping whatever is stored already."""

from collections.abc import Sequence

from umtbench.common import locks
from umtbench.common.errors import InputError
from umtbench.common.folders import remove_folder
from umtbench.common.store import Text
from umtbench.results import identity
from umtbench.results.model import (
    Failure,
    LexiconResult,
    Outcome,
    Stage,
    StepFailed,
    TestResult,
    Training,
    Translation,
)
from umtbench.results.scorer import Scorer
from umtbench.runner.contract import Contract, TranslationFolders
from umtbench.runner.model_copy import ModelCopy
from umtbench.runner.space import empty_cache, says_full
from umtbench.system.command import placeholders

_LONG_LOG_BYTES = 2**20


def execute(contract: Contract, scorer: Scorer, *, alone: bool = True) -> Outcome:
    """Run a job. The caller holds the lock of its training.

    Unless it runs `alone`, another job may be the one that fills the disk, so its checkpoints are then kept.
    """
    job, training = contract.job, None
    cache, copy = contract.folder.cache(job.cache), contract.work / "model-copy"
    own = TranslationFolders(
        place=contract.work / "apply",
        cache=contract.work / "translate-cache",
        model=ModelCopy(contract.model, cache, copy) if job.runtime == "local" else None,
    )
    try:
        with locks.acquire(contract.folder.cache_lock(job.cache), shared=True):
            training = _trained(contract)
            return _evaluated(contract, own, scorer, training)
    except StepFailed as error:
        failure = error.failure
    except (OSError, InputError) as error:
        failure = Failure(status="failed", step="harness", cause=str(error), disk_full=says_full(str(error)))
    finally:
        remove_folder(copy)
    if failure.disk_full:
        for folder in (own.place, own.cache, contract.work / "train"):
            remove_folder(folder)
        if training is None and (alone or not contract.system.manifest.resumes):
            remove_folder(contract.work)
        if alone:
            empty_cache(job, contract.folder)
            _shorten_log(contract, failure)
    return Outcome(failure=failure, training=training)


def _shorten_log(contract: Contract, failure: Failure) -> None:
    """The log may be what filled the disk."""
    if failure.log and (log := contract.folder.root / failure.log).stat().st_size > _LONG_LOG_BYTES:
        log.write_text(f"[the start of this log was dropped to free the disk]\n{failure.log_tail}\n")


def _evaluated(contract: Contract, own: TranslationFolders, scorer: Scorer, training: Training) -> Outcome:
    job = contract.job
    outcome = Outcome(training=training)
    if job.dictionary:
        stages = usable_stages(contract, "lexicon", training.stages)
        for stage in stages if job.until == "end" else stages[:1]:
            answers = _translated(contract, own, "lexicon", stage, job.dictionary.words)
            score = scorer.lexicon(answers.output, job.dictionary)
            outcome.lexicons.append(LexiconResult(stage=stage.name, translation=answers, score=score))
    stages = usable_stages(contract, "translate", training.stages) if job.until == "end" else []
    # A sweep has many jobs, so each gives only what its curves need, unless its test is what it studies.
    sweep = job.point.sweep if job.point else None
    in_full = sweep is None or bool(sweep.test_lines)
    for stage in stages if in_full else stages[-1:]:
        for test in job.tests if stage is stages[-1] else job.tests[:1]:
            done = _translated(contract, own, "translate", stage, test.source)
            scored = scorer.translations(done.output, test, job.scoring)
            result = TestResult(stage=stage.name, test=test.name, translation=done, scored=scored)
            if in_full and stage is stages[-1] and test == job.tests[0]:
                result.measured = scorer.measure(done.output, test, job.scoring)
                result.subsets = scorer.subsets(done.output, result.measured, job, sweep) if sweep else None
            outcome.tests.append(result)
    return outcome


def usable_stages(contract: Contract, command: str, stages: Sequence[Stage]) -> list[Stage]:
    """The stages that `translate` or `lexicon` can be asked for."""
    words = contract.system.manifest.commands.get(command)
    marked = [stage for stage in stages if words and getattr(stage, command)]
    if "stage" in placeholders(words):
        return marked
    # The command cannot tell stages apart, so its one output must not be reported under several names.
    return marked[-1:] if command == "translate" else marked[:1]


def stored_training(contract: Contract) -> Training | None:
    return Training.find(contract.home / "training.json") if contract.model.is_dir() else None


def _trained(contract: Contract) -> Training:
    if training := stored_training(contract):
        return training
    # If the model was deleted, what it translated must not pass for the new model's work.
    (contract.home / "training.json").unlink(missing_ok=True)
    remove_folder(contract.home / "translations")
    for path in contract.work.glob("*"):
        if not (path == contract.model and contract.system.manifest.resumes):
            remove_folder(path)
    training = contract.train()
    training.save(contract.home / "training.json")
    return training


def _translated(
    contract: Contract, own: TranslationFolders, command: str, stage: Stage, source: Text
) -> Translation:
    store = contract.folder.store
    step_id = identity.of_translation(
        contract.job, contract.system.manifest.commands[command], stage.name, source
    )
    path = contract.home / "translations" / f"{step_id}.json"
    translation = Translation.find(path)
    if translation is None or not store.intact(translation.output):
        log = contract.home / "logs" / f"{command}-{step_id}.log"
        step, lines = contract.apply(command, stage, store.read(source), own, step_id=step_id, log=log)
        translation = Translation(**dict(step), output=store.add(lines))
        translation.save(path)
        remove_folder(own.place)
    return translation
