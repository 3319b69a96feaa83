import csv
import math
import os
import sys
from pathlib import Path

import pytest

from umtbench.common.errors import InputError
from umtbench.scoring import check_tokenizer, score, score_files

LINES = ["The red boat sails at dawn.", "A blue car waits by the gate.", "Nobody saw the old miller."]


def test_official_wmt22_scores_are_reproduced():
    folder = Path(os.environ.get("BENCH_TEST_DATA", ""), "wmt22-ru-en")
    if not os.environ.get("BENCH_TEST_DATA") or not folder.is_dir():
        pytest.skip("needs the WMT22 submissions: set BENCH_TEST_DATA to a folder that holds wmt22-ru-en/")
    with (folder / "official-scores.tsv").open() as table:
        official = {
            (r["system"], r["metric"]): float(r["score"]) for r in csv.DictReader(table, delimiter="\t")
        }
    systems = sorted({system for system, _ in official})
    assert len(systems) == 10

    outputs = [folder / f"generaltest2022.ru-en.hyp.{system}.en" for system in systems]
    scores = score_files(outputs, [folder / "generaltest2022.ru-en.ref.A.en"])

    for system, ours in zip(systems, scores, strict=True):
        assert ours.bleu == pytest.approx(official[system, "bleu-A"], abs=0.01), system
        assert ours.chrf == pytest.approx(official[system, "chrf-A"], abs=0.01), system


def test_bleu_of_an_example_worked_by_hand():
    expected = 100 * math.exp(1 - 6 / 5) * (4 / 5 * 3 / 4 * 2 / 3 * 1 / 2) ** (1 / 4)
    assert score(["a b c d x"], [["a b c d e f"]]).bleu == pytest.approx(expected)


def test_any_reference_may_match_and_the_signatures_count_them():
    scores = score(LINES, [["quite unlike the output"] * 3, LINES])
    assert (scores.bleu, scores.chrf) == pytest.approx((100, 100))
    assert scores.bleu_signature.startswith("nrefs:2|case:mixed|eff:no|tok:13a|smooth:exp|")
    assert scores.chrf_signature.startswith("nrefs:2|case:mixed|eff:yes|nc:6|nw:0|")


def test_case_counts_unless_asked_otherwise():
    shouted = [line.upper() for line in LINES]
    assert score(shouted, [LINES]).bleu < 10
    folded = score(shouted, [LINES], lowercase=True)
    assert (folded.bleu, folded.chrf) == pytest.approx((100, 100))
    assert "case:lc" in folded.bleu_signature and "case:lc" in folded.chrf_signature


def test_the_tokeniser_is_applied():
    output, reference = ["红船在黎明启航"], [["红船在黎明出发"]]
    assert score(output, reference).bleu == 0
    assert score(output, reference, tokenize="zh").bleu > 50


def test_blank_output_scores_zero():
    scores = score(["", " ", ""], [LINES])
    assert (scores.bleu, scores.chrf) == (0, 0)


@pytest.mark.parametrize(
    ("output", "references", "message"),
    [
        (LINES[:1], [LINES], "the output has 1 line but reference 1 has 3 lines"),
        (LINES, [LINES, LINES[:2]], "reference 2 has 2 lines but reference 1 has 3"),
        (LINES[:1], LINES, "reference 1 is one string"),
        ([], [[]], "is empty"),
        (LINES, [], "no reference"),
        (LINES, [["", "", " "]], "only blank lines"),
    ],
)
def test_texts_that_do_not_line_up_are_refused(output, references, message):
    with pytest.raises(InputError, match=message):
        score(output, references)


def test_refusals_name_the_files_and_counts(tmp_path):
    (tmp_path / "hyp").write_text("one\ntwo\n")
    (tmp_path / "ref").write_text("one\ntwo\nthree\n")
    (tmp_path / "void").write_text("")
    with pytest.raises(InputError, match=r"hyp has 2 lines but .*ref has 3 lines"):
        score_files([tmp_path / "hyp"], [tmp_path / "ref"])
    with pytest.raises(InputError, match="void is empty"):
        score_files([tmp_path / "ref", tmp_path / "void"], [tmp_path / "ref"])


def test_a_windows_file_scores_as_the_clean_one(tmp_path):
    (tmp_path / "hyp").write_text("\r\n".join(LINES), encoding="utf-8-sig")
    (tmp_path / "ref").write_text("\n".join(LINES) + "\n")
    assert score_files([tmp_path / "hyp"], [tmp_path / "ref"]) == [score(LINES, [LINES])]


def test_an_unknown_tokeniser_gets_the_nearest_name():
    with pytest.raises(InputError, match="did you mean 'intl'"):
        score(LINES, [LINES], tokenize="Intel")


def test_a_tokeniser_without_its_library_is_refused(monkeypatch):
    monkeypatch.setitem(sys.modules, "sentencepiece", None)
    with pytest.raises(InputError, match="pip install sentencepiece"):
        check_tokenizer("flores200")
