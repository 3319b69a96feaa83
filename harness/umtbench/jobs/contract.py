"""The harness's side of the system contract: what each command is handed, and what is taken from it."""

import json
import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from umtbench.errors import InputError
from umtbench.jobs import identity
from umtbench.jobs.folder import ResultsFolder
from umtbench.jobs.model import Failure, FailureStatus, Job, Stage, Step, StepFailed, Training, Usage
from umtbench.jobs.outputs import log_tail, read_output, read_stages, read_stats
from umtbench.jobs.runtime import Limits, LocalRuntime
from umtbench.system.command import fill
from umtbench.system.loader import System
from umtbench.text import write_lines

_Product = TypeVar("_Product")


def fresh_folder(path: Path) -> Path:
    shutil.rmtree(path, ignore_errors=True)
    path.mkdir(parents=True)
    return path


@dataclass(frozen=True)
class Contract:
    """A job's system, ready to be called.

    A system is handed copies, in a folder that holds nothing else. The store, where references and
    other cells' aligned text lie side by side, is never named to it, and it cannot spoil shared text.
    """

    job: Job
    system: System
    folder: ResultsFolder
    runtime: LocalRuntime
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
    def edit_marker(self) -> Path:
        """Exists if the system's files changed during a call of `train`, however that ended."""
        return self.home / "edited"

    def train(self) -> Training:
        job, command = self.job, self.system.manifest.train
        self.model.mkdir(parents=True, exist_ok=True)
        if command is None:
            return Training(id=job.training, name="train", stages=read_stages(self.model, job.until))
        resumed = any(self.model.iterdir())
        given = identity.training_input(self.system.manifest, job.system, job.cell.languages, job.data)
        place = fresh_folder(self.work / "train")
        values: dict[str, object] = {"until": job.until}
        for name, text in given.texts.items():
            values[name] = shutil.copyfile(self.folder.store.path(text), place / f"{name}.txt")
        values |= self._common_values(place, given.languages, given.params)
        log = self.home / "logs" / "train.log"
        step, stages = self._call(
            job.training,
            "train",
            fill(command, values),
            place,
            log,
            lambda: read_stages(self.model, job.until),
        )
        if resumed:
            step.warnings.append("training was resumed, so its recorded time covers only the last attempt")
        return Training(**dict(step), stages=stages)

    def apply(
        self, command: str, stage: Stage, lines: Sequence[str], *, step_id: str, place: Path, log: Path
    ) -> tuple[Step, list[str]]:
        """Call `translate` or `lexicon` on some lines, with its files in the empty folder `place`."""
        source, output = place / "input.txt", place / "output.txt"
        write_lines(source, lines)
        values = self._common_values(place, self.job.cell.languages, self.job.system.params)
        values |= {"input": source, "output": output, "stage": stage.name}
        words = fill(self.system.manifest.commands[command], values)
        return self._call(
            step_id, command, words, place, log, lambda: read_output(output, len(lines)), stage.name
        )

    def _common_values(
        self, place: Path, languages: tuple[str, str], params: Mapping[str, Any]
    ) -> dict[str, object]:
        cache = self.folder.cache(self.job.cache)
        cache.mkdir(parents=True, exist_ok=True)
        (place / "params.json").write_text(json.dumps(params))
        return {
            "model": self.model,
            "cache": cache,
            "scratch": fresh_folder(place / "scratch"),
            "params": place / "params.json",
            "stats": place / "stats.json",
            "src_lang": languages[0],
            "trg_lang": languages[1],
            "seed": self.job.seed,
            "threads": self.limits.threads,
            "device": "cpu",
            "python": self.system.python,
        }

    def _call(
        self,
        step_id: str,
        name: str,
        words: list[str],
        place: Path,
        log: Path,
        collect: Callable[[], _Product],
        stage: str | None = None,
    ) -> tuple[Step, _Product]:
        """Run a command, then `collect` what it wrote. Raises StepFailed if either goes wrong."""
        log_name = str(log.relative_to(self.folder.root) if log.is_relative_to(self.folder.root) else log)

        def failed(status: FailureStatus, cause: str, usage: Usage) -> StepFailed:
            cause += f" (stage {stage})" if stage else ""
            return StepFailed(
                Failure(
                    status=status, step=name, cause=cause, usage=usage, log=log_name, log_tail=log_tail(log)
                )
            )

        system = self.system
        try:
            verdict = self.runtime.run(
                words, system.folder, system.manifest.env, self.limits, log, self.locks
            )
        finally:
            shutil.rmtree(place / "scratch", ignore_errors=True)
            edited = not system.has_code(self.job.system.code, self.job.system.excluded)
            if edited and name == "train":
                self.edit_marker.touch()
        if fault := verdict.fault(self.limits):
            raise failed(*fault, verdict.usage)
        try:
            product = collect()
        except InputError as error:
            raise failed("invalid-output", str(error), verdict.usage) from None
        step = Step(id=step_id, name=name, usage=verdict.usage, threads=self.limits.threads, log=log_name)
        if edited:
            step.edited = True
            step.warnings.append(
                "the system's files have changed, so this may not be the recorded code's work"
            )
        try:
            step.stats = read_stats(place / "stats.json")
        except InputError as error:
            # Not worth losing a training over: no score depends on these figures.
            step.warnings.append(f"the figures that {name} wrote were ignored: {error}")
        return step, product
