import csv
import math
import os
import sys
from pathlib import Path

import pytest
import sacrebleu
from hypothesis import given, settings
from hypothesis import strategies as st

from umtbench.common.errors import InputError
from umtbench.scoring import check_tokenizer, paired_bootstrap, score, score_files
from umtbench.scoring.metrics import Scoring, blanks_as_missing
from umtbench.scoring.metrics.bleu import BLEU
from umtbench.scoring.metrics.chrf import CHRF
from umtbench.scoring.metrics.ter import TER

LINES = ["The red boat sails at dawn.", "A blue car waits by the gate.", "Nobody saw the old miller."]
LINE = st.lists(st.sampled_from(["a", "A", "bc", "дом", "ශ්‍රී", ".", "e,f"]), max_size=7).map(" ".join)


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


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(LINE, LINE.filter(bool), LINE.filter(bool)), min_size=1, max_size=4), st.booleans())
def test_scores_equal_sacrebleus(rows, has_blank_reference):
    output, *references = map(list, zip(*rows, strict=True))
    if has_blank_reference and len(rows) > 1:
        references[1][0] = ""
    for ours, theirs in {BLEU: sacrebleu.BLEU, CHRF: sacrebleu.CHRF, TER: sacrebleu.TER}.items():
        expected = theirs().corpus_score(output, blanks_as_missing(references)).score
        statistics = ours.measure(output, references, Scoring()).statistics
        assert ours.corpus_score(statistics) == expected
        assert ours.score(statistics.sum(axis=0)) == pytest.approx(expected)


def test_bleu_follows_its_formula():
    expected = 100 * math.exp(1 - 6 / 5) * (4 / 5 * 3 / 4 * 2 / 3 * 1 / 2) ** (1 / 4)
    assert score(["a b c d x"], [["a b c d e f"]]).bleu == pytest.approx(expected)


def test_any_reference_may_match_and_the_signatures_count_them():
    scores = score(LINES, [["quite unlike the output"] * 3, LINES])
    assert (scores.bleu, scores.chrf) == pytest.approx((100, 100))
    assert scores.bleu_signature.startswith("nrefs:2|case:mixed|eff:no|tok:13a|smooth:exp|")
    assert scores.chrf_signature.startswith("nrefs:2|case:mixed|eff:yes|nc:6|nw:0|")


def test_case_counts_unless_asked_otherwise():
    upper_case = [line.upper() for line in LINES]
    assert score(upper_case, [LINES]).bleu < 10
    folded = score(upper_case, [LINES], lowercase=True)
    assert (folded.bleu, folded.chrf) == pytest.approx((100, 100))
    assert "case:lc" in folded.bleu_signature and "case:lc" in folded.chrf_signature


def test_the_tokeniser_is_applied():
    output, reference = ["红船在黎明启航"], [["红船在黎明出发"]]
    assert score(output, reference, tokenize="13a").bleu == 0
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
def test_texts_that_are_not_aligned_are_refused(output, references, message):
    with pytest.raises(InputError, match=message):
        score(output, references)


def test_refusals_name_the_files_and_counts(tmp_path):
    (tmp_path / "hyp").write_text("one\ntwo\n")
    (tmp_path / "ref").write_text("one\ntwo\nthree\n")
    (tmp_path / "empty").write_text("")
    with pytest.raises(InputError, match=r"ref has 3 lines but .*hyp has 2 lines"):
        score_files([tmp_path / "hyp"], [tmp_path / "ref"])
    with pytest.raises(InputError, match="empty is empty"):
        score_files([tmp_path / "ref", tmp_path / "empty"], [tmp_path / "ref"])


def test_windows_line_ends_and_a_byte_order_mark_do_not_change_the_score(tmp_path):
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


@pytest.mark.parametrize(
    ("reference", "language", "tokeniser"),
    [
        ("单击 LibreOffice 中的“确定”按钮。", None, "zh"),
        ("這艘紅色的船在黎明啟航。", "zho_Hant", "zh"),
        ("猫が赤い船を見ている。", None, "ja-mecab"),
        ("東京都知事選挙", "ja", "ja-mecab"),
        ("고양이가 빨간 배를 보고 있다.", None, "ko-mecab"),
        ("แมวมองเรือสีแดง", None, "char"),
        ("ឆ្មាមើលទូកក្រហម", "trg", "char"),
        ("红船在黎明启航。", "en", "zh"),
        ("The sign said 出口 in large red letters.", None, "13a"),
        ("Hóngsè de chuán.", "zh-Latn", "13a"),
    ],
)
def test_the_default_tokeniser_suits_the_script(reference, language, tokeniser):
    assert f"|tok:{tokeniser}" in score([reference], [[reference]], language=language).bleu_signature


def test_ter_is_left_out_where_it_would_count_clauses():
    thai = ["แมวมองเรือสีแดง กะลาสีหาประตูเก่า"]
    assert "no spaces" in TER.measure(thai, [thai], Scoring("char")).why_left_out


def test_lines_without_a_reference_are_left_out_and_counted(caplog):
    references = [[*LINES, "", "\u200f"]]
    output = [*LINES, "Words that nothing can match.", "And more of them."]
    assert score(output, references).bleu == pytest.approx(100)
    assert "2 of 5 lines have no reference" in caplog.text
    assert paired_bootstrap(output, [*LINES, "", ""], references).difference == 0
    assert score(output, references, normalize=False).bleu == sacrebleu.corpus_bleu(output, references).score
