"""The harness's side of the system contract: what each command is given, and what is read back from it."""

import json
import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from umtbench.common.errors import InputError
from umtbench.common.file_hashes import signature
from umtbench.common.folders import fresh_folder, remove_folder, temporary_folder
from umtbench.common.names import escaped, listed
from umtbench.common.text import printable, write_lines
from umtbench.results import identity
from umtbench.results.folder import ResultsFolder
from umtbench.results.model import Failure, Job, Stage, Step, StepFailed, Training
from umtbench.results.outputs import log_tail, output_limit, read_output, read_stages, read_stats
from umtbench.runner.execution.full_disk import is_disk_full, mentions_full_disk
from umtbench.runner.execution.model_copy import ModelCopy
from umtbench.runner.prepared_system import PreparedSystem
from umtbench.runtimes.calls import Call, CommandResult, FailureStatus, Limits
from umtbench.runtimes.machine import this_machine
from umtbench.runtimes.manager import RuntimeManager, runtime_class
from umtbench.system.command import TRAINING_TEXTS, placeholders
from umtbench.system.environment import secrets, withheld_in
from umtbench.system.weights.staging import StagedWeights

_Output = TypeVar("_Output")


class SystemCommands:
    """Runs a system's commands for one job.

    A command gets copies of its text, in a folder with nothing else. It never learns the path of the store,
    which also holds references and aligned text, and it cannot damage text that other jobs share.
    """

    def __init__(
        self,
        job: Job,
        system: PreparedSystem,
        folder: ResultsFolder,
        runtimes: RuntimeManager,
        gpus: tuple[str, ...],
        *,
        locks: Sequence[int] = (),
        translate_in: Path | None = None,
    ) -> None:
        self.job, self.manifest = job, system.snapshot.system.manifest
        self._system, self._folder, self._runtimes, self._locks = system, folder, runtimes, locks
        self._limits = runtimes.settings.limits(self.manifest.resources, gpus)
        self._weights = system.weights_for(job)
        self.training_folder = folder.training(job.training)
        self.work = self.training_folder / "work"
        self.model, self._cache = self.work / "model", folder.cache(job.cache)
        # `translate` and `lexicon` see the test sources, so no training is ever given their folders.
        parent = translate_in or self.work
        self.translate_folder, self._own_translate_cache = parent / "apply", parent / "translate-cache"
        self.model_copy = ModelCopy(self.model, self._cache, parent / "model-copy")

    def stored_training(self) -> Training | None:
        return Training.find(self.training_folder / "training.json") if self.model.is_dir() else None

    def usable_stages(self, name: str, stages: Sequence[Stage]) -> list[Stage]:
        """Return the stages at which the command `translate` or `lexicon` can run."""
        command = self.manifest.commands.get(name)
        marked = [stage for stage in stages if command and getattr(stage, name)]
        if "stage" in placeholders(command):
            return marked
        # The command cannot tell stages apart, so its one output must not be reported under several names.
        return marked[-1:] if name == "translate" else marked[:1]

    def train(self) -> Training:
        job, read = self.job, partial(read_stages, self.model, self.job.until)
        self.model.mkdir(parents=True, exist_ok=True)
        if self.manifest.train is None:
            return Training(id=job.training, name="train", stages=read())
        is_resumed = any(self.model.iterdir())
        inputs = identity.training_input(self.manifest, job.system, job.cell.languages, job.data)
        log = self.training_folder / "logs" / "train.log"
        call = _basic_call(self._system, "train", self.work / "train", inputs.params, self._limits, log)
        call = self._job_call(call, self.model, self._cache, inputs.languages)
        try:
            texts = {
                name: shutil.copyfile(self._folder.store.path(text), call.folders["in"] / f"{name}.txt")
                for name, text in inputs.texts.items()
            }
            if not self.manifest.needs_text(inputs.params):
                for name in placeholders(self.manifest.train) & TRAINING_TEXTS:
                    texts[name] = call.folders["in"] / f"{name}.txt"
                    texts[name].touch()
            values = {**call.values, **texts, "until": job.until}
            call = replace(call, values=values, writable=call.writable | {"model"})
            step, stages = self._run_step(job.training, "train", call, read)
        finally:
            remove_folder(call.folders["in"])  # It holds a copy of all the training text.
        if is_resumed:
            step.warnings.append("training was resumed, so its recorded time covers only the last attempt")
        return Training(**dict(step), stages=stages)

    def translate(
        self,
        name: str,
        stage: Stage,
        lines: Sequence[str],
        *,
        step_id: str,
        log: Path,
        cache: Path | None = None,
        locks: Sequence[int] = (),
    ) -> tuple[Step, list[str]]:
        """Run `translate` or `lexicon` on some lines. The command holds `locks` in addition to the job's."""
        call = self._model_call(name, stage, log, cache)
        call = replace(call, locks=[*call.locks, *locks])
        source, output = call.folders["in"] / "input.txt", call.folders["out"] / "output.txt"
        write_lines(source, lines)
        limit, count = output_limit(source.stat().st_size), len(lines)
        call = replace(call, values={**call.values, "input": source, "output": output}, output_bytes=limit)
        step, result = self._run_step(step_id, name, call, lambda: read_output(output, count, limit))
        self._discard_changes(step, call)
        return step, result

    def export(self, stage: Stage, read: Callable[[Path], _Output], *, log: Path) -> tuple[Step, _Output]:
        """Run the command `export`, then `read` the folder that it wrote."""
        call = self._model_call("export", stage, log)
        # The files in the folder `out` have a size limit, and a model's files can have any size.
        output = fresh_folder(self.translate_folder / "export")
        call = replace(
            call,
            values={**call.values, "output": output},
            folders={**call.folders, "export": output},
            writable=call.writable | {"export"},
        )
        step, result = self._run_step(self.job.id, "export", call, lambda: read(output))
        self._discard_changes(step, call)
        return step, result

    def _model_call(self, name: str, stage: Stage, log: Path, cache: Path | None = None) -> Call:
        """Return a call with what every command gets that reads a finished model."""
        # A container gets the model itself, read-only.
        job, in_container = self.job, runtime_class(self._system.runtime).in_container
        uses_copy = not in_container and "model" in placeholders(self.manifest.commands[name])
        model = self.model_copy.path() if uses_copy else self.model
        call = _basic_call(
            self._system, name, self.translate_folder, job.system.given_params, self._limits, log
        )
        call = self._job_call(call, model, cache or self._own_translate_cache, job.cell.languages)
        return replace(call, values={**call.values, "stage": stage.name})

    def _discard_changes(self, step: Step, call: Call) -> None:
        if call.folders["model"] != self.model and (changed := self.model_copy.discard_changes()):
            _warn_of_discarded(step, [f"{{model}}/{file}" for file in changed])

    def _job_call(self, call: Call, model: Path, cache: Path, languages: tuple[str, str]) -> Call:
        """Add what every command but `preflight` gets."""
        folders = {"scratch": call.temporary / "scratch", "model": model, "cache": cache}
        for folder in folders.values():
            folder.mkdir(parents=True, exist_ok=True)
        values = {"src_lang": languages[0], "trg_lang": languages[1], "seed": self.job.given_seed}
        values["gpus"] = len(call.limits.gpus)
        call = _with_weights(call, self._weights)
        return replace(
            call,
            values={**call.values, **folders, **values, "stats": call.folders["out"] / "stats.json"},
            folders={**call.folders, **folders},
            writable=frozenset({"out", "scratch", "cache"}),
            linked_folders=[self.model, self._cache],
            locks=self._locks,
        )

    def _run_step(
        self, step_id: str, name: str, call: Call, read: Callable[[], _Output]
    ) -> tuple[Step, _Output]:
        """Run a command, then `read` what it wrote. Raise StepFailed if either goes wrong."""
        log, root, limits = call.log, self._folder.root, self._limits
        log_name = str(log.relative_to(root) if log.is_relative_to(root) else log)
        try:
            result = self._run_traced(name, call)
            disk_was_full = is_disk_full(call.temporary)
        finally:
            remove_folder(call.temporary)

        def failed(status: FailureStatus, cause: str, *, disk_full: bool = False) -> StepFailed:
            if "stage" in call.values:
                cause += f" (stage {call.values['stage']})"
            failure = Failure(status=status, step=name, cause=printable(cause), disk_full=disk_full)
            failure.usage, failure.limits = result.usage, limits
            failure.log, failure.log_tail = log_name, log_tail(log)
            return StepFailed(failure)

        if result.ending == "output_too_large":
            remove_folder(call.folders["out"])
        problem = result.failure(limits)
        # A full disk fails the step even if it exited with 0, because not every program checks its writes.
        if disk_was_full or (problem and mentions_full_disk(log_tail(log))):
            raise failed("failed", "the disk filled up while it ran", disk_full=True)
        self._check_unchanged(name, call)
        if problem:
            raise failed(problem[0], problem[1] + _withheld_variables_hint(call))
        try:
            output = read()
        except InputError as error:
            raise failed("invalid-output", str(error)) from None
        machine = this_machine(limits.gpus)
        step = Step(id=step_id, name=name, usage=result.usage, limits=limits, machine=machine, log=log_name)
        if result.discarded:
            _warn_of_discarded(step, result.discarded)
        try:
            step.stats = read_stats(call.folders["out"] / "stats.json")
        except InputError as error:
            # No score depends on these figures, so the step does not fail.
            step.warnings.append(f"the figures that {name} wrote were ignored: {error}")
        return step, output

    def _run_traced(self, name: str, call: Call) -> CommandResult:
        system = self._system
        if system.revision is None:
            return self._runtimes.run(system.runtime, system.snapshot, call)
        in_place = [*system.snapshot.in_place().values(), *call.linked_files.values()]
        watched = {path: signature(path) for path in in_place}
        self._check_unchanged(name, call)
        with system.revision.tracing(watched) as trace:
            call = replace(call, trace=Path(trace.name), locks=[*call.locks, trace.fileno()])
            return self._runtimes.run(system.runtime, system.snapshot, call)

    def _check_unchanged(self, name: str, call: Call) -> None:
        """Fail the job if a file that it uses has changed. The snapshot protects only the files in it."""
        snapshot, revision = self._system.snapshot, self._system.revision
        if self._weights and "weights" in call.folders and (changed := self._weights.changed()):
            cause = f"{listed(changed)} changed during the run; no program may write to a run's weights"
            raise StepFailed(Failure(status="failed", step=name, cause=printable(cause), limits=self._limits))
        if revision and (changed := snapshot.changed() or revision.changed(listings=False)):
            cause = (
                f"{listed(changed)} changed during the run, and a job must be one version of the system; "
                "run again, or list the file under `exclude` if the system itself writes it"
            )
            raise StepFailed(Failure(status="failed", step=name, cause=printable(cause), limits=self._limits))


