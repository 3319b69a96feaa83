import numpy as np
import pytest
import torch
from tests.toolkit.defaults import defaults

from umtkit.errors import ToolkitError
from umtkit.neural import trainer
from umtkit.neural.batches import shuffled_batches
from umtkit.neural.ensemble import Ensemble
from umtkit.neural.hybrid import Hybridisation, mixture
from umtkit.neural.loss import smoothed_loss
from umtkit.neural.settings import BeamSettings, HybridisationSettings, HybridSettings, UpdateSettings
from umtkit.neural.supervised import Supervised
from umtkit.neural.transformer import Dropout
from umtkit.neural.workers import Workers
from umtkit.ragged import Ragged
from umtkit.text.preprocess import Bitext

pytestmark = pytest.mark.neural

ONE, TWO = Workers(("cpu",)), Workers(("cpu", "cpu"))


def accuracy(weights, settings, bitext):
    outputs = Ensemble(list(weights), settings.network, defaults(BeamSettings), ONE)(bitext.source)
    return np.mean([ours == wanted for ours, wanted in zip(outputs, bitext.target, strict=True)])


@pytest.mark.parametrize(("precision", "pre_norm"), [("float32", False), ("bfloat16", True)])
def test_a_toy_task_is_learned(tmp_path, tiny, toy, precision, pre_norm):
    # With dropout, so tiny a network may not have converged by the last update.
    network = {"network_dropout": 0, "network_pre_norm": pre_norm}
    settings = tiny(stop_updates=450, stop_checkpoints=2, update_precision=precision, **network)
    weights = Supervised(toy(2000), toy(50, 1), 23, settings, 1, tmp_path).run(ONE)
    assert accuracy(weights, settings, toy(100, 2)) > 0.9


def test_training_stops_ten_epochs_after_the_best_and_keeps_it_and_the_five_before(
    tmp_path, tiny, toy, monkeypatch
):
    losses = iter([9, 8, 7, 6, 7, 7, 7, 5, *[5] * 10, 1])
    monkeypatch.setattr(trainer.Trainer, "cross_entropy", lambda *_: next(losses))
    weights = Supervised(toy(10), toy(5), 23, tiny(), 1, tmp_path).run(ONE)
    assert [path.stem for path in weights if path.exists()] == [f"epoch-{n}" for n in range(3, 9)]
    assert list(losses) == [1]


@pytest.fixture(params=["supervised", "hybrid"])
def train(request, tiny, toy):
    """Runs a short training in a folder, and gives its last weights."""

    def run(folder, workers=ONE, **params):
        if request.param == "supervised":
            return Supervised(toy(200), toy(50, 1), 23, tiny(stop_updates=12, **params), 1, folder).run(
                workers
            )[-1]
        settings = tiny(HybridisationSettings, neural_iterations=3, neural_transition=3, **params)
        other = toy(100, 1)
        return Hybridisation(toy(100), Bitext(other.target, other.source), 23, settings, 1, folder).run(
            workers
        )[3]

    return run


@pytest.mark.parametrize("save_seconds", [0, 900], ids=["within a pass", "between passes"])
def test_a_resumed_run_equals_an_uninterrupted_one(tmp_path, train, arrays, monkeypatch, save_seconds):
    uninterrupted = arrays(train(tmp_path / "uninterrupted"))
    update, updates = trainer.Trainer.update, []

    def failing_update(self, *arguments):
        updates.append(self.progress.updates)
        if len(updates) == 11:
            raise KeyboardInterrupt
        return update(self, *arguments)

    monkeypatch.setattr(trainer, "SAVE_SECONDS", save_seconds)
    monkeypatch.setattr(trainer.Trainer, "update", failing_update)
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "interrupted")
    assert np.array_equal(arrays(train(tmp_path / "interrupted")), uninterrupted)
    assert updates[11] > 0
    assert (updates[11] == updates[10]) == (save_seconds == 0)


def test_two_processes_train_the_same_model_as_one(tmp_path, train, arrays):
    """Three batches an update: the workers' shares are unequal, and at the end of a pass one has none."""
    one, two = (
        arrays(train(tmp_path / str(workers.devices), workers, update_batches=3)) for workers in (ONE, TWO)
    )
    other = arrays(train(tmp_path / "other", update_batches=2))
    assert np.abs(one - two).mean() < 0.02 * np.abs(one - other).mean()


