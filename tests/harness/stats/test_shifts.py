import random

import pytest

from umtbench.stats.shifts import are_unrelated, find_shifts


def lengths(count, seed=1):
    """The lengths of sentences, and of their translations."""
    rng = random.Random(seed)
    first = [round(rng.lognormvariate(4.3, 0.6)) + 1 for _ in range(count)]
    return first, [round(length * rng.lognormvariate(0.1, 0.15)) + 1 for length in first]


@pytest.mark.parametrize("count", [1, 12, 50, 5000])
def test_aligned_text_has_no_shift(count):
    for seed in range(20):
        assert find_shifts(*lengths(count, seed)) == []
        assert not are_unrelated(*lengths(count, seed))


@pytest.mark.parametrize("offset", [1, -1, 7])
def test_a_shift_is_found_with_its_place_and_direction(offset):
    first, second = lengths(1000)
    second[400:700] = second[400 - offset : 700 - offset]
    [shift] = find_shifts(first, second)
    assert shift.offset == offset
    assert (shift.start, shift.stop) == pytest.approx((400, 700), abs=48)


def test_missing_translations_and_cycles_are_not_shifts():
    first, second = lengths(300)
    assert find_shifts(first, [length * (n % 3 > 0) for n, length in enumerate(second)]) == []
    assert find_shifts([10, 20, 40] * 50, [40, 10, 20] * 50) == []


def test_shuffled_text_is_unrelated_and_not_shifted():
    first, second = lengths(2000)[0], lengths(2000, seed=2)[1]
    assert are_unrelated(first, second)
    assert find_shifts(first, second) == []


def test_passages_of_long_and_of_short_lines_are_not_shifts():
    first = [60] * 29 + [3] * 29 + [35] * 200
    assert find_shifts(first, [3] * 29 + [60] * 29 + [35] * 200) == []
    assert find_shifts(first, [60] * 6 + first[:-6]) == []
