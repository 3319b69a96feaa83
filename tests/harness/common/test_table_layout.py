"""Tables fit a terminal without losing text, and are the same as ever in a pipe."""

import re
import sys
from collections import Counter

import pytest
from rich.cells import cell_len

from umtbench.common.tables import Table
from umtbench.common.terminal import wrap

SEEDS = "11.25 / 12.50 / 13.75"
RESULTS = Table(
    ["job", "system", "cell", "BLEU", "chrF", "status"],
    [
        [
            "674ecbeb",
            "artetxe",
            "fr-en/different-domain/parl",
            SEEDS,
            "40.10",
            "ok, 1 of 3 runs at the floor",
        ],
        ["0a1b2c3d", "日本語の系", "ja-en/disjoint/parl", "-0.50", "1,234.56", "ok"],
    ],
    ["BLEU", "chrF"],
    title="stress-test, tier small, scored on the test text of each cell",
    footer="BLEU signature: nrefs:1|case:mixed|eff:no|tok:13a|smooth:exp|version:2.5.1",
    keys=3,
    notes={(1, 5): ["a note"]},
    legend="A mark means something.",
)


@pytest.fixture
def shown(monkeypatch):
    def as_lines(table, width, terminal=True):
        monkeypatch.setenv("COLUMNS", str(width))
        monkeypatch.setattr(sys.stdout, "isatty", lambda: terminal)
        return table.as_text().split("\n")

    return as_lines


def test_a_pipe_and_a_wide_terminal_get_one_line_for_each_row(shown):
    table = Table(["system", "BLEU", "note"], [["日本", "1.50", "a long remark"]], ["BLEU"], "Title", "End")
    expected = [
        "Title",
        "system  BLEU  note",
        "------  ----  -------------",
        "日本    1.50  a long remark",
        "End",
    ]
    assert shown(table, 10, terminal=False) == shown(table, 27) == expected


def test_every_width_keeps_every_character_and_whole_numbers(shown):
    def characters(lines):
        return Counter(re.sub(r"[\s-]", "", "".join(lines)))

    whole = characters(shown(RESULTS, 0, terminal=False))
    for width in range(14, 130):
        lines = shown(RESULTS, width)
        assert max(map(cell_len, lines)) <= width
        assert not whole - characters(lines), width
        for number in ("11.25", "12.50", "13.75", "40.10", "-0.50", "1,234.56", "2.5.1"):
            assert any(number in line for line in lines), (width, number)


def test_text_is_wrapped_beside_the_numbers(shown):
    table = Table(["suite", "cells", "about"], [["smoke", "12", "A quick check of the harness."]], ["cells"])
    assert shown(table, 30) == [
        "suite  cells  about",
        "-----  -----  ----------------",
        "smoke     12  A quick check of",
        "              the harness.",
    ]


def test_scores_go_under_their_keys_if_they_do_not_fit_beside_them(shown):
    assert shown(RESULTS, 70)[1:8] == [
        "job       system      cell",
        "                     BLEU      chrF  status",
        "-" * 65,
        "674ecbeb  artetxe     fr-en/different-domain/parl",
        "    11.25 / 12.50 / 13.75     40.10  ok, 1 of 3 runs at the floor",
        "0a1b2c3d  日本語の系  ja-en/disjoint/parl",
        "                    -0.50  1,234.56  ok (a note)",
    ]


def test_a_narrow_terminal_gets_a_name_before_each_entry(shown):
    text = "\n".join(shown(RESULTS, 36))
    first, second, _ = text.split("\n\n")
    assert f"BLEU: {SEEDS}" in first and "chrF: 40.10" in first
    assert "job: 0a1b2c3d" in second and "BLEU: -0.50" in second


def test_scores_are_not_parted_by_the_second_line(shown):
    table = Table(["cell", "baseline", "candidate"], [["fr-en/a", SEEDS, SEEDS]])
    assert shown(table, 45) == ["cell: fr-en/a", f"baseline: {SEEDS}", f"candidate: {SEEDS}"]


def test_a_table_without_rows_keeps_its_header(shown):
    assert shown(Table(["baseline", "candidate", "interval"], []), 10) == [
        "baseline",
        "candidate",
        "interval",
    ]


@pytest.mark.parametrize(
    ("text", "width", "lines"),
    [
        ("in /data/corpora/train.fr", 15, ["in /data/", "corpora/", "train.fr"]),
        ("日本語の文です", 5, ["日本", "語の", "文で", "す"]),
        ("rate=-1.5e-05", 9, ["rate=", "-1.5e-05"]),
        ("of 1,234,567.89 words", 6, ["of", "1,234,567.89", "words"]),
    ],
)
def test_a_word_that_is_too_wide(text, width, lines):
    assert wrap(text, width) == lines
