"""The figures and examples of the error analysis, against plain counts."""

from bisect import bisect_right
from collections import Counter

import pytest
import sacrebleu
from hypothesis import given, settings
from hypothesis import strategies as st

from umtbench.error_analysis.figures import FREQUENCIES, LENGTHS, Rate
from umtbench.error_analysis.reference import FREQUENCY_LIMITS, LENGTH_LIMITS
from umtbench.scoring.metrics.bleu import BLEU
from umtbench.stats.significance import estimate_mean

LINE = st.lists(st.sampled_from(["a", "A", "b", "c", "d", "7", "."]), max_size=8).map(" ".join)


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(LINE.filter(bool), LINE, LINE), min_size=1, max_size=5))
def test_word_accuracy_and_phrases_are_those_of_a_plain_count(bench, rows):
    reference, output, other = map(list, zip(*rows, strict=True))
    training = {"a": 1000, "b": 9, "c": 1, ".": 4}
    counts = {name: [0, 0, 0] for name in FREQUENCIES}
    for ours, theirs in zip(output, reference, strict=True):
        ours, theirs = Counter(ours.split()), Counter(theirs.split())
        for column, words in enumerate((ours & theirs, theirs, ours)):
            for word, count in words.items():
                counts[FREQUENCIES[bisect_right(FREQUENCY_LIMITS, training.get(word, 0))]][column] += count
    expected = {
        name: 200 * right / (wanted + written) for name, (right, wanted, written) in counts.items() if wanted
    }
    test = bench(reference, training=training, tokenize="none")
    found = test.figures(output).by_frequency
    assert {name: figure.scores.mean for name, figure in found.items()} == pytest.approx(expected)

    def times(phrase, line):
        words, wanted = line.split(), phrase.split()
        return sum(words[start : start + len(wanted)] == wanted for start in range(len(words)))

    examples = test.analyser.examples(test.outputs("A", output), test.outputs("B", other), BLEU)
    for sign, phrases in zip((1, -1), examples.phrases, strict=True):
        for phrase in phrases:
            a, b = (
                sum(
                    min(times(phrase.text, x), times(phrase.text, y))
                    for x, y in zip(lines, reference, strict=True)
                )
                for lines in (output, other)
            )
            assert [side.mean * phrase.in_reference / 100 for side in phrase.matches] == pytest.approx([a, b])
            assert sign * (a - b) > 0


def test_the_score_of_each_length_is_sacrebleus_on_those_lines(bench, text):
    _, reference, output = text
    found = bench(reference, tokenize="none").figures(output).by_length
    assert list(found) == ["0–9", "10–19", "20–29", "30–39", "40–49"]
    for name, figure in found.items():
        lines = [
            n
            for n, line in enumerate(reference)
            if LENGTHS[bisect_right(LENGTH_LIMITS, len(line.split()))] == name
        ]
        peer = sacrebleu.corpus_bleu(
            [output[n] for n in lines], [[reference[n] for n in lines]], tokenize="none"
        )
        assert (figure.size, figure.scores.mean) == (len(lines), pytest.approx(peer.score))


def test_each_rate_has_its_value(bench):
    rows = [
        ("Il a vu 2 chats à Paris.", "He saw 2 cats in Paris.", "He saw two chats in Paris."),
        ("Ça coûte 3,50 euros.", "It costs 3.50 euros.", "It costs 3.50 3.50 euros euros."),
        (
            "Nous partons demain matin tôt.",
            "We leave early tomorrow morning.",
            "Nous partons demain matin tôt.",
        ),
        ("Anna dort.", "Then Anna sleeps.", ""),
        (
            "x",
            "The children are playing in the garden today.",
            "Die Kinder spielen heute draußen zwischen den Bäumen.",
        ),
    ]
    source, reference, output = map(list, zip(*rows, strict=True))
    figures = bench(reference, source).figures(output)
    expected = {
        Rate.NUMBERS: 50,
        Rate.NAMES: 50,
        Rate.EMPTY: 20,
        Rate.REPETITIVE: 20,
        Rate.WRONG_LANGUAGE: 40,
    }
    expected |= {Rate.UNTRANSLATED: 100 * 6 / 23, Rate.LENGTH: 100 * 29 / 31}
    assert {rate: figures.mean(rate) for rate in expected} == pytest.approx(expected)
    assert bench(reference).figures(output).mean(Rate.UNTRANSLATED) is None


def test_german_nouns_are_not_names_and_chinese_has_words(bench):
    test = bench(["Der Hund sieht Anna im Garten."], ["The dog sees Anna in the garden."])
    assert test.figures(["Der Kater sieht Anna im Haus."]).mean(Rate.NAMES) == 100
    figures = bench(["我们喜欢北京。"], tokenize="zh").figures(["我们喜欢上海。"])
    assert figures.by_frequency["1"].scores.mean == pytest.approx(200 * 3 / 7)


def test_case_is_ignored_if_the_scores_ignore_it(bench):
    figures = bench(["we met Ann here"], lowercase=True, language="en").figures(["WE MET ann HERE"])
    assert figures.mean(Rate.NAMES) == figures.by_frequency["1"].scores.mean == 100


def test_intervals_widen_with_seeds_that_differ_and_with_documents(bench, text):
    _, reference, output = text

    def margin(test, *seeds):
        return estimate_mean(test.figures(*seeds).rates[Rate.COMMON.value].scores).margin

    assert margin(bench(reference), output, reference) > 10 * margin(bench(reference), output, output) > 0
    halves = [line if n < 100 else "" for n, line in enumerate(output)]
    assert margin(bench(reference, documents=[str(n // 20) for n in range(200)]), halves) > 3 * margin(
        bench(reference), halves
    )


def test_the_sentences_that_differ_most_show_a_typical_seed(bench, text):
    _, reference, _ = text
    test, spoilt = bench(reference), [*reference[:7], "nothing", *reference[8:]]
    examples = test.analyser.examples(
        test.outputs("A", reference), test.outputs("B", reference, spoilt, spoilt), BLEU
    )
    [sentence], behind = examples.sentences
    assert (sentence.number, behind) == (8, [])
    assert [(output.text, output.seed) for output in sentence.outputs] == [
        (reference[7], None),
        ("nothing", 2),
    ]