def run_preflight(
    system: PreparedSystem,
    runtimes: RuntimeManager,
    folder: ResultsFolder,
    gpus: tuple[str, ...],
    *,
    starting: bool = False,
) -> None:
    """Run the system's check of its settings. If it fails, raise InputError with the end of its output.

    `starting` says that jobs of the system are about to start on this machine.
    """
    manifest = system.snapshot.system.manifest
    if manifest.preflight is None or system.failure:
        return
    limits = runtimes.settings.limits(manifest.resources, gpus[: system.setting.gpus])
    choices: list[StagedWeights | None] = [*system.weights.values()] or [None]
    for weights in choices:
        setting = system.setting.model_copy(update={"weights": weights and weights.record})
        with temporary_folder(".preflight-", folder.root) as work:  # Every runtime sees the results folder.
            call = _basic_call(system, "preflight", work, setting.given_params, limits, work / "log")
            # On a cluster's login node, the jobs will have GPUs that this command does not have.
            values = {**call.values, "gpus": setting.gpus, "starting": json.dumps(starting)}
            call = _with_weights(replace(call, values=values), weights)
            if problem := runtimes.run(system.runtime, system.snapshot, call).failure(limits):
                output = _last_output(call)
                cause = "\n    | ".join([f"its preflight {problem[1]}", *output])
                if len(output) == 1:
                    cause = output[0].removeprefix("error: ")
                with_weights = f" with {weights.record.name}" if weights else ""
                raise InputError(f"{manifest.name} cannot run{with_weights}: {cause}")


