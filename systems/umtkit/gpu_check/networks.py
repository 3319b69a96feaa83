"""Checks neural training and search on a card against the CPU in float32."""

import tempfile
from collections.abc import Sequence
from copy import deepcopy
from functools import cache
from pathlib import Path

import numpy as np
import torch

from umtkit.gpu_check.findings import Deviation
from umtkit.gpu_check.samples import cipher, sentences, training_settings
from umtkit.neural.batches import as_tensor
from umtkit.neural.search import Decoder, SearchFunction, beam, greedy, sampled, translate
from umtkit.neural.settings import NetworkSettings
from umtkit.neural.subwords import END
from umtkit.neural.trainer import Trainer
from umtkit.neural.transformer import Transformer
from umtkit.neural.workers import Worker
from umtkit.ragged import Ragged

_CPU = Worker(torch.device("cpu"))
# torch chooses its attention kernel by the width of a head, which is 64 here and in the preset `paper`.
_UNTRAINED = NetworkSettings(layers=2, width=128, hidden=256, heads=2, dropout=0, pre_norm=False)
_LEARNER = NetworkSettings(layers=1, width=64, hidden=128, heads=2, dropout=0.05, pre_norm=True)
_SYMBOLS, _LEARNER_SYMBOLS, _BEAM = 500, 23, 5
_LENGTHS, _LEARNER_LENGTHS = range(1, 13), range(1, 4)
_LEARNER_SENTENCES = 4000
# The limits of the loss and of the gradient. docs/gpus.md compares them with the rounding on a CPU.
_TRAINING_LIMITS = {torch.float32: (1e-5, 0.02), torch.bfloat16: (0.002, 0.15)}
# Rounding changes a translation only if two hypotheses have almost the same score.
_CHANGED_LIMIT = 0.05
_SAMPLING_LIMIT = 0.04  # at least five standard deviations of a frequency in 4,000 draws


def check_training(card: Worker) -> list[Deviation]:
    """Compare the gradients of one batch, and then learn a cipher with dropout and from a checkpoint."""
    expected_loss, expected = _gradients(_CPU, torch.float32)
    deviations = []
    for dtype in (torch.float32, torch.bfloat16) if card.uses_bfloat16("auto") else (torch.float32,):
        loss, gradients = _gradients(card, dtype)
        errors = [
            (found - right).norm() / right.norm() for found, right in zip(gradients, expected, strict=True)
        ]
        name, (loss_limit, gradient_limit) = str(dtype).removeprefix("torch."), _TRAINING_LIMITS[dtype]
        deviations += [
            Deviation(f"{name} loss error", abs(loss / expected_loss - 1), loss_limit),
            Deviation(f"{name} gradient error", float(torch.stack(errors).max()), gradient_limit),
        ]
    # Dropout draws other numbers on a card, so the models differ. Guessing gives 2.4, and a CPU about 0.2.
    dev = cipher(sentences(200, _LEARNER_LENGTHS, _LEARNER_SYMBOLS, seed=2), _LEARNER_SYMBOLS)
    return [*deviations, Deviation("loss after learning", _trained(card).cross_entropy(dev), 1)]


def _gradients(worker: Worker, dtype: torch.dtype) -> tuple[float, list[torch.Tensor]]:
    model, device = _untrained(seed=1).to(worker.device), worker.device
    source, target = (as_tensor(sentences(40, _LENGTHS, _SYMBOLS, seed), device) for seed in (1, 2))
    with torch.autocast(device.type, torch.bfloat16, enabled=dtype == torch.bfloat16):
        loss = model(source, target, 0.1)
    return loss.item(), [gradient.cpu() for gradient in torch.autograd.grad(loss, list(model.parameters()))]


def _untrained(seed: int) -> Transformer:
    """Small embeddings give flat distributions, so that hypotheses compete and any fault changes them."""
    torch.manual_seed(seed)
    model = Transformer(_SYMBOLS, _UNTRAINED)
    model.table.data *= 0.3
    return model


@cache
def _trained(worker: Worker) -> Trainer:
    text = cipher(sentences(_LEARNER_SENTENCES, _LEARNER_LENGTHS, _LEARNER_SYMBOLS, seed=1), _LEARNER_SYMBOLS)
    settings = training_settings(_LEARNER, batch_tokens=100, precision="auto", rate=0.004)
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(2):  # The second trainer resumes from the checkpoint of the first.
            trainer = Trainer(Path(folder, "training.npz"), _LEARNER_SYMBOLS, settings, 1, worker)
            trainer.run_pass(text)
            trainer.end_pass()
    return trainer


def check_search(card: Worker) -> list[Deviation]:
    """Search with an untrained ensemble in float32, and with a trained model in the precisions of a job."""
    ensemble, text = [_untrained(seed) for seed in (1, 2)], sentences(40, _LENGTHS, _SYMBOLS, seed=3)
    trainer, easy_text = _trained(card), sentences(200, _LEARNER_LENGTHS, _LEARNER_SYMBOLS, seed=3)
    fast = torch.bfloat16 if card.uses_bfloat16("auto") else torch.float32
    changed = {
        "changed by beam search": _changed_share(ensemble, text, beam(_BEAM), card),
        "by greedy search": _changed_share(ensemble, text, greedy, card),
        "as a job translates": _changed_share([trainer.model], easy_text, beam(_BEAM), card, fast),
        "as it back-translates": _changed_share([trainer.for_search()], easy_text, greedy, card),
    }
    deviations = [Deviation(name, share, _CHANGED_LIMIT) for name, share in changed.items()]
    return [
        *deviations,
        Deviation("sampling error", _sampling_error(trainer.for_search(), card), _SAMPLING_LIMIT),
    ]


def _changed_share(
    models: Sequence[Transformer],
    text: Ragged,
    search: SearchFunction,
    card: Worker,
    output_type: torch.dtype | None = None,
) -> float:
    expected = translate([_on_cpu(model) for model in models], text, search, _CPU, hypotheses=_BEAM)
    on_card = [deepcopy(model).to(card.device) for model in models]
    found = translate(on_card, text, search, card, hypotheses=_BEAM, output_type=output_type)
    return sum(ours != theirs for ours, theirs in zip(found, expected, strict=True)) / len(text)


def _sampling_error(model: Transformer, card: Worker) -> float:
    """Compare how often the card draws each first symbol with the probability that the CPU gives it."""
    copies = Ragged.from_rows([[END + 1]] * 4000)
    drawn = [row[0] for row in translate([model], copies, sampled, card)]
    with torch.inference_mode():
        decoder = Decoder([_on_cpu(model).eval()], as_tensor(copies[:1], _CPU.device), None)
        probabilities = decoder.step(torch.tensor([[END]]))[0, 0].numpy()
    frequencies = np.bincount(drawn, minlength=len(probabilities)) / len(drawn)
    return float(abs(frequencies - probabilities / probabilities.sum()).max())


def _on_cpu(model: Transformer) -> Transformer:
    return deepcopy(model).to(_CPU.device, torch.float32)
