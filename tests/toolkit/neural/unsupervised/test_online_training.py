"""Training on two toy languages. One has the symbols 3 to 12, and the other adds 10 to each."""

import numpy as np
import pytest
import torch

from umtkit import files
from umtkit.neural import trainer
from umtkit.neural.checkpoints import read_model
from umtkit.neural.search import greedy, translate
from umtkit.neural.settings import SupervisedSettings
from umtkit.neural.subwords import MASK
from umtkit.neural.supervised import Supervised
from umtkit.neural.unsupervised import training
from umtkit.neural.unsupervised.masking import MaskedLanguageModel, streams
from umtkit.neural.unsupervised.settings import UnsupervisedSettings
from umtkit.neural.unsupervised.texts import Splitter, Text
from umtkit.neural.unsupervised.training import Start, Unsupervised
from umtkit.neural.unsupervised.word_by_word import WordByWord
from umtkit.neural.workers import Workers
from umtkit.ragged import Ragged

pytestmark = pytest.mark.neural

ONE, TWO = Workers(("cpu",)), Workers(("cpu", "cpu"))
SYMBOLS = 23
SPLITTER = Splitter(Ragged.from_rows([[MASK], *([word] for word in range(1, SYMBOLS))]))


def sentences(count, language, seed):
    """Each counts up from a random symbol, in steps of 1 or 2."""
    random = np.random.default_rng([seed, language])
    rows = (
        random.integers(10) + np.cumsum(random.integers(1, 3, random.integers(3, 6))) for _ in range(count)
    )
    return Ragged.from_rows((row % 10 + 3 + 10 * language).tolist() for row in rows)


def lexicon(language):
    """It gives the right word 70% of the time."""
    own, other = 3 + 10 * language, 13 - 10 * language
    choices = {own + f: {other + e: 0.7 if e == f else 0.3 / 9 for e in range(10)} for f in range(10)}
    return WordByWord.of(choices, SYMBOLS)


@pytest.fixture
def task(tmp_path, tiny):
    def make(name="run", has_lexicon=True, **params):
        schedule = {"iterations": 12, "refresh": 2, "checkpoints": 3, "denoising": 0.5, "lexicon": 0.2}
        schedule |= {"lexicon_last": 0, "guard": 0.5, "cooldown": 0.3}
        params = {f"schedule_{key}": value for key, value in schedule.items()} | params
        settings = tiny(UnsupervisedSettings, **{"network_layers": 1} | params)
        texts = [(sentences(500, language, 0), sentences(20, language, 1)) for language in (0, 1)]
        files.write_named_arrays(tmp_path / "start.npz", {})
        start = Start(tmp_path / "start.npz", (lexicon(0), lexicon(1)) if has_lexicon else None)
        texts = tuple(Text(train, train, held_out) for train, held_out in texts)
        return Unsupervised(texts, SPLITTER, SYMBOLS, start, settings, 1, tmp_path / name)

    return make


@pytest.fixture
def updates(monkeypatch):
    """The direction, the loss's weight, the sources and the targets of each update."""
    update, seen = trainer.Trainer.update, []

    def record(self, bitext, batches, weight, *others):
        rows = np.concatenate(batches)
        seen.append((self.model.direction, weight, bitext.source[rows], bitext.target[rows]))
        return update(self, bitext, batches, weight, *others)

    monkeypatch.setattr(trainer.Trainer, "update", record)
    return seen


def last_weights(checkpoints):
    return list(checkpoints.values())[-1]


def test_one_network_learns_both_directions_better_than_its_lexicon(task):
    run = task(schedule_iterations=200, schedule_refresh=10, schedule_lexicon=0.6, network_dropout=0)
    checkpoints = run.run(ONE)
    model = read_model(last_weights(checkpoints), run.settings.network, torch.device("cpu"))
    for language, shift in ((0, 10), (1, -10)):
        model.direction, test = (language, 1 - language), sentences(100, language, 2)
        pairs = zip(translate([model], test, greedy, ONE.first()), test, strict=True)
        # The lexicon gets a quarter of the sentences right.
        assert np.mean([output == [word + shift for word in row] for output, row in pairs]) > 0.7
    assert (list(checkpoints)[-1].round_trip_bleu > 70, list(checkpoints)[-1].copy_rate) == (True, 0)


