"""What search uses on a CPU, compared with torch's own attention, softmax and linear layer."""

import numpy as np
import pytest
import torch

from umtkit import _native
from umtkit.neural.attention import NativeCache, TorchCache
from umtkit.neural.linear import linear
from umtkit.neural.subwords import END

pytestmark = pytest.mark.neural


def step_of_two_layers(cache, x, mask):
    x = cache.start_step(x, mask)
    for layer in range(2):
        x = x + cache.attend_to_self(layer, torch.cat([x, x.sin(), x.cos()], dim=-1))
        x = x + cache.attend_to_source(layer, x)
    return cache.end_step(x)


@pytest.mark.parametrize(("heads", "size"), [(4, 32), (2, 64), (3, 37), (1, 6)])
def test_the_native_cache_attends_like_torch_while_it_grows_and_drops_sentences(heads, size):
    torch.manual_seed(size)
    width, sentences = heads * size, 6
    real = torch.arange(3) < torch.tensor([3, 1, 2, 3, 2, 1])[:, None]
    sources = list(torch.randn(2, sentences, 3, 2 * width))
    caches = NativeCache(sources, real, heads), TorchCache(sources, real, heads)
    for step in range(12):
        hypotheses = 3 if step else 1
        mask = torch.rand(sentences, 1, hypotheses, 1 + 3 * step) < 0.4
        mask[..., -1] = True
        x = 2 * torch.randn(sentences, hypotheses, width)
        found, expected = (step_of_two_layers(cache, x, mask) for cache in caches)
        torch.testing.assert_close(found, expected, rtol=0, atol=1e-4)
        if step % 4 == 2:
            sentences -= 1
            kept = torch.randperm(sentences + 1)[:sentences].sort().values
            for cache in caches:
                cache.keep(kept)


def test_threads_do_not_change_attention():
    random = np.random.default_rng(0)
    queries, memory = (random.standard_normal(shape, np.float32) for shape in ((1001, 64), (50, 128)))
    entries = random.integers(-20, 50, (1001, 60), np.int32)
    assert np.array_equal(*(_native.attend(queries, memory, entries, 2, threads) for threads in (1, 3)))


@pytest.mark.parametrize(("entry", "heads", "message"), [(5, 2, "not a row"), (4, 3, "do not fit")])
def test_attention_refuses_to_read_outside_its_memory(entry, heads, message):
    queries, memory = np.ones((1, 4), np.float32), np.ones((5, 8), np.float32)
    with pytest.raises(ValueError, match=message):
        _native.attend(queries, memory, np.array([[entry]], np.int32), heads, 1)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize(("symbols", "models", "threads"), [(9, 1, 1), (64, 2, 1), (75, 3, 1), (4001, 2, 3)])
def test_the_best_extensions_are_those_of_a_softmax_and_a_top_k(dtype, symbols, models, threads):
    torch.manual_seed(symbols)
    logits, scores = (50 + 4 * torch.randn(models, 41, 5, symbols)).to(dtype), -9 * torch.rand(41, 5)
    scores[::3, 1] = -torch.inf
    allowed, full = torch.arange(symbols) % 7 != 0, torch.arange(41) % 10 == 4
    possible = torch.where(full[:, None, None], torch.arange(symbols) == END, allowed)
    expected = (scores[:, :, None] + (logits.double().softmax(3).mean(0) * possible).log()).flatten(1)

    arrays = list((logits if dtype == torch.float32 else logits.view(torch.uint16)).flatten(1, 2).numpy())
    found = _native.best_extensions(arrays, scores.numpy(), allowed.numpy(), full.numpy(), END, 10, threads)
    totals, places = (torch.from_numpy(each).view(41, 10) for each in found)
    torch.testing.assert_close(totals.double(), expected.topk(10).values, rtol=0, atol=1e-5)
    filled = totals.isfinite()
    torch.testing.assert_close(totals[filled].double(), expected.gather(1, places)[filled], rtol=0, atol=1e-5)
    assert set(places[~filled].tolist()) == {END}


@pytest.mark.parametrize(("dtype", "error"), [(torch.float32, 1e-4), (torch.bfloat16, 0.3)])
@pytest.mark.parametrize("sentences", [1, 32, 41])
def test_search_multiplies_like_torch_and_training_is_torch(dtype, error, sentences):
    torch.manual_seed(0)
    x, weight, bias = (torch.randn(shape).to(dtype) for shape in ((sentences, 5, 128), (300, 128), (300,)))
    expected = torch.nn.functional.linear(x, weight, bias)
    assert torch.equal(linear(x, weight, bias), expected)
    with torch.inference_mode():
        torch.testing.assert_close(linear(x, weight, bias), expected, rtol=0, atol=error)
