import itertools
from dataclasses import replace

import numpy as np
import pytest
from tests.toolkit.defaults import defaults

from umtkit.ragged import Ragged
from umtkit.smt.decoder import LONGEST_SEGMENT, SearchSettings, Translator
from umtkit.smt.kneser_ney import LanguageModelSettings, kneser_ney
from umtkit.smt.phrase_table import PhraseTable

SOURCE_WORDS, TARGET_WORDS, UNKNOWN = (3, 4, 5), range(6, 11), 99
UNPRUNED = defaults(SearchSettings, options=100, stack=10**6, beam=1e6)


def tiny_translator(seed, reordering=True):
    random = np.random.default_rng(seed)
    longer = [p for n in (2, 3) for p in itertools.product(SOURCE_WORDS, repeat=n) if random.random() < 0.4]
    sources = [(word,) for word in SOURCE_WORDS] + longer
    entries = 2 * len(sources)
    table = PhraseTable.of(
        Ragged.from_rows(sources),
        np.arange(0, entries + 1, 2),
        Ragged.from_rows(random.choice(TARGET_WORDS, random.integers(1, 4)) for _ in range(entries)),
        -3 * random.random((entries, 4), np.float32),
        -3 * random.random((entries, 6 if reordering else 0), np.float32),
    )
    text = Ragged.from_rows(random.choice(TARGET_WORDS, 6) for _ in range(30))
    translator = Translator.untuned(
        table, kneser_ney(text, defaults(LanguageModelSettings, order=4, prune=0))
    )
    return replace(translator, weights=random.uniform(-0.3, 1, len(translator.weights)).astype(np.float32))


def derivations(table, sentence, limit, covered=frozenset(), end=0):
    """Every sequence of (start, end, entry) that Moses' distortion rule allows. A copy's entry is None."""
    if len(covered) == len(sentence):
        yield []
        return
    rows = {tuple(phrase): row for row, phrase in enumerate(table.sources)}
    gap = min(set(range(len(sentence))) - covered)
    for start, stop in itertools.combinations(range(len(sentence) + 1), 2):
        span = set(range(start, stop))
        if span & covered or abs(start - end) > limit or (start > gap and stop - gap > limit):
            continue
        row = rows.get(tuple(sentence[start:stop]))
        if row is None and len(span) > 1:
            continue
        entries = [None] if row is None else range(table.first[row], table.first[row + 1])
        for rest in derivations(table, sentence, limit, covered | span, stop):
            yield from ([(start, stop, entry), *rest] for entry in entries)


def exhaustive(translator, sentence, limit):
    """The best score of each distinct translation, best first."""
    table, targets, best = translator.table, list(translator.table.targets), {}
    for steps in derivations(table, sentence, limit):
        words, scores, orientations, jumps, copies = [], np.zeros(4), np.zeros(6), 0, 0
        for (last_start, last_end, last), (start, end, entry) in itertools.pairwise([(0, 0, None), *steps]):
            words += [sentence[start]] if entry is None else targets[entry]
            if entry is None:
                copies += 1
            else:
                scores += table.scores[entry]
            jumps += abs(start - last_end)
            way = 0 if start == last_end else 1 if end == last_start else 2
            for owner, column in ((entry, way), (last, 3 + way)):
                if owner is not None and table.reordering.size:
                    orientations[column] += table.reordering[owner, column]
        lm = translator.lm.score(Ragged.from_rows([words]))[0]
        features = [*scores, lm, -len(words), len(steps), -jumps, *orientations][: len(translator.weights)]
        score = np.dot(features, translator.weights) - 100 * copies
        best[tuple(words)] = max(score, best.get(tuple(words), -np.inf))
    return sorted(best.items(), key=lambda item: -item[1])


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("pop_limit", [0, 10**6])
def test_search_equals_exhaustive_search(seed, pop_limit):
    translator, limit = tiny_translator(seed, reordering=seed % 3 > 0), [0, 2, 3, 6][seed % 4]
    sentence = np.random.default_rng(seed).choice([*SOURCE_WORDS * 3, UNKNOWN], 5).tolist()
    search = UNPRUNED.model_copy(update={"distortion_limit": limit, "pop_limit": pop_limit})
    expected = exhaustive(translator, sentence, limit)

    output = translator.n_best(Ragged.from_rows([sentence]), 10, search)
    assert output.scores == pytest.approx([score for _, score in expected[:10]], abs=1e-3)
    assert output.scores == pytest.approx([dict(expected)[tuple(words)] for words in output.words], abs=1e-3)
    copied = -100 * sentence.count(UNKNOWN)
    assert output.features @ translator.weights + copied == pytest.approx(output.scores, abs=1e-3)
    assert translator.n_best(Ragged.from_rows([sentence]), 1, search).scores == pytest.approx(
        output.scores[:1]
    )


def test_future_cost_keeps_a_beam_of_one_from_taking_the_easy_word_first():
    table = PhraseTable.of(
        Ragged.from_rows([[3], [4]]),
        np.arange(3),
        Ragged.from_rows([[6], [7]]),
        np.array([[-20], [-1]], np.float32),
        np.empty((2, 0), np.float32),
    )
    lm = kneser_ney(Ragged.from_rows([[6, 7], [7, 6]]), defaults(LanguageModelSettings))
    output = Translator.untuned(table, lm).translate(
        Ragged.from_rows([[3, 4]]), defaults(SearchSettings, stack=1)
    )
    assert list(output) == [[6, 7]]


@pytest.mark.parametrize(
    "search", [defaults(SearchSettings, stack=5), defaults(SearchSettings, pop_limit=5, distortion_limit=63)]
)
def test_blank_and_long_lines_each_give_one_line(search):
    translator = tiny_translator(0)
    long = list(range(100, 100 + 4 * LONGEST_SEGMENT + 7))
    output = list(translator.translate(Ragged.from_rows([[], long, [], [UNKNOWN], []]), search))
    assert [sorted(words) for words in output] == [[], long, [], [UNKNOWN], []]
    assert list(translator.translate(Ragged.from_rows([]), search)) == []


def test_threads_do_not_change_the_output():
    translator, search = tiny_translator(1), defaults(SearchSettings, pop_limit=10)
    sentences = Ragged.from_rows(np.random.default_rng(0).choice(SOURCE_WORDS, (200, 9)))
    assert list(translator.translate(sentences, search, 3)) == list(
        translator.translate(sentences, search, 1)
    )