def test_an_iteration_denoises_and_then_back_translates_each_language(task, updates):
    task().run(ONE)
    assert len(updates) == 6 * 4 + 6 * 2
    first = [direction for direction, *_ in updates[:4]]
    assert (set(first[:2]), set(first[2:])) == ({(0, 0), (1, 1)}, {(0, 1), (1, 0)})
    assert [weight for _, weight, *_ in updates[:12]] == pytest.approx(
        [1] * 4 + [0.55, 0.55, 1, 1, 0.1, 0.1, 1, 1]
    )
    assert all(set(target.values // 13) == {language} for (_, language), _, _, target in updates)


def test_each_back_translation_stays_with_its_own_sentence(task, updates, monkeypatch):
    """The lexicon keeps a sentence's length, and here the network translates by reversing it."""
    monkeypatch.setattr(
        training._Run, "_translate", lambda _, text, *__: Ragged.from_rows(r[::-1] for r in text)
    )
    task(schedule_denoising=0, schedule_lexicon=0, schedule_lexicon_last=0.5, noise_drop=0).run(ONE)
    pairs = [pair for *_, sources, targets in updates for pair in zip(sources, targets, strict=True)]
    by_network = [source == target[::-1] for source, target in pairs]
    assert 0.15 < np.mean(by_network) < 0.35
    assert all(len(source) == len(target) for source, target in pairs)
    assert all(
        is_own or not set(source) & set(target)
        for is_own, (source, target) in zip(by_network, pairs, strict=True)
    )


@pytest.mark.parametrize(("guard", "copy_rate", "expected"), [(1, 0, 12), (0, 0, 0), (0, 0.9, 8)])
def test_back_translations_cannot_copy_early_or_after_a_checkpoint_that_copies(
    task, updates, monkeypatch, guard, copy_rate, expected
):
    monkeypatch.setattr(training, "round_trips", lambda *_: (0, copy_rate))
    restricted, guarded = training.restricted, []

    def record(search, ratio, barred):
        guarded.append(barred is not None)
        return restricted(search, ratio, barred)

    monkeypatch.setattr(training, "restricted", record)
    task(has_lexicon=False, schedule_denoising=0, schedule_guard=guard).run(ONE)
    assert guarded == [False] * (12 - expected) + [True] * expected
    for (language, _), _, sources, _ in updates[len(updates) - 2 * expected :]:
        assert set(sources.values // 13) == {language}


@pytest.mark.parametrize("save_seconds", [0, 900], ids=["between checkpoints", "from a checkpoint"])
def test_a_resumed_run_equals_an_uninterrupted_one(task, arrays, monkeypatch, save_seconds):
    uninterrupted = task("uninterrupted").run(ONE)
    update, numbers = trainer.Trainer.update, []

    def failing_update(self, *arguments):
        numbers.append(self.progress.updates)
        if len(numbers) == 27:
            raise KeyboardInterrupt
        return update(self, *arguments)

    monkeypatch.setattr(trainer, "SAVE_SECONDS", save_seconds)
    monkeypatch.setattr(trainer.Trainer, "update", failing_update)
    with pytest.raises(KeyboardInterrupt):
        task().run(ONE)
    resumed = task().run(ONE)
    assert numbers[27] == (16 if save_seconds else 24)
    assert [each.round_trip_bleu for each in resumed] == [each.round_trip_bleu for each in uninterrupted]
    assert np.array_equal(arrays(last_weights(resumed)), arrays(last_weights(uninterrupted)))


def test_two_processes_train_the_same_model_as_one(task, arrays):
    one, two, other = (
        arrays(last_weights(task(name, update_batches=batches, schedule_iterations=4).run(workers)))
        for name, batches, workers in (("one", 2, ONE), ("two", 2, TWO), ("other", 3, ONE))
    )
    assert np.abs(one - two).mean() < 0.05 * np.abs(one - other).mean()


def test_a_masked_language_model_learns_to_use_the_context(tmp_path, tiny):
    """A row repeats one symbol. Without its context, the loss cannot be under 1.7."""
    settings = tiny(SupervisedSettings, network_layers=1, stop_updates=100, update_smoothing=0)
    texts = [Ragged.from_rows([3 + 10 * language + n % 10] * 8 for n in range(300)) for language in (0, 1)]
    rows = streams(texts, 10)
    Supervised(rows, rows, SYMBOLS, settings, 1, tmp_path, MaskedLanguageModel).run(ONE)
    assert min(files.read_json(tmp_path / "epochs.json")["losses"]) < 1