def test_hybridisation_becomes_better_than_a_noisy_teacher(tmp_path, tiny):
    """The two languages count from 3 and from 13. The teacher gets a fifth of the words wrong."""
    random = np.random.default_rng(0)

    def text(count):
        return Ragged.from_rows((3 + random.permutation(10)[:4]).tolist() for _ in range(count))

    def shifted(text, by, noise=0.0):
        words = np.where(
            random.random(len(text.values)) < noise, random.permutation(text.values), text.values
        )
        return Ragged(words + by, text.offsets)

    source, target, test = text(4000), shifted(text(4000), 10), text(100)
    forward, backward = Bitext(shifted(target, -10, 0.2), target), Bitext(shifted(source, 10, 0.2), source)
    schedule = {"neural_iterations": 4, "neural_transition": 4, "neural_checkpoints": 2}
    settings = tiny(HybridisationSettings, network_layers=1, network_dropout=0, **schedule)
    weights = Hybridisation(forward, backward, 23, settings, 1, tmp_path).run(ONE)
    assert (
        accuracy(weights.values(), settings, Bitext(test, shifted(test, 10))) > 0.8
    )  # The teacher's is 0.45.


def test_the_mixing_schedule_follows_the_paper():
    paper = defaults(HybridSettings)
    sizes = {i: [len(rows) for rows in mixture(i, 2_500_000, paper)] for i in (1, 2, 16, 29, 30, 60)}
    assert sizes == {
        1: [1_000_000, 0, 0],
        2: [965_517, 17_242, 17_241],
        16: [482_759, 258_621, 258_620],
        29: [34_483, 482_759, 482_758],
        30: [0, 500_000, 500_000],
        60: [0, 500_000, 500_000],
    }
    assert paper.ensemble_iterations == [10, 20, 30, 40, 50, 60]


def test_the_corpus_is_read_in_order_and_then_again_from_the_start():
    settings = defaults(HybridSettings, sentences=4, transition=3)
    read = [sorted(np.concatenate(mixture(iteration, 10, settings))) for iteration in (1, 2, 3)]
    assert read == [[0, 1, 2, 3], [4, 5, 6, 7], [0, 1, 8, 9]]


def test_the_rate_rises_for_4000_updates_and_falls_with_the_square_root():
    rates = [defaults(UpdateSettings).rate_at(update) for update in (0, 2000, 4000, 16000)]
    assert rates == pytest.approx([1e-7, 2.5005e-4, 5e-4, 2.5e-4])


def test_the_loss_and_its_gradients_equal_those_of_torch():
    torch.manual_seed(0)
    states, table = (torch.randn(rows, 8, dtype=torch.float64, requires_grad=True) for rows in (600, 30))
    target = torch.randint(30, (600,))
    ours = smoothed_loss(states, table, target, 0.1)
    theirs = torch.nn.functional.cross_entropy(states @ table.T, target, reduction="sum", label_smoothing=0.1)
    torch.testing.assert_close(
        *((loss, *torch.autograd.grad(3 * loss, (states, table))) for loss in (ours, theirs))
    )


def test_dropout_drops_its_share_of_every_column_and_keeps_the_mean():
    torch.manual_seed(0)
    dropped = Dropout(0.3)(torch.ones(20_001, 4))
    assert (dropped == 0).float().mean(0).tolist() == pytest.approx([0.3] * 4, abs=0.015)
    assert dropped.mean().item() == pytest.approx(1, abs=0.01)


def test_batches_hold_every_pair_once_within_their_tokens(toy):
    bitext = toy(500)
    batches = shuffled_batches(bitext, 40, np.random.default_rng(0))
    assert sorted(np.concatenate(batches)) == list(range(500))
    sizes = [len(rows) * (bitext.source[rows].lengths.max() + 1) for rows in batches]
    assert max(sizes) == 40
    assert np.mean(sizes) > 35


def test_divergence_says_which_parameters_to_change(tmp_path, tiny, toy):
    with pytest.raises(ToolkitError, match="diverged at update 2; lower update_rate"):
        Supervised(toy(200), toy(5), 23, tiny(update_rate=1e30), 1, tmp_path).run(ONE)
