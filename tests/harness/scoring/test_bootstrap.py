import random

import pytest

from umtbench.common.errors import InputError
from umtbench.scoring import paired_bootstrap, score

REFERENCE = [" ".join(f"w{line}x{word}" for word in range(10)) for line in range(100)]


def noisy(error_rate, seed):
    rng = random.Random(seed)
    return [" ".join("oops" if rng.random() < error_rate else w for w in line.split()) for line in REFERENCE]


@pytest.mark.parametrize("output", [noisy(0.3, 1), [""] * 100])
def test_identical_outputs_do_not_differ(output):
    result = paired_bootstrap(output, output, [REFERENCE])
    assert (result.difference, result.low, result.high, result.p_value) == (0, 0, 0, 1)


@pytest.mark.parametrize(
    "worse",
    [
        pytest.param(noisy(0.5, 2), id="ordinary"),
        pytest.param([" ".join(line.split()[:6]) for line in REFERENCE], id="brevity penalty"),
        pytest.param([" ".join(line.split()[::-1]) for line in REFERENCE], id="smoothed"),
        pytest.param([" ".join(line.split()[:3]) for line in REFERENCE], id="no 4-grams"),
        pytest.param(noisy(1, 2), id="no matches"),
    ],
)
def test_a_clear_difference_equals_sacrebleus_and_is_significant(worse):
    better = noisy(0.1, 1)
    result = paired_bootstrap(better, worse, [REFERENCE])
    assert result.difference == pytest.approx(
        score(better, [REFERENCE]).bleu - score(worse, [REFERENCE]).bleu
    )
    assert 0 < result.low < result.difference < result.high
    assert result.p_value == 1 / 1001


def test_a_blank_reference_is_ignored_as_it_is_in_a_score():
    first = ["" if number % 10 == 0 else line for number, line in enumerate(REFERENCE)]
    references = [first, [line if number % 2 else " " for number, line in enumerate(REFERENCE)]]
    short = [" ".join(line.split()[:4]) for line in REFERENCE]
    result = paired_bootstrap(short, [""] * 100, references, samples=1)
    assert result.difference == pytest.approx(score(short, references).bleu, abs=1e-9)


def test_equally_good_systems_are_seldom_significantly_different():
    pairs = [(noisy(0.3, seed), noisy(0.3, 100 + seed)) for seed in range(20)]
    p_values = sorted(paired_bootstrap(a, b, [REFERENCE], samples=200).p_value for a, b in pairs)
    assert p_values[3] > 0.05
    assert 0.25 < p_values[10] < 0.75


def test_the_seed_decides_the_result_and_order_only_its_sign():
    a, b = noisy(0.3, 1), noisy(0.3, 2)
    forward, backward = paired_bootstrap(a, b, [REFERENCE]), paired_bootstrap(b, a, [REFERENCE])
    assert (backward.difference, backward.p_value) == (-forward.difference, forward.p_value)
    assert paired_bootstrap(a, b, [REFERENCE]) == forward != paired_bootstrap(a, b, [REFERENCE], seed=2)


def test_outputs_of_unequal_length_are_refused():
    with pytest.raises(InputError, match="second output has 99 lines"):
        paired_bootstrap(REFERENCE, REFERENCE[1:], [REFERENCE])
