"""Faults that only a card would show, as far as a CPU can show them."""

import pytest
import torch

from umtkit.gpu_check.samples import unit_vectors
from umtkit.neural.batches import as_tensor
from umtkit.neural.search import beam, greedy, sampled, translate
from umtkit.neural.transformer import Transformer
from umtkit.neural.workers import Worker
from umtkit.similarity import dropout_matches
from umtkit.unsupervised.torch_backend import TorchBackend

pytestmark = pytest.mark.neural


def test_no_tensor_is_made_on_the_default_device(tiny, toy, monkeypatch):
    """On a card, the default device is not the model's. Here it is `meta`, whose tensors have no values."""
    monkeypatch.setattr("umtkit.neural.search._is_native", lambda source: False)
    worker, text = Worker(torch.device("cpu")), toy(8)
    model = Transformer(23, tiny(network_dropout=0).network)

    def compute():
        source, target = (as_tensor(side, worker.device) for side in (text.source, text.target))
        loss = model.train()(source, target, 0.1)
        [gradient] = torch.autograd.grad(loss, model.table)
        outputs = [list(translate([model], text.source, way, worker)) for way in (greedy, sampled, beam(3))]
        matches = dropout_matches(
            unit_vectors(20, 4, 1), unit_vectors(30, 4, 2), TorchBackend("cpu"), keep=0.5, seed=0
        )
        return loss.item(), gradient.tolist(), outputs, matches[0].tolist()

    expected = compute()
    with torch.device("meta"):
        assert compute() == expected


def test_attention_may_not_use_cudnn(tiny, toy, monkeypatch):
    allowed, attend = set(), torch.nn.functional.scaled_dot_product_attention

    def record(*arguments):
        flags = torch.backends.cuda
        allowed.add((flags.cudnn_sdp_enabled(), flags.mem_efficient_sdp_enabled(), flags.math_sdp_enabled()))
        return attend(*arguments)

    monkeypatch.setattr(torch.nn.functional, "scaled_dot_product_attention", record)
    Transformer(23, tiny().network).encode(as_tensor(toy(2).source, "cpu"))
    assert allowed == {(False, True, True)}
