"""The harness's side of the system contract: what each command is handed, and what is taken from it."""

import json
import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from umtbench.calls import Call, FailureStatus, Limits, Runner, Usage
from umtbench.containers.gpus import find_gpus
from umtbench.errors import InputError
from umtbench.folders import fresh_folder, remove_folder
from umtbench.jobs import identity
from umtbench.jobs.cache import SharedCache
from umtbench.jobs.folder import ResultsFolder
from umtbench.jobs.model import Failure, Job, Stage, Step, StepFailed, Training
from umtbench.jobs.outputs import log_tail, output_limit, read_output, read_stages, read_stats
from umtbench.machine import this_machine
from umtbench.system.loader import System
from umtbench.text import printable, write_lines

_Product = TypeVar("_Product")


@dataclass(frozen=True)
class Contract:
    """A job's system, ready to be called.

    A system is handed copies, in a folder that holds nothing else. The store, where references and
    other cells' aligned text lie side by side, is never named to it, and it cannot spoil shared text.
    """

    job: Job
    system: System
    folder: ResultsFolder
    runner: Runner
    limits: Limits
    locks: Sequence[int] = ()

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

    @property
    def cache(self) -> SharedCache:
        return SharedCache(self.folder.cache(self.job.cache))

    @property
    def edit_marker(self) -> Path:
        """Exists if the system's files changed during `train` or spoilt its cache, however it ended."""
        return self.home / "edited"

    def train(self) -> Training:
        job = self.job
        self.model.mkdir(parents=True, exist_ok=True)
        if self.system.manifest.train is None:
            return Training(id=job.training, name="train", stages=read_stages(self.model, job.until))
        resumed = any(self.model.iterdir())
        given = identity.training_input(self.system.manifest, job.system, job.cell.languages, job.data)
        place = fresh_folder(self.work / "train")
        call = self._call("train", place, given.languages, given.params, self.home / "logs" / "train.log")
        texts = {
            name: shutil.copyfile(self.folder.store.path(text), call.folders["in"] / f"{name}.txt")
            for name, text in given.texts.items()
        }
        call = replace(call, values={**call.values, **texts, "until": job.until})
        step, stages = self._make(job.training, "train", call, lambda: read_stages(self.model, job.until))
        remove_folder(call.folders["in"])  # A copy of all the training text.
        if resumed:
            step.warnings.append("training was resumed, so its recorded time covers only the last attempt")
        return Training(**dict(step), stages=stages)

    def apply(
        self, command: str, stage: Stage, lines: Sequence[str], *, step_id: str, place: Path, log: Path
    ) -> tuple[Step, list[str]]:
        """Call `translate` or `lexicon` on some lines, with its files in the empty folder `place`."""
        call = self._call(command, place, self.job.cell.languages, self.job.system.params, log)
        source, output = call.folders["in"] / "input.txt", call.folders["out"] / "output.txt"
        write_lines(source, lines)
        limit = output_limit(source.stat().st_size)
        values = {**call.values, "input": source, "output": output, "stage": stage.name}
        call = replace(call, values=values, output_bytes=limit)
        return self._make(step_id, command, call, lambda: read_output(output, len(lines), limit), stage.name)

    def _call(
        self, name: str, place: Path, languages: tuple[str, str], params: Mapping[str, Any], log: Path
    ) -> Call:
        """A call with what every command is handed."""
        folders = {"in": place / "in", "out": place / "out", "scratch": place / "temporary" / "scratch"}
        folders |= {"model": self.model, "cache": self.cache.path}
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
            # Through the model or the cache, a test source could reach a later training.
            writable=frozenset({"out", "scratch", *(("model", "cache") if name == "train" else ())}),
            temporary=place / "temporary",
            output_bytes=output_limit(0),
            env=self.system.manifest.env,
            limits=self.limits,
            log=log,
            locks=self.locks,
        )

    def _make(
        self, step_id: str, name: str, call: Call, collect: Callable[[], _Product], stage: str | None = None
    ) -> tuple[Step, _Product]:
        """Run a command, then `collect` what it wrote. Raises StepFailed if either goes wrong."""
        log, root = call.log, self.folder.root
        log_name = str(log.relative_to(root) if log.is_relative_to(root) else log)

        def failed(status: FailureStatus, cause: str, usage: Usage) -> StepFailed:
            cause = printable(cause + f" (stage {stage})" * bool(stage))
            failure = Failure(status=status, step=name, cause=cause, usage=usage, limits=self.limits)
            failure.log, failure.log_tail = log_name, log_tail(log)
            return StepFailed(failure)

        try:
            verdict = self.runner(call)
        finally:
            remove_folder(call.temporary)
            recorded = self.job.system
            edited = self.cache.spoilt or not self.system.has_code(recorded.code, recorded.excluded)
            if edited and name == "train":
                self.edit_marker.touch()
                self.cache.spoil()
        if verdict.ending == "flooded":
            remove_folder(call.folders["out"])
        if fault := verdict.fault(self.limits):
            raise failed(*fault, verdict.usage)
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
        if edited:
            step.edited = True
            step.warnings.append(
                "the system's files have changed, so this may not be the recorded code's work"
            )
        try:
            step.stats = read_stats(call.folders["out"] / "stats.json")
        except InputError as error:
            # Not worth losing a training over: no score depends on these figures.
            step.warnings.append(f"the figures that {name} wrote were ignored: {error}")
        return step, product
