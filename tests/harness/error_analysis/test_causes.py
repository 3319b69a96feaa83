"""A planted fault is named first, and the causes add up."""

import re
from collections import Counter

import pytest

from umtbench.error_analysis.causes import Cause


def every(step, change):
    return lambda lines: [change(line) if n % step == 0 else line for n, line in enumerate(lines)]


def replacing_rare(new):
    def plant(lines):
        counts = Counter(re.findall("[a-z]+", " ".join(lines)))
        return [re.sub(r"\b[a-z]+\b", lambda w: new if counts[w[0]] < 4 else w[0], line) for line in lines]

    return plant


def swapped(line):
    words = line.split()
    return " ".join(words[3:6] + words[:3] + words[6:])


FAULTS = [
    (Cause.NUMBERS, "numbers", every(1, lambda line: re.sub(r"\d+", "", line))),
    (Cause.NUMBERS, "numbers", every(1, lambda line: re.sub(r"\d+", "7", line))),
    (Cause.RARE, "rare words", replacing_rare("<unk>")),
    (Cause.RARE, "rare words", replacing_rare("???")),
    (Cause.RARE, "rare words", replacing_rare("tadas")),
    (Cause.OMISSION, "cuts more long sentences short", every(1, lambda line: " ".join(line.split()[:30]))),
    (
        Cause.OMISSION,
        "cuts more sentences short",
        every(2, lambda line: " ".join(line.split()[: len(line.split()) // 2])),
    ),
    (Cause.NAMES, "names", every(1, lambda line: re.sub(r"X\w+", "someone", line))),
    (Cause.EMPTY, "empty", every(20, lambda line: "")),
    (Cause.WRONG_LANGUAGE, "wrong language", every(10, lambda line: re.sub(r"(\w+)", r"ж\1", line))),
    (Cause.UNTRANSLATED, "untranslated", every(1, lambda line: re.sub(r"\b([a-z]+)", r"ж\1", line, count=2))),
    (Cause.REPETITION, "repeats", every(5, lambda line: line + " " + " ".join(line.split()[:3] * 4))),
    (Cause.CASE, "case", every(1, lambda line: line[:20].upper() + line[20:])),
    (Cause.ORDER, "out of order", every(1, swapped)),
    (Cause.PUNCTUATION, "punctuation", every(1, lambda line: line[:-1])),
    (Cause.EXTRA, "adds more words", every(1, lambda line: f"the translation is {line}")),
]


@pytest.mark.parametrize(("cause", "words", "plant"), FAULTS)
def test_a_planted_fault_is_named_first_on_either_side(bench, text, cause, words, plant):
    source, reference, output = text
    test = bench(reference, source)
    for pair, worse, better in (((output, plant(output)), "B", "A"), ((plant(output), output), "A", "B")):
        explanation = test.explain(*pair)
        first = explanation.statements[0]
        assert first.cause is cause and words in first.claim and "chance" not in first.evidence
        assert first.claim.startswith(f"{worse} ") and first.claim.endswith(f" than {better}.")


def test_the_causes_add_up_to_the_errors_that_a_reader_counts(bench):
    reference = ["we saw 3 ships near Oslo .", "it was a cold day", "one two three four five six"]
    output = ["we saw ships near oslo .", "a cold day it was", ""]
    errors = bench(reference).explain(reference, output).errors
    counted = {
        cause: round(18 * (second.mean - first.mean) / 100, 6) for cause, (first, second) in errors.items()
    }
    assert {cause: count for cause, count in counted.items() if count} == {
        Cause.NUMBERS: 1,
        Cause.CASE: 1,
        Cause.ORDER: 2,
        Cause.EMPTY: 6,
    }


def test_equal_outputs_have_no_cause_and_a_tiny_test_claims_nothing(bench, text):
    _, reference, output = text
    assert bench(reference).explain(output, output).statements == []
    [statement] = bench(["a b 1", "c d 2"]).explain(["a b 1", "c d 2"], ["a b", "c d"]).statements
    assert "may be chance" in statement.evidence and "±" not in statement.evidence


def test_a_fault_that_both_sides_have_equally_is_not_blamed_on_the_worse(bench, text):
    _, reference, output = text
    first = every(10, lambda line: "")(reference)
    second = ["" if n % 10 == 5 else line for n, line in enumerate(output)]
    assert Cause.EMPTY not in [one.cause for one in bench(reference).explain(first, second).causes]


def test_words_dropped_inside_lines_are_not_called_cuts_and_earn_no_credit(bench, text):
    _, reference, output = text
    wordy = [f"{line} tadas tadat" for line in output]
    thinned = [" ".join(word for n, word in enumerate(line.split()) if n % 4 != 1) for line in wordy]
    explanation = bench(reference).explain(wordy, thinned)
    assert explanation.statements[0].claim == "B leaves out more words than A."
    sizes = {one.cause: one.difference.size for one in explanation.causes}
    assert abs(sizes.get(Cause.EXTRA, 0)) < 0.05 * abs(sizes[Cause.OMISSION])


def test_a_rate_is_quoted_only_if_it_shows_the_cause(bench, text):
    _, reference, output = text
    [first, *_] = bench(reference).explain(output, [f"{line} 1 2 3" for line in output]).statements
    assert first.cause is Cause.NUMBERS and first.evidence.startswith("That is")
