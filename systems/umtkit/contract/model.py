"""The model folder, which holds every stage that the harness scores."""

import json
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from umtkit import compressed, files
from umtkit.contract.compression import Compressor, read_compressed
from umtkit.errors import ToolkitError
from umtkit.fingerprint import fingerprint
from umtkit.ragged import Floats, Ragged
from umtkit.smt.class_model import ClassModel
from umtkit.smt.decoder import Translator
from umtkit.smt.language_model import LanguageModel
from umtkit.smt.phrase_table import PhraseTable
from umtkit.smt.unknown_words import KnownWords, UnknownWords
from umtkit.text.pipeline import TextPipeline
from umtkit.vocabulary import Vocabulary

T = TypeVar("T")

FORMAT = 4
_TEXT_PIPELINE = "text.json.zst"
_RESERVED_NAMES = ("checkpoints", "classes", "known-words", "lm", "reverse", "subwords", "transliterator")


@dataclass(frozen=True)
class NeuralModel:
    """One network, or an ensemble of networks of the same shape."""

    weights: Sequence[Path]  # a file for each network
    network: Mapping[str, Any]  # the fields of its NetworkSettings
    subwords: object  # its Subwords


@dataclass(frozen=True)
class PhraseVectors:
    phrases: Ragged
    vectors: Floats  # [phrases, dimensions]


@dataclass(frozen=True)
class _LexiconScores:
    scores: Floats  # in the order of the lexicon's entries


@dataclass(frozen=True)
class _WeightedTable:
    table: PhraseTable
    weights: Floats


class ModelWriter:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.checkpoints = folder / "checkpoints"  # It is deleted when the model is finished.
        self.compressor = Compressor(self.checkpoints / "compressed")
        self._stages: list[dict[str, object]] = []
        self._translators: list[str] = []
        self._last_translator: Translator | None = None
        self._ensembles: dict[str, Any] = {}
        self._first_lm = ""  # the fingerprint of the language model in `lm/`
        self._ranks: dict[int, int] = {}  # the first lexicon's words, from the most frequent

    def add_lexicon(self, stage: str, lexicon: Mapping[int, int], vocabulary: Vocabulary) -> None:
        self._list_stage(stage, translates=False)
        self._write_lexicon(stage, lexicon, vocabulary)
        self._ranks = self._ranks or {word: rank for rank, word in enumerate(lexicon)}

    def _write_lexicon(self, stage: str, lexicon: Mapping[int, int], vocabulary: Vocabulary) -> None:
        words = vocabulary.spellings()
        entries = {words[source]: words[target] for source, target in lexicon.items()}
        files.write_json(self.folder / f"{stage}.lexicon.json", entries)

    def add_lexicon_scores(self, stage: str, scores: Floats) -> None:
        self.compressor.write(self.folder / stage / "lexicon", _LexiconScores(np.asarray(scores, np.float32)))

    def add_embeddings(self, stage: str, side: str, embeddings: PhraseVectors) -> None:
        self.compressor.write(self.folder / stage / side, embeddings)

    def add_translator(self, stage: str, translator: Translator) -> None:
        """Stages share the first language model. A stage that has another one keeps it in its own folder."""
        self._list_stage(stage, translates=True)
        self._translators.append(stage)
        self._last_translator = translator
        self.compressor.write(self.folder / stage, _WeightedTable(translator.table, translator.weights))
        if not self._first_lm:
            self._first_lm = fingerprint(translator.lm)
            self.compressor.write(self.folder / "lm", translator.lm)
        elif fingerprint(translator.lm) != self._first_lm:
            self.compressor.write(self.folder / stage / "lm", translator.lm)

    def add_reverse(self, translator: Translator) -> None:
        """The last model of the opposite direction. It is no stage."""
        self.compressor.write(self.folder / "reverse", translator)

    def add_known_words(self, known: KnownWords, transliterator: Translator | None) -> None:
        """Every phrase-based stage replaces the other words before it translates."""
        self.compressor.write(self.folder / "known-words", known)
        if transliterator:
            self.compressor.write(self.folder / "transliterator", transliterator)

    def add_classes(self, classes: ClassModel) -> None:
        """Every phrase-based stage reranks its translations with this model."""
        self.compressor.write(self.folder / "classes", classes)

    def add_neural_model(self, stage: str, model: NeuralModel) -> None:
        """Neural stages share one folder of subwords, and one file for each name in `model.weights`."""
        self._list_stage(stage, translates=True)
        files.write_arrays(self.folder / "subwords", model.subwords)
        for path in model.weights:
            files.link(path, self.folder / path.name)
        self._ensembles[stage] = {"weights": [path.name for path in model.weights], "network": model.network}

    def _list_stage(self, name: str, *, translates: bool) -> None:
        if name in _RESERVED_NAMES or any(stage["name"] == name for stage in self._stages):
            raise ToolkitError(f"the name '{name}' is already used in the model; give the stage another name")
        self._stages.append({"name": name, "translate": translates, "lexicon": not translates})

    def _add_last_lexicon(self, last: Translator, vocabulary: Vocabulary) -> None:
        """Read a second lexicon from the last phrase table, to show what training made of the first."""
        stage, best = self._translators[-1], last.best_words()
        words = sorted(best, key=lambda word: (self._ranks.get(word, len(self._ranks)), word))
        self._write_lexicon(stage, {word: best[word][0] for word in words}, vocabulary)
        self.add_lexicon_scores(stage, np.array([best[word][1] for word in words], np.float32))
        next(entry for entry in self._stages if entry["name"] == stage)["lexicon"] = True

    def finish(self, pipeline: TextPipeline) -> None:
        if self._last_translator and self._ranks:
            self._add_last_lexicon(self._last_translator, pipeline.vocabulary)
        with compressed.writing(self.folder / _TEXT_PIPELINE) as stream:
            stream.write(json.dumps(pipeline.to_json(), ensure_ascii=False).encode())
        contents = {"format": FORMAT, "translators": self._translators, "ensembles": self._ensembles}
        files.write_json(self.folder / "model.json", contents)
        files.write_json(self.folder / "stages.json", self._stages)
        files.remove(self.checkpoints)
        for leftover in self.folder.glob(f"{files.DRAFT_PREFIX}*"):
            shutil.rmtree(leftover, ignore_errors=True)


