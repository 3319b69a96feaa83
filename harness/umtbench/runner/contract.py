"""The harness's side of the system contract: what each command is handed, and what is taken from it."""

import json
import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from umtbench.common.errors import InputError
from umtbench.common.file_hashes import signature
from umtbench.common.folders import fresh_folder, remove_folder
from umtbench.common.names import escaped, listed
from umtbench.common.text import printable, write_lines
from umtbench.results import identity
from umtbench.results.folder import ResultsFolder
from umtbench.results.model import Failure, Job, Stage, Step, StepFailed, Training
from umtbench.results.outputs import log_tail, output_limit, read_output, read_stages, read_stats
from umtbench.runner.model_copy import ModelCopy
from umtbench.runner.revisions import Revision
from umtbench.runner.space import is_full, says_full
from umtbench.runtimes.calls import Call, CommandResult, FailureStatus, Limits, Runner, Usage
from umtbench.runtimes.gpus import find_gpus
from umtbench.runtimes.machine import this_machine
from umtbench.system.command import fill, placeholders
from umtbench.system.environment import secrets, withheld_in
from umtbench.system.loader import System
from umtbench.system.snapshot import Snapshot

_Product = TypeVar("_Product")


@dataclass(frozen=True)
class TranslationFolders:
    """Where `translate` and `lexicon` work. No training is handed any of it, as they see test sources."""

    place: Path
    """Emptied for each call."""
    cache: Path
    model: ModelCopy | None
    """None in a container, which is given the model itself."""


