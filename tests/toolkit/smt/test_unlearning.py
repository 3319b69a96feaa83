"""Noise and swaps, on a small trained model."""

from itertools import pairwise

import numpy as np
import pytest
from tests.toolkit.defaults import defaults

from umtkit.ragged import Ragged
from umtkit.smt.decoder import SearchSettings, Translator
from umtkit.smt.kneser_ney import LanguageModelSettings, kneser_ney
from umtkit.smt.language_model import LanguageModel
from umtkit.smt.training import PhraseSettings, train_table
from umtkit.smt.unlearning import NoiseSettings, perturbed, scaled, swapped, swapped_within_orders
from umtkit.text.preprocess import Bitext
from umtkit.vocabulary import BEGIN

SOURCE = Ragged.from_rows(np.random.default_rng(0).integers(3, 40, (400, 6)).tolist())
TEST = Ragged.from_rows(np.random.default_rng(1).integers(3, 45, (30, 6)).tolist())


@pytest.fixture(scope="module")
def translator():
    """A word has three translations, and the word before it decides among them."""
    target = Ragged(
        SOURCE.values + 100 + 100 * (SOURCE.values + np.roll(SOURCE.values, 1)) % 300, SOURCE.offsets
    )
    table = train_table(Bitext(SOURCE, target), defaults(PhraseSettings, max_length=3))
    return Translator.untuned(table, kneser_ney(target, defaults(LanguageModelSettings, order=3, prune=0)))


def parts(translator):
    table, lm = translator.table, translator.lm
    return {
        "lm": lm.log_prob,
        "backoff": lm.backoff,
        "scores": table.scores,
        "reordering": table.reordering,
        "targets": table.targets.padded(),
    }


@pytest.mark.parametrize(
    ("kind", "changed"),
    [
        ("seed", set()),
        ("proportional", {"lm", "scores", "reordering"}),
        ("lm_swaps", {"lm"}),
        ("table_swaps", {"scores"}),
        ("phrase_swaps", {"targets"}),
    ],
)
def test_each_kind_of_noise_changes_only_its_part_and_swaps_keep_every_value(translator, kind, changed):
    before, noise = {name: part.copy() for name, part in parts(translator).items()}, {kind: 1}
    after = parts(perturbed(translator, defaults(NoiseSettings, **noise)))
    assert {name for name in before if not np.array_equal(before[name], after[name])} == changed
    for name in before:
        assert np.array_equal(before[name], parts(translator)[name])
        assert kind == "proportional" or sorted(before[name].tolist()) == sorted(after[name].tolist())
    for seed, same in ((1, True), (2, not changed)):
        again = parts(perturbed(translator, defaults(NoiseSettings, **noise | {"seed": seed})))
        assert all(np.array_equal(after[name], again[name]) for name in after) == same


@pytest.mark.parametrize("share", [0.25, 1])
def test_language_model_swaps_stay_within_each_order_and_touch_the_same_share_of_each(share):
    sizes = [5_000, 20_000, 0, 40_000]
    ends = np.cumsum([1, *sizes])
    before = -np.arange(ends[-1], dtype=np.float32)
    word = np.full(ends[-1], BEGIN + 1, np.int32)
    word[2] = BEGIN
    lm = LanguageModel(ends, prefix=word, suffix=word, word=word, log_prob=before, backoff=before)
    after = swapped_within_orders(lm, share, np.random.default_rng(0))
    assert (after[0], after[2]) == (0, -2)
    for start, end in pairwise(ends):
        assert np.array_equal(np.sort(after[start:end]), np.sort(before[start:end]))
        if end > start:
            untouched = np.mean(after[start:end] == before[start:end])
            assert untouched == pytest.approx(np.exp(-2 * share), abs=0.02)


def test_each_order_of_a_trained_model_keeps_its_own_probabilities(translator):
    before, after = translator.lm, perturbed(translator, defaults(NoiseSettings, lm_swaps=1)).lm
    assert len(before.ends) == 4
    for order in (slice(*ends) for ends in pairwise(before.ends)):
        assert sorted(before.log_prob[order]) == sorted(after.log_prob[order])
        assert not np.array_equal(before.log_prob[order], after.log_prob[order])


def test_zero_noise_gives_the_same_output_and_phrases_cover_the_source(translator):
    def output(spans=None, **noise):
        return list(
            perturbed(translator, defaults(NoiseSettings, **noise)).translate(
                TEST, defaults(SearchSettings), spans=spans
            )
        )

    spans = []
    assert (
        output(spans, seed=7)
        == list(translator.translate(TEST, defaults(SearchSettings)))
        != output(phrase_swaps=0.5)
    )
    assert sum(spans) == len(TEST.values) and {1, 2} <= set(spans) <= {1, 2, 3}


def test_a_system_may_have_only_some_noise_parameters_or_others_of_its_own():
    noise = NoiseSettings.from_params({"noise_lm_swaps": 0.5, "noise_dropout": 0.1}, "noise")
    assert (noise.lm_swaps, noise.proportional, noise.table_swaps, noise.phrase_swaps) == (0.5, 0, 0, 0)


def test_the_noise_is_uniform_and_swaps_touch_the_expected_share():
    random = np.random.default_rng(0)
    factors = np.exp(scaled(np.zeros(100_000, np.float32), 0.4, random))
    assert np.percentile(factors, [0, 25, 50, 100]) == pytest.approx([0.6, 0.8, 1, 1.4], abs=0.01)
    for share in (0.1, 1):
        untouched = np.mean(swapped(100_000, share, random) == np.arange(100_000))
        assert untouched == pytest.approx(np.exp(-2 * share), abs=0.01)