def _with_weights(call: Call, weights: StagedWeights | None) -> Call:
    """Only a command that has {weights} gets them."""
    if weights is None or "weights" not in placeholders(call.command):
        return call
    return replace(
        call,
        values={**call.values, "weights": weights.folder},
        folders={**call.folders, "weights": weights.folder},
        linked_files={f"weights/{name}": path for name, path in weights.in_place.items()},
    )


def _basic_call(
    system: PreparedSystem, name: str, work: Path, params: Mapping[str, Any], limits: Limits, log: Path
) -> Call:
    """Empty the folder `work`, and return a call with what every command gets."""
    manifest, params_file = system.snapshot.system.manifest, work / "in" / "params.json"
    remove_folder(work)
    folders = {part: fresh_folder(work / part) for part in ("in", "out")}
    params_file.write_text(json.dumps(params))
    return Call(
        command=manifest.commands[name],
        values={"params": params_file, "threads": limits.threads, "device": limits.device},
        folders=folders,
        temporary=fresh_folder(work / "temporary"),
        output_bytes=output_limit(0),
        env=system.snapshot.environment(),
        secrets=secrets(manifest),
        limits=limits,
        log=log,
        network=manifest.network,
    )


def _last_output(call: Call) -> list[str]:
    return [line for line in log_tail(call.log).splitlines() if not line.startswith("$ ")]


def _withheld_variables_hint(call: Call) -> str:
    if withheld := withheld_in("\n".join(_last_output(call)), call.environment):
        return f"; it is not given {listed(withheld)} unless the manifest's `pass_env` or `secrets` names it"
    return ""


def _warn_of_discarded(step: Step, names: Sequence[str]) -> None:
    names = [printable(escaped(name)) for name in names]
    step.discarded += names[:100]
    warning = f"{step.name} may not write to {listed(names)}, so what it wrote there was discarded"
    step.warnings.append(warning)
