"""Which lines count as the same when test and dev lines are kept out of training."""

import html
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sacremoses import MosesTokenizer

from umtbench.prepare.line_forms import loose_forms, plain_sentences

SAME = [
    ("A man runs.", "a  man runs .", "A MAN RUNS", "A\u00a0man\truns…", "Amanruns!"),
    ("l'eau", "l’eau", "l&apos; eau", "l & apos ; eau", "L&APOS;EAU", "l´eau", "lʼeau", "l&amp;#39;eau"),
    ('say "no"', "say &quot; no &quot;", "say « no »", "say ``no''", "say &amp; quot ; no &amp; quot ;"),
    ("R&D [a] <b>", "R &amp; D &#91; a &#93; &lt; b &gt;", "R & D -LSB- a -RSB- < b >"),
    ("well-known", "well @-@ known", "we@@ ll-kn@@ own", "▁well - kn own", "well ￭-￭ known", "well ##known"),
    ("it's", "it &ap@@ os@@ ;s"),
    ("café", "cafe\u0301", "CAFÉ", "caf&eacute;", "cafe\u200d\u0301", "ｃａｆé"),
    ("ﬁn 2", "fin ２"),
    ("Straße", "STRASSE", "STRAẞE"),
    ("İstanbul ılık", "istanbul ılık", "İSTANBUL ILIK", "i\u0307stanbul ilik"),
    ("οδός", "ΟΔΌΣ"),
    ("hyphen", "hy\u00adphen", "\u200ehy\u200bphen\u202c", "\ufeffhy\u2060phen", "hy\u034fphen\x7f"),
    ("good ❤", "good ❤\ufe0f"),
    ("葛城です。", "葛\U000e0100城 です ｡", "葛 城 で す"),
    ("म घर जान्छु।", "म घर जान्छु ।", "म घर जान ् छु |", "म घर जान्छु॥"),
    ("ශ්\u200dරී ලංකා", "ශ්රී ලංකා."),
    ("한국", unicodedata.normalize("NFD", "한국")),
    ("...", ". . .", "…", "\u200b..."),
]
DIFFERENT = [
    ("कि", "की", "का", "क", "क्", "कं"),
    ("කා", "කැ", "කි", "ක"),
    ("cote", "côte", "côté"),
    ("мой", "мои"),
    ("か", "が", "かー"),
    ("page 1", "page 2", "page", "page १"),
    ("5 $", "5 €", "5"),
    ("C++", "C"),
    ("a < b", "a > b", "a = b", "a ≠ b"),
    ("good 🙂", "good 🙁"),
    ("a &foo; b", "a &bar; b"),
    ("...", "?", "!", "---", ""),
]


@pytest.mark.parametrize("lines", SAME, ids=range(len(SAME)))
def test_variants_of_a_line_have_the_same_loose_form(lines):
    first, *others = loose_forms(lines)
    assert others == [first] * (len(lines) - 1)


@pytest.mark.parametrize("lines", DIFFERENT, ids=range(len(DIFFERENT)))
def test_lines_that_differ_stay_different(lines):
    assert len(set(loose_forms(lines))) == len(lines)


def test_each_line_of_a_long_text_gets_its_own_form():
    lines = [f"No.&#10;{number}" for number in range(1001)]
    assert list(loose_forms(lines)) == [f"no{number}" for number in range(1001)]


PIECES = [*"abiIİıßéǰΐςйが한ﬁ²1 -'\"&<[|.।", "कि", "क्", "කො"]
CHANGES = [
    str.upper,
    str.title,
    html.escape,
    lambda line: unicodedata.normalize("NFD", line),
    lambda line: unicodedata.normalize("NFKD", line),
    lambda line: "\u200b".join(line),
    lambda line: MosesTokenizer("fr").tokenize(line, aggressive_dash_splits=True, return_str=True),
]


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES)).map("".join), st.sampled_from(CHANGES))
def test_common_changes_keep_the_loose_form(text, change):
    before, after = loose_forms([f"x{text}", change(f"x{text}")])
    assert before == after


def test_a_script_without_spaces_has_the_words_of_its_segmented_form():
    assert plain_sentences(["我们喜欢音乐。他们也喜欢。"]) == plain_sentences(
        ["我们 喜欢 音乐 。 他们 也 喜欢 。"]
    )
    assert plain_sentences(["The sign said 我们喜欢 in red letters."]) == [
        ["the sign said 我们喜欢 in red letters"]
    ]
