import itertools
from collections import Counter

import numpy as np
import pytest
from scipy.special import digamma
from tests.toolkit.defaults import defaults

from umtkit import _native
from umtkit.ragged import Ragged
from umtkit.smt.training import PhraseSettings, align_words, extract_phrases
from umtkit.text.preprocess import Bitext

HALF_PRECISION = 0.002  # of a probability over 0.001, whose logarithm has 11 significant bits


def entries(table):
    """(source, target) -> the entry's probabilities: four scores, then six of reordering."""
    targets, values = list(table.targets), np.exp(np.hstack([table.scores, table.reordering]))
    return {
        (tuple(source), tuple(targets[entry])): values[entry]
        for row, source in enumerate(table.sources)
        for entry in range(table.first[row], table.first[row + 1])
    }


def extract(pairs, **settings):
    sources, targets, links = zip(*pairs, strict=True)
    bitext = Bitext(Ragged.from_rows(sources), Ragged.from_rows(targets))
    flat = Ragged.from_rows([at for link in sorted(row) for at in link] for row in links)
    return entries(extract_phrases(bitext, flat, defaults(PhraseSettings, **settings)))


def test_alignment_recovers_a_known_reordering():
    random = np.random.default_rng(0)
    source = np.array([random.permutation(50)[:6] + 3 for _ in range(400)])
    order = [0, 2, 1, 3, 5, 4]
    links = align_words(Bitext(Ragged.from_rows(source), Ragged.from_rows(source[:, order] + 100)))
    assert set(map(tuple, links)) == {(0, 0, 1, 2, 2, 1, 3, 3, 4, 5, 5, 4)}


def model_2(sources, targets, iterations):
    """For each target word, its joint probability with the null word and with each source word."""
    words = max(map(max, filter(len, [*sources, *targets]))) + 1
    null, probability, tension = words, np.ones((words + 1, words)), 4.0
    pairs = [(np.array([null, *f]), np.array(e)) for f, e in zip(sources, targets, strict=True) if len(e)]
    distances = [
        abs(np.arange(1, len(f))[:, None] / max(1, len(f) - 1) - np.arange(1, len(e) + 1) / len(e))
        for f, e in pairs
    ]

    def priors():
        return [np.exp(-tension * d) / np.exp(-tension * d).sum(axis=0) for d in distances]

    for iteration in range(1, iterations + 1):
        joint = [
            np.vstack([np.full(len(e), 0.08), 0.92 * prior]) * probability[np.ix_(f, e)]
            for (f, e), prior in zip(pairs, priors(), strict=True)
        ]
        counts, posteriors = np.zeros_like(probability), [table / table.sum(axis=0) for table in joint]
        for (f, e), posterior in zip(pairs, posteriors, strict=True):
            np.add.at(counts, np.ix_(f, e), posterior)
        smoothed = counts + 0.01
        totals = smoothed.sum(axis=1, where=counts > 0, keepdims=True).clip(0.01)
        probability = np.exp((digamma(smoothed) - digamma(totals)).clip(-60, 0))
        observed = sum((p[1:] * d).sum() for p, d in zip(posteriors, distances, strict=True))
        observed /= sum(p[1:].sum() for p in posteriors)
        for _ in range(2 if iteration > 1 else 0):
            moments = [(p * d, p * d * d) for p, d in zip(priors(), distances, strict=True) if len(d)]
            first, second = (np.concatenate([m[n].sum(axis=0) for m in moments]) for n in (0, 1))
            tension = np.clip(tension + (first.mean() - observed) / (second - first**2).mean(), 0.1, 14)
    return [column for table in joint for column in table.T]


@pytest.mark.parametrize("seed", range(4))
def test_alignment_equals_a_plain_implementation_of_its_model(seed):
    random = np.random.default_rng(seed)
    sources = [random.zipf(1.3, length) % 60 for length in [0, 1, 16, 17, *random.integers(0, 40, 60), 3]]
    targets = [(f + 5 * (random.random(len(f)) < 0.2))[random.random(len(f)) < 0.9] for f in sources]
    targets[0] = [7, 8]
    links = _native.align(Ragged.from_rows(sources), Ragged.from_rows(targets), 5)
    joint = model_2(sources, targets, 5)
    assert all(column[link + 1] > 0.99 * column.max() for link, column in zip(links, joint, strict=True))


