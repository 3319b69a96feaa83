import itertools
from collections import Counter

import numpy as np
import pytest
from tests.toolkit.defaults import defaults

from umtkit import _native
from umtkit.ragged import Ragged
from umtkit.smt.training import PhraseSettings, align_words, extract_phrases
from umtkit.text.preprocess import Bitext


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
        assert table[f, e][[0, 2]] == pytest.approx([count / with_e, count / with_f], rel=1e-5)


def test_lexical_weights_average_links_and_use_null():
    a, b, x, y, z = range(3, 8)
    table = extract([([a, b], [x, z], [(0, 0), (1, 0)]), ([a], [y, y], [(0, 0)])])
    # w(x|a) = 1/2, w(x|b) = 1, w(z|NULL) = 1/2; w(a|x) = w(b|x) = 1/2.
    assert table[(a, b), (x, z)][[1, 3]] == pytest.approx([1 / 4, 3 / 4 * 1 / 2])


def test_the_most_frequent_inner_alignment_sets_the_lexical_weight():
    straight, crossed = ([3, 4], [5, 6], [(0, 0), (1, 1)]), ([3, 4], [5, 6], [(0, 1), (1, 0)])
    assert extract([straight, crossed, crossed])[(3, 4), (5, 6)][3] == pytest.approx(4 / 9)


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
