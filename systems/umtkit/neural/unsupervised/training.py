"""Training one network for both directions, by denoising and online back-translation."""

import logging
import time
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import mean

import numpy as np
import torch

from umtkit import files, stats
from umtkit.neural.batches import BatchStream, RowIndices
from umtkit.neural.bilingual import BilingualTransformer
from umtkit.neural.checkpoints import read_tensors
from umtkit.neural.search import greedy, restricted, translate
from umtkit.neural.subwords import LONGEST, MASK
from umtkit.neural.trainer import Trainer
from umtkit.neural.unsupervised.checkpoints import Checkpoint, round_trips
from umtkit.neural.unsupervised.copying import foreign_subwords
from umtkit.neural.unsupervised.noise import with_noise
from umtkit.neural.unsupervised.settings import UnsupervisedSettings
from umtkit.neural.unsupervised.texts import BLANK_WORD, Splitter, Text
from umtkit.neural.unsupervised.word_by_word import WordByWord
from umtkit.neural.workers import Worker, Workers, seed_of
from umtkit.ragged import Ragged
from umtkit.text.preprocess import Bitext

log = logging.getLogger(__name__)

_LENGTH_RATIO = 1.3  # of the longest back-translation to its source, as in XLM
_LOG_SECONDS = 60
_LANGUAGES = (0, 1)
_DENOISING, _BACK_TRANSLATION = range(2)


@dataclass(frozen=True)
class Start:
    weights: Path  # some or all of the network's
    lexicons: tuple[WordByWord, WordByWord] | None = None  # out of each language


@dataclass(frozen=True)
class Unsupervised:
    """It resumes from `folder` after a kill."""

    texts: tuple[Text, Text]
    splitter: Splitter
    symbols: int
    start: Start
    settings: UnsupervisedSettings
    seed: int
    folder: Path

    def run(self, workers: Workers) -> dict[Checkpoint, Path]:
        """Train, and return the weights at each checkpoint."""
        workers.run(self._work)
        for name, value in files.read_json(self.record)["figures"].items():
            stats.count(name, value)
        return {checkpoint: self.weights(checkpoint) for checkpoint in self.checkpoints()}

    @property
    def record(self) -> Path:
        return self.folder / "checkpoints.json"

    def checkpoints(self) -> list[Checkpoint]:
        return [Checkpoint(**fields) for fields in files.read_json(self.record)["checkpoints"]]

    def weights(self, checkpoint: Checkpoint) -> Path:
        return self.folder / f"iteration-{checkpoint.iterations}.npz"

    def _work(self, worker: Worker) -> None:
        _Run(self, worker).train()


@dataclass(frozen=True)
class _Examples:
    """What one objective in one language trains on until the next refresh."""

    direction: tuple[int, int]
    bitext: Bitext
    batches: list[RowIndices]


