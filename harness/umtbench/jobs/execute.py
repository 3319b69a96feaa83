"""One job from start to finish: train, translate and score, skipping whatever is stored already."""

from collections.abc import Sequence

from umtbench.errors import InputError
from umtbench.folders import fresh_folder, remove_folder
from umtbench.jobs import identity
from umtbench.jobs.contract import Contract
from umtbench.jobs.model import (
    Failure,
    LexiconResult,
    Outcome,
    Stage,
    StepFailed,
    TestResult,
    Training,
    Translation,
)
from umtbench.jobs.scorer import Scorer
from umtbench.store import Text
from umtbench.system.command import placeholders


def execute(contract: Contract, scorer: Scorer) -> Outcome:
    """Run a job. The caller holds the lock of its training."""
    training = None
    try:
        with contract.cache.hold():
            training = _trained(contract)
            return _evaluated(contract, scorer, training)
    except StepFailed as error:
        return Outcome(failure=error.failure, training=training)
    except (OSError, InputError) as error:
        return Outcome(failure=Failure(status="failed", step="harness", cause=str(error)), training=training)


def _evaluated(contract: Contract, scorer: Scorer, training: Training) -> Outcome:
    job = contract.job
    outcome = Outcome(training=training)
    if job.dictionary:
        stages = usable_stages(contract, "lexicon", training.stages)
        for stage in stages if job.until == "end" else stages[:1]:
            answers = _translated(contract, "lexicon", stage, job.dictionary.words)
            score = scorer.lexicon(answers.output, job.dictionary)
            outcome.lexicons.append(LexiconResult(stage=stage.name, translation=answers, score=score))
    stages = usable_stages(contract, "translate", training.stages) if job.until == "end" else []
    # A sweep has many jobs, so each gives only what its curves need, unless its test is what it studies.
    sweep = job.point.sweep if job.point else None
    in_full = sweep is None or bool(sweep.test_lines)
    for stage in stages if in_full else stages[-1:]:
        for test in job.tests if stage is stages[-1] else job.tests[:1]:
            done = _translated(contract, "translate", stage, test.source)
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
    if contract.edit_marker.exists():
        # Other code than the recorded one may have written any part of the model.
        fresh_folder(contract.model)
        (contract.home / "training.json").unlink(missing_ok=True)
        contract.edit_marker.unlink()
    if training := stored_training(contract):
        return training
    # If the model was deleted, what it translated must not pass for the new model's work.
    (contract.home / "training.json").unlink(missing_ok=True)
    for stale in (contract.home / "translations", contract.work / "apply"):
        remove_folder(stale)
    training = contract.train()
    training.save(contract.home / "training.json")
    return training


def _translated(contract: Contract, command: str, stage: Stage, source: Text) -> Translation:
    store = contract.folder.store
    step_id = identity.of_translation(
        contract.job, contract.system.manifest.commands[command], stage.name, source
    )
    path = contract.home / "translations" / f"{step_id}.json"
    translation = Translation.find(path)
    if translation is None or translation.edited or not store.intact(translation.output):
        place = fresh_folder(contract.work / "apply")
        log = contract.home / "logs" / f"{command}-{step_id}.log"
        step, lines = contract.apply(
            command, stage, store.read(source), step_id=step_id, place=place, log=log
        )
        translation = Translation(**dict(step), output=store.add(lines))
        translation.save(path)
        remove_folder(place)
    return translation
