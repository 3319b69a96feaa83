"""The model folder: the stages that are scored, and the checkpoints that let training go on after a stop."""

import logging
import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, get_type_hints

from umtkit import files
from umtkit.contract.shelf import Shelf
from umtkit.errors import ToolkitError
from umtkit.neural.settings import NetworkSettings
from umtkit.ragged import Floats
from umtkit.smt.decoder import Translator
from umtkit.smt.language_model import LanguageModel
from umtkit.smt.phrase_table import PhraseTable
from umtkit.stats import Stats, timed
from umtkit.text.pipeline import TextPipeline

log = logging.getLogger(__name__)

FORMAT = 1
P = ParamSpec("P")
T = TypeVar("T")


@dataclass(frozen=True)
class _WeightedTable:
    table: PhraseTable
    weights: Floats


class ModelWriter:
    """Training starts from the top each time: `step` skips what an earlier attempt finished."""

    def __init__(self, folder: Path, stats: Stats) -> None:
        self._folder = folder
        self._checkpoints = folder / "checkpoints"
        self._stats = stats
        self._stages: list[dict[str, object]] = []
        self._translators: list[str] = []
        self._ensembles: dict[str, Any] = {}

    def workspace(self, name: str) -> Path:
        """A folder for a step that keeps its own checkpoints. It is deleted when the model is finished."""
        return self._checkpoints / name

    def step(self, name: str, compute: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Call `compute`, or read its checkpoint. It must declare that it returns a dataclass of arrays."""
        result, stats_file = self._checkpoints / name, self._checkpoints / f"{name}.json"
        if result.exists():
            log.info("%s: finished earlier", name)
            vars(self._stats).update(files.read_json(stats_file))
        else:
            log.info("%s", name)
            with timed(name):
                computed = compute(*args, **kwargs)
            files.write_json(stats_file, asdict(self._stats))
            files.write_arrays(result, computed)
        kind: type[T] = get_type_hints(compute)["return"]
        return files.read_arrays(result, kind)

    def add_lexicon(self, stage: str, lexicon: Mapping[int, int], text: TextPipeline) -> None:
        words = text.vocabulary.spellings()
        files.write_json(
            self._folder / f"{stage}.lexicon.json", {words[f]: words[e] for f, e in lexicon.items()}
        )
        self._stages.append({"name": stage, "translate": False, "lexicon": True})

    def add_translator(self, stage: str, translator: Translator) -> None:
        """Every stage has the same language model."""
        if not self._translators:
            self.add_arrays("lm", translator.lm)
        self.add_arrays(stage, _WeightedTable(translator.table, translator.weights))
        self._translators.append(stage)
        self._stages.append({"name": stage, "translate": True, "lexicon": False})

    def add_arrays(self, name: str, value: object) -> None:
        files.write_arrays(self._folder / name, value)

    def arrays(self, name: str, kind: type[T]) -> T | None:
        path = self._folder / name
        return files.read_arrays(path, kind) if path.exists() else None

    def last_translator(self) -> Translator:
        return _translator(self._folder, self._translators[-1])

    def add_ensemble(self, stage: str, weights: Sequence[Path], network: NetworkSettings) -> None:
        """Its subwords are the arrays named `subwords`."""
        for path in weights:
            files.link(path, self._folder / path.name)
        self._ensembles[stage] = {"weights": [path.name for path in weights], "network": network.model_dump()}
        self._stages.append({"name": stage, "translate": True, "lexicon": False})

    def put_on(self, shelf: Shelf) -> None:
        """Offer the stages so far to other jobs."""
        record = {"stages": self._stages, "translators": self._translators, "stats": asdict(self._stats)}
        finished = (path for path in self._folder.iterdir() if not path.name.startswith(files.DRAFT_PREFIX))
        shelf.put([path for path in finished if path != self._checkpoints], record)

    def take_from(self, shelf: Shelf) -> bool:
        """Begin with the stages that an earlier job put there, if one did."""
        if (record := shelf.take(self._folder)) is None:
            return False
        self._stages, self._translators = record["stages"], record["translators"]
        vars(self._stats).update(record["stats"])
        log.warning("The SMT stages were finished earlier, so this job's time leaves them out.")
        return True

    def finish(self, text: TextPipeline) -> None:
        if lm := self.arrays("lm", LanguageModel):
            files.write_bytes(self._folder / "lm.arpa", lm.arpa(text.vocabulary))
        parts = {"format": FORMAT, "translators": self._translators, "ensembles": self._ensembles}
        files.write_json(self._folder / "model.json", parts | text.to_json())
        files.write_json(self._folder / "stages.json", self._stages)
        files.remove(self._checkpoints)
        for leftover in self._folder.glob(f"{files.DRAFT_PREFIX}*"):
            shutil.rmtree(leftover, ignore_errors=True)


class Model:
    """A finished model folder."""

    def __init__(self, folder: Path) -> None:
        if not (folder / "model.json").exists():
            raise ToolkitError(f"{folder} holds no finished model")
        stored = files.read_json(folder / "model.json")
        if stored["format"] > FORMAT:
            raise ToolkitError(f"{folder} has model format {stored['format']}; upgrade umtbench to read it")
        self.folder = folder
        self._translators: list[str] = stored["translators"]
        self.ensembles = {
            stage: ([folder / name for name in entry["weights"]], NetworkSettings(**entry["network"]))
            for stage, entry in stored["ensembles"].items()
        }
        self.text = TextPipeline.from_json(stored)

    def translator(self, stage: str) -> Translator:
        if stage not in self._translators:
            known = ", ".join([*self._translators, *self.ensembles]) or "none"
            raise ToolkitError(f"no stage {stage!r} translates; those that do: {known}")
        return _translator(self.folder, stage)

    def lexicon(self, stage: str) -> dict[str, str]:
        path = self.folder / f"{stage}.lexicon.json"
        if not path.exists():
            raise ToolkitError(f"stage {stage!r} has no lexicon")
        return dict(files.read_json(path))


def _translator(folder: Path, stage: str) -> Translator:
    stored = files.read_arrays(folder / stage, _WeightedTable)
    return Translator(stored.table, files.read_arrays(folder / "lm", LanguageModel), stored.weights)
