"""Text that differs only in its normal form or its direction marks has the same scores."""

import json
import unicodedata

import pytest
import sacrebleu
from hypothesis import given, settings
from hypothesis import strategies as st

from umtbench.scoring import paired_bootstrap, score
from umtbench.scoring.metrics import Scoring
from umtbench.scoring.metrics.registry import DEFAULT_METRICS
from umtbench.scoring.statistics import measure

YORUBA = unicodedata.normalize("NFC", "Ọmọ náà fẹ́ràn ìwé kíkà púpọ̀ lóòótọ́.")
DECOMPOSED = unicodedata.normalize("NFD", YORUBA)
LINE = st.lists(st.sampled_from(["ẹ́", "việt", "한국", "قطة", "क़", "Å", "."]), min_size=1, max_size=6).map(
    " ".join
)


@settings(max_examples=20, derandomize=True, deadline=None, database=None)
@given(
    LINE, LINE, st.sampled_from(["NFC", "NFD"]), st.sampled_from("\u200e\u200f\u061c\u202a\u202e\u2066\u2069")
)
def test_every_metric_ignores_the_form(output, reference, form, mark):
    def statistics(output, reference):
        measurements = measure(DEFAULT_METRICS, [output], [[reference]], Scoring())
        return [each.statistics.tolist() for each in measurements.values()]

    def changed(line):
        return mark.join(unicodedata.normalize(form, line))

    assert statistics(changed(output), reference) == statistics(output, reference)
    assert statistics(output, changed(reference)) == statistics(output, reference)


def test_joiners_and_compatibility_forms_still_count():
    for output, reference in (("می\u200cروم", "میروم"), ("x² ﬁn", "x2 fin")):
        assert score([output], [[reference]]).chrf < 100


def test_the_paired_test_sees_no_difference():
    assert paired_bootstrap([DECOMPOSED] * 3, [YORUBA] * 3, [[YORUBA] * 3]).p_value == 1


def test_the_score_says_so_and_the_raw_figure_is_sacrebleus(project):
    project.write("nfc", [YORUBA])
    project.write("nfd", [DECOMPOSED])

    def scored(*words):
        finished = project.bench("score", "ref=nfc", "format=json", *words)
        return json.loads(finished.out), finished.err

    (same, other), warnings = scored("hyp=nfc,nfd")
    assert other["bleu"] == same["bleu"] == pytest.approx(100)
    assert other["bleu_signature"] == same["bleu_signature"] + "|text:normalized"
    assert warnings.count("1 of 1 line of nfd") == warnings.count("warning") == 1
    [raw], _ = scored("hyp=nfd", "normalize=false")
    assert raw["bleu"] == sacrebleu.corpus_bleu([DECOMPOSED], [[YORUBA]]).score < 50
    assert raw["bleu_signature"] == same["bleu_signature"]


@pytest.mark.parametrize("language", [None, "tr"])
def test_lowercase_follows_the_language(language):
    output, references = ["ilk gemi ırmak boyunca ilerliyor."], [["İlk gemi Irmak boyunca ilerliyor."]]
    scores = score(output, references, lowercase=True, language=language)
    assert (scores.bleu, scores.chrf) == pytest.approx((100, 100))
    assert score(["it is in izmir now"], [["It is In Izmir now"]], lowercase=True).bleu == pytest.approx(100)


def test_a_run_normalises_an_output_and_says_so(project):
    project.write("test.fr", [f"{YORUBA} {n}" for n in range(3)])
    project.write("test.en", [f"{YORUBA} {n}." for n in range(3)])
    project.write(
        "nfd/nfd.py",
        "import sys, unicodedata\n"
        "text = open(sys.argv[1], 'rb').read().decode().replace('\\n', '.\\n')\n"
        "open(sys.argv[2], 'wb').write(unicodedata.normalize('NFD', text).encode())\n",
    )
    manifest = {
        "name": "nfd",
        "description": "x",
        "supervision": "none",
        "train": "{python} -c pass {src} {trg} {model}",
        "translate": "{python} nfd.py {input} {output}",
    }
    project.write("nfd/system.yaml", json.dumps(manifest))
    project.run("system=./nfd")
    [row] = project.rows()
    assert (row["bleu"], row["ter"]) == pytest.approx((100, 0))
    assert row["bleu_signature"].endswith("|text:normalized")
    assert any("3 of 3 lines of the output" in warning for warning in row["warnings"])
