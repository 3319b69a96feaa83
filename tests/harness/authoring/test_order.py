"""The check of line order must pass every system that keeps the order, however weak, and fail the others."""

import random

import pytest

from umtbench.authoring.made_up_corpus import made_up
from umtbench.authoring.order import judge_order

WORDS = sorted(made_up().dictionary.values())
SEEDS = range(8)

# Each translates one line, and may draw on a generator that all the lines of a call share.
INFORMATIVE = {
    "copies": lambda line, rng: line,
    "samples": lambda line, rng: " ".join(
        w if rng.random() < 0.6 else rng.choice(WORDS) for w in line.split()
    ),
    "gives one word": lambda line, rng: " ".join(line.split()[:1]),
    "knows only the length": lambda line, rng: " ".join(rng.choices(WORDS, k=len(line.split()))),
}
DEAF = {
    "is constant": lambda line, rng: "The the the.",
    "babbles": lambda line, rng: " ".join(rng.choices(WORDS, k=rng.randint(1, 20))),
    "has few sentences": lambda line, rng: " ".join(WORDS[rng.randrange(12) :][:5]),
}


def in_batches(lines):
    return [line for start in range(0, len(lines), 8) for line in sorted(lines[start : start + 8], key=len)]


MOVES = {
    "sorted by length": lambda lines: sorted(lines, key=len),
    "longest first": lambda lines: sorted(lines, key=lambda line: -len(line.split())),
    "reversed": lambda lines: lines[::-1],
    "a line late": lambda lines: ["", *lines[:-1]],
}
OTHER_MOVES = {
    "alphabetical": sorted,
    "sorted in batches": in_batches,
    "two workers": lambda lines: lines[::2] + lines[1::2],
    "shuffled": lambda lines: random.Random(lines[0]).sample(lines, len(lines)),
}


def judge(translate, move, seed, *, seeded):
    unseeded = random.Random(seed)

    def ask(lines):
        rng = random.Random(seed) if seeded else unseeded
        return [translate(line, rng) for line in move(lines)]

    questions = made_up().sentences
    return judge_order(questions, ask(questions.lines), ask)


def verdicts(translate, move=list, seeds=SEEDS):
    return {judge(translate, move, seed, seeded=bool(seed % 2)).verdict for seed in seeds}


@pytest.mark.parametrize("system", INFORMATIVE)
def test_a_system_that_keeps_order_passes(system):
    assert verdicts(INFORMATIVE[system]) == {"kept"}


@pytest.mark.parametrize("system", DEAF)
def test_a_system_that_ignores_its_input_does_not_fail(system):
    assert verdicts(DEAF[system]) == {"unknown"}


@pytest.mark.parametrize("move", MOVES)
@pytest.mark.parametrize("system", INFORMATIVE)
def test_the_usual_mistakes_are_caught_in_any_system(system, move):
    assert verdicts(INFORMATIVE[system], MOVES[move], range(2)) == {"broken"}


@pytest.mark.parametrize("move", OTHER_MOVES)
@pytest.mark.parametrize("system", ["copies", "gives one word"])
def test_any_other_order_is_caught_by_the_words(system, move):
    assert verdicts(INFORMATIVE[system], OTHER_MOVES[move], range(2)) == {"broken"}


@pytest.mark.parametrize("move", OTHER_MOVES)
def test_any_other_order_fails_or_warns_in_a_system_that_samples(move):
    assert verdicts(INFORMATIVE["samples"], OTHER_MOVES[move]) - {"unknown"} == {"broken"}


def test_one_swap_is_caught_in_a_deterministic_system():
    order = judge(INFORMATIVE["copies"], lambda lines: [lines[1], lines[0], *lines[2:]], 0, seeded=True)
    assert (order.verdict, order.evidence[:7]) == ("broken", "4 of 48")


@pytest.mark.parametrize("move", MOVES)
def test_the_mistake_is_named(move):
    assert move in judge(INFORMATIVE["samples"], MOVES[move], 0, seeded=True).evidence
