import itertools
import random

import pytest

from umtbench.error_analysis.analyser import Analyser, Outputs, TestText
from umtbench.scoring.metrics import Scoring
from umtbench.scoring.metrics.bleu import BLEU
from umtbench.scoring.metrics.chrf import CHRF
from umtbench.scoring.statistics import sentence_statistics


class Bench:
    """An analyser of one test, which takes outputs as lists of lines, one for each seed."""

    def __init__(self, reference, source=None, documents=None, training=None, **scoring):
        self.analyser = Analyser(TestText("1", source, [reference], documents, Scoring(**scoring), training))

    def outputs(self, name, *seeds):
        test = self.analyser.test
        lines = dict(enumerate(seeds, 1))
        statistics = {
            seed: {m: sentence_statistics(m, text, test.references, test.scoring) for m in (BLEU, CHRF)}
            for seed, text in lines.items()
        }
        return Outputs(name, lines, statistics)

    def figures(self, *seeds):
        return self.analyser.figures(self.outputs("A", *seeds), BLEU)

    def explain(self, first, second):
        return self.analyser.explain(self.outputs("A", first), self.outputs("B", second), BLEU)


@pytest.fixture(scope="session")
def bench():
    return Bench


@pytest.fixture(scope="session")
def text():
    """A source, its reference and an output with a fifth of its words wrong. Words follow Zipf's law."""
    draw = random.Random(1)
    words = ["".join(letters) for letters in itertools.product("tnsrl", "aeiou", "dgkmp", "aeiou", "st")]
    weights = [1 / rank for rank in range(1, len(words) + 1)]

    def word():
        kind = draw.random()
        if kind < 0.03:
            return str(draw.randrange(2000))
        return "X" + draw.choice(words) if kind < 0.06 else draw.choices(words, weights)[0]

    rows = [[word() for _ in range(draw.randrange(6, 45))] for _ in range(200)]
    output = [[word() if draw.random() < 0.2 else one for one in row] for row in rows]
    source = [[f"ж{one}" for one in row] for row in rows]
    return [[" ".join(row) + "." for row in side] for side in (source, rows, output)]
