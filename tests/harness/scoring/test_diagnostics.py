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
        pytest.param([""] * 200, id="blank"),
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
        ([unicodedata.normalize("NFD", line) for line in REFERENCE], "not in Unicode form NFC"),
        (REFERENCE[::-1], "line 1 fits sentence 200"),
        ([*REFERENCE[:150], *REFERENCE[151:], ""], "line 151 fits sentence 152"),
        (sorted(SOURCE), "reordered"),
    ],
)
def test_each_fault_causes_its_own_warning(output, message):
    (warning,) = warnings(output)
    assert message in warning
