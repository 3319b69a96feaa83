"""Noise and swaps, on a small trained model."""

import numpy as np
import pytest
from tests.toolkit.defaults import defaults

from umtkit.ragged import Ragged
from umtkit.smt.decoder import SearchSettings, Translator
from umtkit.smt.kneser_ney import LanguageModelSettings, kneser_ney
from umtkit.smt.training import PhraseSettings, train_table
from umtkit.smt.unlearning import NoiseSettings, perturbed, scaled, swapped
from umtkit.text.preprocess import Bitext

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