class StoredModel:
    """A finished model folder."""

    def __init__(self, folder: Path) -> None:
        if not (folder / "model.json").exists():
            raise ToolkitError(f"{folder} holds no finished model")
        stored = files.read_json(folder / "model.json")
        if stored["format"] > FORMAT:
            raise ToolkitError(f"{folder} has model format {stored['format']}; upgrade umtbench to read it")
        if stored["format"] >= 4:  # Before, model.json held the pipeline too.
            with compressed.reading(folder / _TEXT_PIPELINE) as stream:
                stored |= json.load(stream)
        self.folder = folder
        self.pipeline = TextPipeline.from_json(stored)
        self._translators: list[str] = stored["translators"]
        self._ensembles: dict[str, Any] = stored["ensembles"]

    def stages_until(self, stage: str) -> list[str]:
        """The names of the stages in order, ending with `stage`."""
        names = [entry["name"] for entry in files.read_json(self.folder / "stages.json")]
        if stage not in names:
            raise ToolkitError(f"the model has no stage {stage!r}; its stages are: {', '.join(names)}")
        return names[: names.index(stage) + 1]

    def is_phrase_based(self, stage: str) -> bool:
        return stage in self._translators

    def translator(self, stage: str) -> Translator:
        if stage not in self._translators:
            raise self._no_such_stage(stage, "phrase-based")
        stored = read_compressed(self.folder / stage, _WeightedTable)
        lm_folder = self.folder / stage / "lm"
        if not lm_folder.exists():
            lm_folder = self.folder / "lm"
        return Translator(stored.table, read_compressed(lm_folder, LanguageModel), stored.weights)

    def unknown_words(self) -> UnknownWords | None:
        known = self._optional("known-words", KnownWords)
        casings = self.pipeline.source.casing, self.pipeline.target_casing
        return UnknownWords(known, self._optional("transliterator", Translator), casings) if known else None

    def classes(self) -> ClassModel | None:
        return self._optional("classes", ClassModel)

    def _optional(self, name: str, kind: type[T]) -> T | None:
        is_stage = name in self._translators or self.has_lexicon(name)  # In formats 1 and 2, it may be.
        return (
            read_compressed(self.folder / name, kind)
            if (self.folder / name).exists() and not is_stage
            else None
        )

    def is_neural(self, stage: str) -> bool:
        return stage in self._ensembles

    def ensemble(self, stage: str) -> tuple[list[Path], dict[str, Any]]:
        """The weight files of a neural stage, and the fields of its NetworkSettings."""
        if not self.is_neural(stage):
            raise self._no_such_stage(stage, "neural")
        entry = self._ensembles[stage]
        return [self.folder / name for name in entry["weights"]], entry["network"]

    def has_lexicon(self, stage: str) -> bool:
        return (self.folder / f"{stage}.lexicon.json").exists()

    def lexicon(self, stage: str) -> dict[str, str]:
        if not self.has_lexicon(stage):
            raise ToolkitError(f"stage {stage!r} has no lexicon")
        return dict(files.read_json(self.folder / f"{stage}.lexicon.json"))

    def lexicon_scores(self, stage: str) -> Floats | None:
        """A score for each entry of the lexicon. Release 0.1.0 stored none."""
        folder = self.folder / stage / "lexicon"
        return read_compressed(folder, _LexiconScores).scores if folder.exists() else None

    def has_embeddings(self, stage: str) -> bool:
        return (self.folder / stage / "source").exists()

    def embeddings(self, stage: str, side: str) -> PhraseVectors:
        """`side` is `source` or `target`."""
        return read_compressed(self.folder / stage / side, PhraseVectors)

    def _no_such_stage(self, stage: str, kind: str) -> ToolkitError:
        names = ", ".join([*self._translators, *self._ensembles]) or "none"
        return ToolkitError(
            f"the model has no {kind} stage {stage!r}; the stages that translate are: {names}"
        )
