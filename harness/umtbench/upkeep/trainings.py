"""Merges one training of another results folder. A model is never mixed with another model's records."""

from dataclasses import dataclass
from pathlib import Path

from umtbench.common.atomic import replacing
from umtbench.common.folders import remove_folder
from umtbench.upkeep.deletion import delete_paths
from umtbench.upkeep.layout import LOG, RECORD, draft_beside, entries
from umtbench.upkeep.model_files import copy_model, have_same_files
from umtbench.upkeep.shared_files import copy_file, plain_files


@dataclass(frozen=True)
class TrainingFolder:
    path: Path

    @property
    def model(self) -> Path:
        return self.path / "work" / "model"

    @property
    def record(self) -> bytes | None:
        """None until the training has finished."""
        return next((path.read_bytes() for path in plain_files(self.path, r"training\.json")), None)

    @property
    def has_links(self) -> bool:
        """True if one of the folders that the harness makes has been replaced by a link."""
        return any(
            (self.path / name).is_symlink() for name in (".", "work", "work/model", "logs", "translations")
        )


@dataclass(frozen=True)
class TrainingMerge:
    """Hold the lock of `target` while this is used."""

    source: TrainingFolder
    target: TrainingFolder
    cache: Path
    """The source's cache."""
    with_model: bool

    def run(self, *, brings_results: bool, target_has_results: bool) -> bool:
        """Return False if the source's results arrive, but the target keeps a model that is not theirs.

        The arguments say whether finished jobs on this training are copied, and are in the target already.
        """
        source, target = self.source, self.target
        theirs, ours = source.record, target.record
        offers_model, has_model = self.with_model and source.model.is_dir(), target.model.is_dir()
        is_better = bool(theirs) and not (ours and has_model and (target_has_results or not brings_results))
        if theirs and theirs == ours:
            if offers_model and not has_model:
                self._replace(theirs, with_model=True)
            self._add("translations", RECORD)
        elif offers_model and (is_better or not (ours or has_model)):
            self._replace(theirs, with_model=True)
        elif theirs and not (ours or has_model):
            self._replace(theirs, with_model=False)
        elif theirs and not ours:
            # The target keeps its checkpoints, which the source's record would pass off as a finished model.
            self._add("logs", LOG, replace=brings_results)
        elif theirs and brings_results and has_model:
            self._add("logs", LOG)
            return source.model.is_dir() and have_same_files(source.model, target.model)
        self._add("logs", LOG)
        return True

    def _replace(self, record: bytes | None, *, with_model: bool) -> None:
        """The record is deleted first and written last, so a killed merge leaves an unfinished training."""
        source, target = self.source, self.target
        draft = draft_beside(target.model)
        try:
            if with_model:
                draft.parent.mkdir(parents=True, exist_ok=True)
                copy_model(source.model, self.cache, draft)
            if record != target.record:
                delete_paths([target.path / "training.json", *entries(target.path / "translations", RECORD)])
            if with_model:
                delete_paths([target.model, target.model.with_name("translate-cache")])
                draft.rename(target.model)
        finally:
            remove_folder(draft)
        self._add("logs", LOG, replace=True)
        if record:
            self._add("translations", RECORD)
            with replacing(target.path / "training.json") as stream:
                stream.write(record)

    def _add(self, name: str, pattern: str, *, replace: bool = False) -> None:
        for path in plain_files(self.source.path / name, pattern):
            copy_file(path, self.target.path / name / path.name, replace=replace)