@dataclass(frozen=True)
class Contract:
    """A job's system, ready to be called.

    A system is handed copies, in a folder that holds nothing else. The store, where references and
    other cells' aligned text lie side by side, is never named to it, and it cannot spoil shared text.
    """

    job: Job
    snapshot: Snapshot
    folder: ResultsFolder
    runner: Runner
    limits: Limits
    revision: Revision | None = None
    """None if what the commands give is not stored."""
    locks: Sequence[int] = ()

    @property
    def system(self) -> System:
        return self.snapshot.system

    @property
    def home(self) -> Path:
        """The harness's own files about this training."""
        return self.folder.training(self.job.training)

    @property
    def work(self) -> Path:
        return self.home / "work"

    @property
    def model(self) -> Path:
        return self.work / "model"

    def train(self) -> Training:
        job = self.job
        self.model.mkdir(parents=True, exist_ok=True)
        if self.system.manifest.train is None:
            return Training(id=job.training, name="train", stages=read_stages(self.model, job.until))
        resumed = any(self.model.iterdir())
        given = identity.training_input(self.system.manifest, job.system, job.cell.languages, job.data)
        place = fresh_folder(self.work / "train")
        kept = {"model": self.model, "cache": self.folder.cache(job.cache)}
        call = self._call(
            "train", place, kept, given.languages, given.params, self.home / "logs" / "train.log"
        )
        try:
            texts = {
                name: shutil.copyfile(self.folder.store.path(text), call.folders["in"] / f"{name}.txt")
                for name, text in given.texts.items()
            }
            call = replace(call, values={**call.values, **texts, "until": job.until})
            step, stages = self._make(job.training, "train", call, lambda: read_stages(self.model, job.until))
        finally:
            remove_folder(call.folders["in"])  # A copy of all the training text.
        if resumed:
            step.warnings.append("training was resumed, so its recorded time covers only the last attempt")
        return Training(**dict(step), stages=stages)

    def apply(
        self,
        command: str,
        stage: Stage,
        lines: Sequence[str],
        own: TranslationFolders,
        *,
        step_id: str,
        log: Path,
    ) -> tuple[Step, list[str]]:
        """Call `translate` or `lexicon` on some lines."""
        copy = own.model if "model" in placeholders(self.system.manifest.commands[command]) else None
        kept = {"model": copy.path() if copy else self.model, "cache": own.cache}
        job = self.job
        call = self._call(command, fresh_folder(own.place), kept, job.cell.languages, job.system.params, log)
        source, output = call.folders["in"] / "input.txt", call.folders["out"] / "output.txt"
        write_lines(source, lines)
        limit = output_limit(source.stat().st_size)
        values = {**call.values, "input": source, "output": output, "stage": stage.name}
        call = replace(call, values=values, output_bytes=limit)
        step, result = self._make(
            step_id, command, call, lambda: read_output(output, len(lines), limit), stage.name
        )
        if copy and (changed := copy.discard_changes()):
            _note_discarded(step, [f"{{model}}/{name}" for name in changed])
        return step, result

    def _call(
        self,
        name: str,
        place: Path,
        kept: Mapping[str, Path],
        languages: tuple[str, str],
        params: Mapping[str, Any],
        log: Path,
    ) -> Call:
        """A call with what every command is handed. `kept` holds its model and its cache."""
        folders = {
            "in": place / "in",
            "out": place / "out",
            "scratch": place / "temporary" / "scratch",
            **kept,
        }
        for folder in folders.values():
            folder.mkdir(parents=True, exist_ok=True)
        (folders["in"] / "params.json").write_text(json.dumps(params))
        values = {
            **{key: folders[key] for key in ("model", "cache", "scratch")},
            "params": folders["in"] / "params.json",
            "stats": folders["out"] / "stats.json",
            "src_lang": languages[0],
            "trg_lang": languages[1],
            "seed": self.job.seed,
            "threads": self.limits.threads,
            "device": self.limits.device,
        }
        return Call(
            command=self.system.manifest.commands[name],
            values=values,
            folders=folders,
            writable=frozenset({"out", "scratch", "cache", *(["model"] if name == "train" else [])}),
            temporary=place / "temporary",
            output_bytes=output_limit(0),
            env=self.snapshot.environment(),
            secrets=secrets(self.system.manifest),
            limits=self.limits,
            log=log,
            linked_folders=[self.model, self.folder.cache(self.job.cache)],
            locks=self.locks,
        )

    def _make(
        self, step_id: str, name: str, call: Call, collect: Callable[[], _Product], stage: str | None = None
    ) -> tuple[Step, _Product]:
        """Run a command, then `collect` what it wrote. Raises StepFailed if either goes wrong."""
        log, root = call.log, self.folder.root
        log_name = str(log.relative_to(root) if log.is_relative_to(root) else log)

        def failed(status: FailureStatus, cause: str, usage: Usage, *, full: bool = False) -> StepFailed:
            cause = printable(cause + f" (stage {stage})" * bool(stage))
            failure = Failure(status=status, step=name, cause=cause, usage=usage, limits=self.limits)
            failure.log, failure.log_tail, failure.disk_full = log_name, log_tail(log), full
            return StepFailed(failure)

        try:
            verdict = self._run(name, call)
            full = is_full(call.temporary)
        finally:
            remove_folder(call.temporary)
        if verdict.ending == "flooded":
            remove_folder(call.folders["out"])
        fault = verdict.fault(self.limits)
        # Whatever its exit status: not every program checks that its writes succeed.
        if full or (fault and says_full(log_tail(log))):
            raise failed("failed", "the disk filled up while it ran", verdict.usage, full=True)
        self._check_unchanged(name)
        if fault:
            raise failed(fault[0], fault[1] + self._hint(call), verdict.usage)
        try:
            product = collect()
        except InputError as error:
            raise failed("invalid-output", str(error), verdict.usage) from None
        cards = [gpu.name for gpu in find_gpus() if gpu.uuid in self.limits.gpus] if self.limits.gpus else []
        step = Step(
            id=step_id,
            name=name,
            usage=verdict.usage,
            limits=self.limits,
            machine=this_machine(cards),
            log=log_name,
        )
        if verdict.discarded:
            _note_discarded(step, verdict.discarded)
        try:
            step.stats = read_stats(call.folders["out"] / "stats.json")
        except InputError as error:
            # Not worth losing a training over: no score depends on these figures.
            step.warnings.append(f"the figures that {name} wrote were ignored: {error}")
        return step, product

    def _run(self, name: str, call: Call) -> CommandResult:
        if self.revision is None:
            return self.runner(call)
        watched = {path: signature(path) for path in self.snapshot.in_place().values()}
        self._check_unchanged(name)
        with self.revision.tracing(watched, self._program(call)) as trace:
            return self.runner(replace(call, trace=Path(trace.name), locks=[*call.locks, trace.fileno()]))

    def _program(self, call: Call) -> str | None:
        """The command's program, if this machine's PATH decides which it is."""
        if self.job.runtime != "local" or placeholders(call.command[:1]) - {"python"}:
            return None
        [program] = fill(call.command[:1], {"python": self.system.python})
        return None if "/" in program else program

    def _check_unchanged(self, name: str) -> None:
        """What is not in the snapshot cannot be kept from an edit, so a job that meets one has no score."""
        if self.revision and (changed := self.snapshot.changed() or self.revision.changed(listings=False)):
            cause = (
                f"{listed(changed)} changed during the run, and a job must be one version of the system; "
                "run again, or list the file under `exclude` if the system itself writes it"
            )
            raise StepFailed(Failure(status="failed", step=name, cause=printable(cause), limits=self.limits))

    def _hint(self, call: Call) -> str:
        said = "\n".join(line for line in log_tail(call.log).splitlines() if not line.startswith("$ "))
        if withheld := withheld_in(said, call.environment):
            return (
                f"; it is not given {listed(withheld)} unless the manifest's `pass_env` or `secrets` names it"
            )
        return ""


def _note_discarded(step: Step, names: Sequence[str]) -> None:
    names = [printable(escaped(name)) for name in names]
    step.discarded += names[:100]
    step.warnings.append(
        f"{step.name} may not write to {listed(names)}, so what it wrote there was discarded"
    )
