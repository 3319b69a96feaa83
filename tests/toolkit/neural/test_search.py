"""Cached search, compared with simple searches that recompute every prefix."""

import math
from collections import Counter

import pytest
import torch

from umtkit.neural.batches import as_tensor
from umtkit.neural.search import (
    LOOKAHEAD,
    Decoder,
    beam,
    best_extensions,
    greedy,
    restricted,
    sampled,
    translate,
)
from umtkit.neural.subwords import END
from umtkit.neural.transformer import Transformer
from umtkit.neural.workers import Workers
from umtkit.ragged import Ragged

pytestmark = pytest.mark.neural

WORKER = Workers(("cpu",)).first()
SENTENCES = Ragged.from_rows([[3, 4, 5, 6], [7], [4, 4], [8, 3, 5], [5], [6, 7, 8, 3, 4]])


@pytest.fixture(params=[(1, True), (1, False), (2, True)], ids=["pre-norm", "post-norm", "ensemble"])
def models(request, tiny):
    """Untrained models with flat distributions, so that many hypotheses compete and end at many lengths."""
    count, pre_norm = request.param
    torch.manual_seed(0)
    made = [Transformer(9, tiny(network_pre_norm=pre_norm).network).eval() for _ in range(count)]
    for model in made:
        model.table.data *= 0.3
    return made


def next_probabilities(models, source, prefix):
    source, target = (as_tensor(Ragged.from_rows([row]), "cpu") for row in (source, prefix))
    with torch.no_grad():
        per_model = [(model.states(source, target)[0, -1] @ model.table.T).softmax(0) for model in models]
    probabilities = dict(enumerate((sum(per_model) / len(per_model)).tolist()))
    if len(prefix) == 2 * (source.shape[1] - 1) + 5:
        return {END: probabilities[END]}
    allowed = range(END if prefix else END + 1, 9)
    return {word: probabilities[word] for word in allowed}


def plain_beam(models, source, size):
    alive, ended = [(0.0, [])], []
    while alive and len(ended) < size:
        longer = [
            (score + math.log(probability), [*path, word])
            for score, path in alive
            for word, probability in next_probabilities(models, source, path).items()
        ]
        longer.sort(reverse=True)
        ended += [(score / len(path), path[:-1]) for score, path in longer[:size] if path[-1] == END]
        alive = [(score, path) for score, path in longer if path[-1] != END][:size]
        if ended and all(score / (len(path) + LOOKAHEAD) <= max(ended)[0] for score, path in alive):
            break
    return max(ended)[1]


@pytest.mark.parametrize("size", [1, 3, 7])
def test_cached_and_batched_beam_search_equals_uncached(models, size, monkeypatch):
    expected = [plain_beam(models, source, size) for source in SENTENCES]
    assert list(translate(models, SENTENCES, beam(size), WORKER, hypotheses=size)) == expected
    monkeypatch.setattr("umtkit.neural.search._is_native", lambda source: False)  # as on a card
    assert list(translate(models, SENTENCES, beam(size), WORKER, hypotheses=size)) == expected


@pytest.mark.parametrize("symbols", [9, 32, 64, 75, 1000])
def test_the_best_extensions_are_those_of_a_plain_top_k(symbols):
    torch.manual_seed(symbols)
    scores, probabilities = -3 * torch.rand(40, 5), torch.randn(40, 5, symbols).softmax(2)
    expected, places = (scores[:, :, None] + probabilities.log()).flatten(1).topk(10)
    totals, parents, words = best_extensions(scores, probabilities, 10)
    assert torch.allclose(totals, expected)
    assert torch.equal(parents * symbols + words, places)


def test_an_output_layer_in_bfloat16_only_rounds_the_probabilities(models):
    source = as_tensor(SENTENCES, "cpu")
    with torch.no_grad():
        exact, rounded = (
            Decoder(models, source, kind).step(torch.full((len(source), 1), END))
            for kind in (torch.float32, torch.bfloat16)
        )
    assert 0 < (exact - rounded).abs().max() < 0.005


def test_a_beam_of_one_is_greedy_and_a_wider_one_is_not(models):
    translations = list(translate(models, SENTENCES, greedy, WORKER))
    assert list(translate(models, SENTENCES, beam(1), WORKER)) == translations
    assert list(translate(models, SENTENCES, beam(5), WORKER)) != translations


def test_restricted_greedy_search_is_the_same_with_the_code_for_a_card(models, monkeypatch):
    search = restricted(greedy, 0.5, torch.arange(9) % 4 == 3)
    expected = list(translate(models, SENTENCES, search, WORKER))
    assert expected != list(translate(models, SENTENCES, greedy, WORKER))
    monkeypatch.setattr("umtkit.neural.search._is_native", lambda source: False)
    assert list(translate(models, SENTENCES, search, WORKER)) == expected


def test_samples_follow_the_model_and_repeat_with_their_seed(models):
    copies = Ragged.from_rows([[3]] * 3000)
    drawn = list(translate(models, copies, sampled, WORKER, seed=[1]))
    probabilities, counts = next_probabilities(models, [3], []), Counter(row[0] for row in drawn)
    assert {word: n / 3000 for word, n in counts.items()} == pytest.approx(
        {word: probability / sum(probabilities.values()) for word, probability in probabilities.items()},
        abs=0.03,
    )
    assert max(map(len, drawn)) == 2 * 1 + 5
    assert drawn == list(translate(models, copies, sampled, WORKER, seed=[1]))
    assert drawn != list(translate(models, copies, sampled, WORKER, seed=[2]))
