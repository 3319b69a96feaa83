"""The model folder: the stages that are scored, and the checkpoints that let training go on after a stop."""

import logging
import shutil
import time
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
from umtkit.stats import Stats, count
from umtkit.text.pipeline import TextPipeline

log = logging.getLogger(__name__)

FORMAT = 1
P = ParamSpec("P")
T = TypeVar("T")


@dataclass(frozen=True)
class _Weights:
    weights: Floats


class ModelWriter:
    """Training starts from the top each time: `step` skips what an earlier attempt finished."""

    def __init__(self, folder: Path, stats: Stats) -> None:
        self._folder = folder
        self._checkpoints = folder / "checkpoints"
        self._stats = stats
        self._stages: list[dict[str, object]] = []
        self._tables: dict[str, str] = {}
        self._latest: tuple[Translator, str] | None = None
        self._ensembles: dict[str, Any] = {}

    def workspace(self, name: str) -> Path:
        """A folder for a step that keeps its own checkpoints. It is deleted when the model is finished."""
        return self._checkpoints / name

    def step(self, name: str, compute: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Call `compute`, or read its checkpoint. It must declare that it returns a dataclass of arrays."""
        result_file, stats_file = self._checkpoints / f"{name}.npz", self._checkpoints / f"{name}.json"
        if result_file.exists():
            log.info("%s: finished earlier", name)
            vars(self._stats).update(files.read_json(stats_file))
            kind: type[T] = get_type_hints(compute)["return"]
            return files.read_arrays(result_file, kind)
        log.info("%s", name)
        started = time.monotonic()
        result = compute(*args, **kwargs)
        count(f"seconds_{name}", round(time.monotonic() - started, 2))
        files.write_json(stats_file, asdict(self._stats))
        files.write_arrays(result_file, result)
        return result

    def add_lexicon(self, stage: str, lexicon: Mapping[int, int], text: TextPipeline) -> None:
        words = text.vocabulary.spellings()
        files.write_json(
            self._folder / f"{stage}.lexicon.json", {words[f]: words[e] for f, e in lexicon.items()}
        )
        self._stages.append({"name": stage, "translate": False, "lexicon": True})

    def add_translator(self, stage: str, translator: Translator) -> None:
        """Every stage has the same language model. One that only retunes shares its table too."""
        if self._latest is None:
            files.write_arrays(self._folder / "lm.npz", translator.lm)
        if self._latest is None or self._latest[0].table is not translator.table:
            self._latest = translator, f"{stage}.table.npz"
            files.write_arrays(self._folder / self._latest[1], translator.table)
        files.write_arrays(self._folder / f"{stage}.weights.npz", _Weights(translator.weights))
        self._tables[stage] = self._latest[1]
        self._stages.append({"name": stage, "translate": True, "lexicon": False})

    def add_arrays(self, name: str, value: object) -> None:
        files.write_arrays(self._folder / f"{name}.npz", value)

    def arrays(self, name: str, kind: type[T]) -> T | None:
        path = self._folder / f"{name}.npz"
        return files.read_arrays(path, kind) if path.exists() else None

    def last_translator(self) -> Translator:
        return _translator(self._folder, *list(self._tables.items())[-1])

    def add_ensemble(self, stage: str, weights: Sequence[Path], network: NetworkSettings) -> None:
        """Its subwords are the arrays named `subwords`."""
        for path in weights:
            files.link(path, self._folder / path.name)
        self._ensembles[stage] = {"weights": [path.name for path in weights], "network": network.model_dump()}
        self._stages.append({"name": stage, "translate": True, "lexicon": False})

    def put_on(self, shelf: Shelf) -> None:
        """Offer the stages so far to other jobs."""
        record = {"stages": self._stages, "tables": self._tables, "stats": asdict(self._stats)}
        shelf.put([path for path in self._folder.iterdir() if path.is_file()], record)

    def take_from(self, shelf: Shelf) -> bool:
        """Begin with the stages that an earlier job put there, if one did."""
        if (record := shelf.take(self._folder)) is None:
            return False
        self._stages, self._tables = record["stages"], record["tables"]
        vars(self._stats).update(record["stats"])
        log.warning("The SMT stages were finished earlier, so this job's time leaves them out.")
        return True

    def finish(self, text: TextPipeline) -> None:
        if lm := self.arrays("lm", LanguageModel):
            files.write_lines(self._folder / "lm.arpa", lm.arpa(text.vocabulary))
        parts = {"format": FORMAT, "tables": self._tables, "ensembles": self._ensembles}
        files.write_json(self._folder / "model.json", parts | text.to_json())
        files.write_json(self._folder / "stages.json", self._stages)
        for leftover in (self._checkpoints, *self._folder.glob(f"{files.DRAFT_PREFIX}*")):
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
        self._tables: dict[str, str] = stored["tables"]
        self.ensembles = {
            stage: ([folder / name for name in entry["weights"]], NetworkSettings(**entry["network"]))
            for stage, entry in stored["ensembles"].items()
        }
        self.text = TextPipeline.from_json(stored)

    def translator(self, stage: str) -> Translator:
        if stage not in self._tables:
            known = ", ".join([*self._tables, *self.ensembles]) or "none"
            raise ToolkitError(f"no stage {stage!r} translates; those that do: {known}")
        return _translator(self.folder, stage, self._tables[stage])

    def lexicon(self, stage: str) -> dict[str, str]:
        path = self.folder / f"{stage}.lexicon.json"
        if not path.exists():
            raise ToolkitError(f"stage {stage!r} has no lexicon")
        return dict(files.read_json(path))


def _translator(folder: Path, stage: str, table: str) -> Translator:
    return Translator(
        files.read_arrays(folder / table, PhraseTable),
        files.read_arrays(folder / "lm.npz", LanguageModel),
        files.read_arrays(folder / f"{stage}.weights.npz", _Weights).weights,
    )