def test_grow_diag_final_and():
    # Both agree on 0-0. 1-1 and 1-2 grow from it. 3-4 is added last, as both its words are free; 3-5 is not.
    forward, backward = [0, -1, 1, -1, 3, 3], [0, 1, -1, -1]
    links = Ragged(*_native.symmetrise(Ragged.from_rows([forward]), Ragged.from_rows([backward])))
    assert list(links) == [[0, 0, 1, 1, 1, 2, 3, 4]]


@pytest.mark.parametrize("seed", range(5))
def test_extraction_counts_every_consistent_pair(seed):
    random, pairs, counts = np.random.default_rng(seed), [], Counter()
    for _ in range(20):
        source, target = (tuple(random.integers(3, 6, random.integers(1, 8)).tolist()) for _ in range(2))
        links = {(random.integers(len(source)), random.integers(len(target))) for _ in range(4)}
        pairs.append((source, target, links))
        spans = [itertools.combinations(range(len(side) + 1), 2) for side in (source, target)]
        for (s1, s2), (t1, t2) in itertools.product(*spans):
            inside = [(s1 <= i < s2, t1 <= j < t2) for i, j in links]
            if max(s2 - s1, t2 - t1) <= 3 and (True, True) in inside and all(a == b for a, b in inside):
                counts[source[s1:s2], target[t1:t2]] += 1

    table = extract(pairs, max_length=3)
    assert set(table) == set(counts)
    for (f, e), count in counts.items():
        with_e = sum(times for pair, times in counts.items() if pair[1] == e)
        with_f = sum(times for pair, times in counts.items() if pair[0] == f)
        assert table[f, e][[0, 2]] == pytest.approx([count / with_e, count / with_f], rel=HALF_PRECISION)


def test_lexical_weights_average_links_and_use_null():
    a, b, x, y, z = range(3, 8)
    table = extract([([a, b], [x, z], [(0, 0), (1, 0)]), ([a], [y, y], [(0, 0)])])
    # w(x|a) = 1/2, w(x|b) = 1, w(z|NULL) = 1/2; w(a|x) = w(b|x) = 1/2.
    assert table[(a, b), (x, z)][[1, 3]] == pytest.approx([1 / 4, 3 / 4 * 1 / 2], rel=HALF_PRECISION)


def test_the_most_frequent_inner_alignment_sets_the_lexical_weight():
    straight, crossed = ([3, 4], [5, 6], [(0, 0), (1, 1)]), ([3, 4], [5, 6], [(0, 1), (1, 0)])
    assert extract([straight, crossed, crossed])[(3, 4), (5, 6)][3] == pytest.approx(
        4 / 9, rel=HALF_PRECISION
    )


def test_reordering_scores_follow_the_observed_orientations():
    table = extract([([3, 4, 5], [6, 8, 7], [(0, 0), (1, 2), (2, 1)])])
    seen, unseen = 1.5 / 2.5, 0.5 / 2.5
    assert table[(3,), (6,)][4:] == pytest.approx([seen, unseen, unseen, unseen, unseen, seen])
    assert table[(5,), (8,)][4:] == pytest.approx([unseen, unseen, seen, unseen, seen, unseen])
    assert table[(4,), (7,)][4:] == pytest.approx([unseen, seen, unseen, unseen, unseen, seen])


def test_pruning_keeps_the_likeliest_entries():
    pairs = [([3], [target], [(0, 0)]) for target in [4] * 6 + [5] * 3 + [6]]
    assert set(extract(pairs, max_entries=1)) == {((3,), (4,))}
    assert set(extract(pairs, min_probability=0.2)) == {((3,), (4,)), ((3,), (5,))}
