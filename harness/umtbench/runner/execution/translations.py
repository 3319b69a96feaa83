"""Runs `translate` and `lexicon` once for each input, however many jobs have the same model."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path

from umtbench.common import digest, locks
from umtbench.common.folders import remove_folder
from umtbench.common.store import Text
from umtbench.results import identity
from umtbench.results.folder import ResultsFolder
from umtbench.results.model import Stage, Training, Translation
from umtbench.runner.execution.activity import ReportStep
from umtbench.runner.execution.commands import SystemCommands
from umtbench.runner.reuse.model_content import model_name
from umtbench.system.command import placeholders


class NotStored(Exception):
    """An output is missing, and no command may run."""


class Translations:
    """One job's outputs. Each is stored with the job's training, and also where other jobs can find it.

    The caller holds the training's lock, and a shared lock on the job's `translate_cache`.
    """

    def __init__(
        self,
        commands: SystemCommands,
        training: Training,
        folder: ResultsFolder,
        report: ReportStep,
        *,
        may_run: bool = True,
    ) -> None:
        self._may_run = may_run
        self._commands, self._training, self._folder, self._report = commands, training, folder, report

    def get(self, name: str, stage: Stage, source: Text) -> Translation:
        """Return the stored output of the command `translate` or `lexicon`, or else run the command."""
        commands = self._commands
        step_id = identity.of_translation(commands.job, commands.manifest, name, stage.name, source)
        path = commands.training_folder / "translations" / f"{step_id}.json"
        translation = self._stored(path)
        if translation is None:
            log = commands.training_folder / "logs" / f"{name}-{step_id}.log"
            self._report(name, log)
            translation = self._share_or_run(name, stage, source, step_id, log)
            translation.save(path)
            remove_folder(commands.translate_folder)
        self._report("score", None)
        return translation

    @cached_property
    def _shared(self) -> Path:
        """The folder of all the jobs that have this model. Their system, languages and training agree."""
        model = model_name(self._commands.model, self._training)
        return self._folder.cache(self._commands.job.translate_cache) / model

    def _share_or_run(self, name: str, stage: Stage, source: Text, step_id: str, log: Path) -> Translation:
        commands, store = self._commands, self._folder.store
        call_id = identity.of_call(commands.job, commands.manifest, name, stage.name, source)
        record = self._shared / "translations" / f"{call_id}.json"
        # A job that needs the same output waits here, and then finds the record.
        with locks.acquire(record.with_suffix(".lock"), wait=self._may_run) as lock:
            if translation := self._stored(record):
                return self._with_own_log(translation, log)
            if not self._may_run:
                raise NotStored
            with self._cache(name) as (cache, held):
                step, lines = commands.translate(
                    name,
                    stage,
                    store.read(source),
                    step_id=step_id,
                    log=log,
                    cache=cache,
                    locks=[lock.fileno(), *held],
                )
            given = digest.of_values(commands.job.translate_cache, self._shared.name, call_id)
            translation = Translation(**dict(step), output=store.add(lines), given=given)
            translation.save(record)
        return translation

    @contextmanager
    def _cache(self, name: str) -> Iterator[tuple[Path, list[int]]]:
        """Yield the command's `{cache}`, and the lock that lets one command at a time use it."""
        manifest = self._commands.manifest
        # What a command has stored may depend on its seed.
        is_seeded = manifest.takes_seed("translate") or manifest.takes_seed("lexicon")
        parent = self._shared / (f"seed-{self._commands.job.given_seed}" if is_seeded else "any-seed")
        with ExitStack() as stack:
            held = []
            if "cache" in placeholders(manifest.commands[name]):
                held.append(stack.enter_context(locks.acquire(parent / "lock")).fileno())
            yield parent / "translate-cache", held

    def _stored(self, path: Path) -> Translation | None:
        translation = Translation.find(path)
        return translation if translation and self._folder.store.intact(translation.output) else None

    def _with_own_log(self, translation: Translation, log: Path) -> Translation:
        """Copy the log, so that it stays when the job that ran the command is removed."""
        root, name = self._folder.root, None
        log.parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileNotFoundError):
            if translation.log:
                with suppress(shutil.SameFileError):
                    shutil.copyfile(root / translation.log, log)
                name = str(log.relative_to(root))
        return translation.model_copy(update={"log": name})