class _Run:
    """One worker's part of the training. The trainer's `passes` count the finished iterations."""

    def __init__(self, task: Unsupervised, worker: Worker) -> None:
        self._task, self._worker, self._schedule = task, worker, task.settings.schedule
        self._trainer = Trainer(
            task.folder / "training.npz", task.symbols, task.settings, task.seed, worker, BilingualTransformer
        )
        done = self._trainer.progress.passes
        if not done:
            self._trainer.model.load_state_dict(read_tensors(task.start.weights), strict=False)
        has_record = done >= self._schedule.checkpoint_iterations[0]
        self._checkpoints = (
            [each for each in task.checkpoints() if each.iterations <= done] if has_record else []
        )
        self._foreign = foreign_subwords([text.subwords for text in task.texts], task.symbols)
        self._streams = {
            (objective, language): BatchStream(
                text.subwords, task.settings.update.batch_tokens, seed_of(task.seed, objective, language)
            )
            for objective in (_DENOISING, _BACK_TRANSLATION)
            for language, text in enumerate(task.texts)
        }

    def train(self) -> None:
        progress, logged = self._trainer.progress, time.monotonic()
        for end in self._schedule.checkpoint_iterations[len(self._checkpoints) :]:
            while progress.passes < end:
                self._trainer.save_if_due()
                started = time.monotonic()
                iterations = range(progress.passes, min(end, progress.passes + self._schedule.refresh))
                loss = self._train_on(iterations)
                progress.passes = iterations.stop
                progress.seconds += time.monotonic() - started
                if time.monotonic() - logged >= _LOG_SECONDS:
                    log.info("iteration %d: loss %.3f on back-translations", progress.passes, loss)
                    logged = time.monotonic()
            self._add_checkpoint()

    def _train_on(self, iterations: range) -> float:
        """An iteration has an update for each objective and language. Return back-translation's loss."""
        schedule, size = self._schedule, self._task.settings.update.batches
        random = np.random.default_rng(seed_of(self._task.seed, iterations.start))
        denoises = schedule.denoising_weight(iterations.start) > 0
        denoising = [
            self._noisy_sentences(language, iterations, random) for language in _LANGUAGES if denoises
        ]
        translation = [self._back_translations(language, iterations, random) for language in _LANGUAGES]

        def update(objective: list[_Examples], iteration: int, weight: float) -> list[float]:
            first, losses = (iteration - iterations.start) * size, []
            for language in random.permutation(len(objective)) if weight else ():
                examples = objective[language]
                _set_direction(self._trainer.model, examples.direction)
                batches = examples.batches[first : first + size]
                losses.append(
                    self._trainer.update(examples.bitext, batches, weight, schedule.rate_share(iteration))
                )
            return losses

        losses = []
        for iteration in iterations:
            update(denoising, iteration, schedule.denoising_weight(iteration))
            losses += update(translation, iteration, 1)
        return mean(losses)

    def _rows(self, objective: int, language: int, iterations: range) -> tuple[RowIndices, list[RowIndices]]:
        """The rows of the text that these iterations use, and each batch as places among those rows."""
        stream, size = self._streams[objective, language], self._task.settings.update.batches
        batches = [stream[number] for number in range(iterations.start * size, iterations.stop * size)]
        rows = np.concatenate(batches)
        return rows, np.split(np.arange(len(rows)), np.cumsum(list(map(len, batches)))[:-1])

    def _noisy_sentences(self, language: int, iterations: range, random: np.random.Generator) -> _Examples:
        text, (rows, batches) = self._task.texts[language], self._rows(_DENOISING, language, iterations)
        bitext = Bitext(self._noisy(text.words[rows], random), text.subwords[rows])
        return _Examples((language, language), bitext, batches)

    def _back_translations(self, language: int, iterations: range, random: np.random.Generator) -> _Examples:
        """Pair real sentences of `language` with translations by the lexicon or by the current weights."""
        task, (rows, batches) = self._task, self._rows(_BACK_TRANSLATION, language, iterations)
        text, parts = task.texts[language], []
        by_lexicon = np.zeros(len(rows), np.bool_)
        if task.start.lexicons:
            by_lexicon = random.random(len(rows)) < self._schedule.lexicon_share(iterations.start)
            words = task.start.lexicons[language].translate(text.words[rows[by_lexicon]], random)
            parts.append(self._noisy(words, random))
        if not by_lexicon.all():
            has_copied = bool(self._checkpoints) and self._checkpoints[-1].copies
            guarded = has_copied or self._schedule.is_guarded(iterations.start)
            subwords = self._translate(text.subwords[rows[~by_lexicon]], language, guarded)
            noise = task.settings.noise
            parts.append(with_noise(subwords, noise, MASK, random) if noise.back_translations else subwords)
        sources = Ragged.joined(parts)[np.argsort(np.argsort(~by_lexicon, kind="stable"))]
        return _Examples((1 - language, language), Bitext(_shortened(sources), text.subwords[rows]), batches)

    def _noisy(self, words: Ragged, random: np.random.Generator) -> Ragged:
        """Add noise to words, and return subwords."""
        split, noise = self._task.splitter, self._task.settings.noise
        if noise.whole_words:
            return split(with_noise(words, noise, BLANK_WORD, random))
        return with_noise(split(words), noise, MASK, random)

    def _translate(self, text: Ragged, language: int, guarded: bool = False) -> Ragged:
        model = self._trainer.for_search()
        _set_direction(model, (language, 1 - language))
        barred = torch.from_numpy(self._foreign[1 - language]).to(self._worker.device) if guarded else None
        return translate([model], text, restricted(greedy, _LENGTH_RATIO, barred), self._worker)

    def _add_checkpoint(self) -> None:
        task, trainer = self._task, self._trainer
        bleu, copy_rate = round_trips([text.held_out for text in task.texts], self._translate, self._foreign)
        checkpoint = Checkpoint(trainer.progress.passes, round(trainer.progress.seconds, 1), bleu, copy_rate)
        log.info("iteration %d: round-trip BLEU %.2f, copy rate %.3f", checkpoint.iterations, bleu, copy_rate)
        self._checkpoints.append(checkpoint)
        trainer.save_weights(task.weights(checkpoint))
        if self._worker.rank == 0:
            record = {"checkpoints": list(map(asdict, self._checkpoints)), "figures": trainer.figures()}
            files.write_json(task.record, record)
        trainer.save()


def _set_direction(model: torch.nn.Module, direction: tuple[int, int]) -> None:
    assert isinstance(model, BilingualTransformer)
    model.direction = direction


def _shortened(text: Ragged) -> Ragged:
    """A lexicon can turn a short word into very many subwords."""
    return text.where(text.positions() < LONGEST)
