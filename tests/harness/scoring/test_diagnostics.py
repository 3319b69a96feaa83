import random
import unicodedata

import pytest

from umtbench.scoring import output_warnings


def sentences(letters, seed):
    rng = random.Random(seed)
    vocabulary = ["".join(rng.choices(letters, k=6)) for _ in range(600)]
    return ["{} {} {}, {}'s {} {} {} {}.".format(*rng.sample(vocabulary, 8)) for _ in range(200)]


SOURCE, REFERENCE = sentences("абвгдежз", 1), sentences("abcdéfgh", 2)


def warnings(output, source=SOURCE):
    return output_warnings(source, output, [REFERENCE])


def replaced(lines, old, new):
    return [line.replace(old, new) for line in lines]


@pytest.mark.parametrize(
    "output",
    [
        pytest.param(REFERENCE, id="perfect"),
        pytest.param(SOURCE, id="copy"),
        pytest.param([unicodedata.normalize("NFD", line) for line in REFERENCE], id="decomposed"),
        pytest.param(REFERENCE[:1] * 200, id="one sentence for all"),
        pytest.param(
            [" ".join(random.Random(i).sample(" ".join(REFERENCE).split(), 8)) for i in range(200)],
            id="random words",
        ),
        pytest.param([*replaced(REFERENCE[:5], ".", " ."), *REFERENCE[5:]], id="a few stray spaces"),
    ],
)
def test_well_formed_output_causes_no_warning(output):
    assert warnings(output) == []


def test_a_copy_of_a_tokenised_source_causes_no_warning():
    source = replaced(replaced(SOURCE, ".", " ."), "'", "&apos;")
    assert warnings(source, source) == []


@pytest.mark.parametrize(
    ("output", "message"),
    [
        (replaced(REFERENCE, ".", " ."), "tokenised: 200 of 200 lines"),
        (replaced(REFERENCE, "'", "&apos;"), "hold &apos;"),
        (replaced(REFERENCE, "ab", "a@@ b"), "hold @@"),
        (replaced(REFERENCE, "'", " @-@ "), "hold @-@"),
        (replaced(REFERENCE, " ", " ▁"), "hold ▁"),
        ([""] * 200, "all blank"),
        ([*REFERENCE[:100], *[" "] * 100], "blank: 100 of 200 lines (first: line 101)"),
        (
            [f"<pad> {line}</s>" for line in REFERENCE],
            "special tokens: 200 of 200 lines (first: line 1) hold </s> <pad>",
        ),
        ([f"{line}<|im_end|>" for line in REFERENCE], "hold <|im_end|>"),
        *(
            (
                [f"{tag} {line}" for line in REFERENCE],
                f"language tags: 200 of 200 lines (first: line 1) hold {tag}",
            )
            for tag in ("eng_Latn", "en_XX", "__en__", ">>eng<<", "<2en>")
        ),
        ([f"H-{n}\t-0.4\t{line}" for n, line in enumerate(REFERENCE)], "fairseq's columns"),
        ([f"\x1b[32m{line}" for line in REFERENCE], "colour codes"),
        ([f"{line}<EOS>" for line in REFERENCE], "hold <EOS>"),
        (replaced(REFERENCE, " ", " Ġ"), "hold Ġ"),
        (replaced(REFERENCE, "é", "Ã©"), "wrong encoding"),
        (replaced(REFERENCE, "c", "с"), "с (U+0441) for c (U+0063)"),
        (replaced(REFERENCE, "b", "ｂ"), "(U+FF42) for b"),
        (REFERENCE[::-1], "line 1 fits sentence 200"),
        ([*REFERENCE[:150], *REFERENCE[151:], ""], "line 151 fits sentence 152"),
        (sorted(SOURCE), "reordered"),
    ],
)
def test_each_fault_causes_its_own_warning(output, message):
    (warning,) = warnings(output)
    assert message in warning


@pytest.mark.parametrize(("right", "wrong"), [("științe și țări", "ştiinţe şi ţări"), ("یک کتاب", "يك كتاب")])
def test_the_references_decide_which_look_alike_is_right(right, wrong):
    for output, reference in ((wrong, right), (right, wrong)):
        (warning,) = output_warnings(["source"], [output], [[reference]])
        assert "look-alike letters" in warning
    assert output_warnings(["source"], [wrong], [[wrong]]) == []


def test_a_shift_is_found_by_lengths_where_no_word_is_right():
    rng = random.Random(1)
    lengths = [rng.randint(3, 30) for _ in range(101)]
    reference, output = (["word " * n for n in lengths[:-1]], ["other " * n for n in lengths[1:]])
    (warning,) = output_warnings(reference, output, [reference])
    assert "fits the sentence 1 after its own" in warning
