import json

import pytest
from tests.toolkit.defaults import defaults

from umtkit.text.casing import Casing
from umtkit.text.pipeline import TextPipeline
from umtkit.text.preprocess import TextSettings, tokenize

TURKISH = ["Bu ışık ve internet", "Bu ırmak (iyi)"]


def learn(source, target, **settings):
    text = tokenize(source, TURKISH, target, TURKISH, defaults(TextSettings, **settings))
    return json.loads(json.dumps(text.pipeline.to_json()))


def encoded(stored, lines):
    pipeline = TextPipeline.from_json(stored)
    return pipeline.vocabulary.decode(pipeline.encode(lines))


def restored(stored, tokens, source):
    pipeline = TextPipeline.from_json(stored)
    [line] = pipeline.restore(pipeline.vocabulary.encode([tokens]), [source])
    return line


@pytest.mark.parametrize("code", ["tr", "TR", "tur", "tur_Latn", "tr-TR", "tr_TR.UTF-8", "az", "azj_Latn"])
def test_every_spelling_of_a_code_gets_its_rules(code):
    assert Casing.for_language(code).lower("IŞIK İnternet") == "ışık internet"


@pytest.mark.parametrize(
    ("code", "lower", "capitalised", "upper"),
    [
        ("tr", "iyi", "İyi", "İYİ"),
        ("tr", "ışık", "Işık", "IŞIK"),
        ("en", "iris", "Iris", "IRIS"),
        ("trg", "iris", "Iris", "IRIS"),
        ("nld", "ijs", "IJs", "IJS"),
        ("de", "ijs", "Ijs", "IJS"),
        ("ell", "ένας", "Ένας", "ΕΝΑΣ"),
        ("el", "μάιος", "Μάιος", "ΜΑΪΟΣ"),
        ("el", "ταΐζω", "Ταΐζω", "ΤΑΪΖΩ"),
        ("el", "είναι", "Είναι", "ΕΙΝΑΙ"),
        ("lit", "i\u0307\u0300ki", "Ìki", "ÌKI"),
        ("lt", "įėjimas", "Įėjimas", "ĮĖJIMAS"),
        ("hr", "ǆep", "ǅep", "ǄEP"),
    ],
)
def test_words_change_case_by_their_languages_rules(code, lower, capitalised, upper):
    casing = Casing.for_language(code)
    assert (casing.capitalise(lower), casing.upper(lower)) == (capitalised, upper)
    assert casing.lower(capitalised) == lower


def test_a_greek_word_ends_in_the_final_sigma():
    assert Casing.for_language("el").lower("ΣΑΣ") == "σας"


@pytest.mark.parametrize("lowercase", [False, True])
def test_the_source_is_cased_by_the_sources_rules(lowercase):
    assert encoded(learn("tur", "en", lowercase=lowercase), ["Işık", "İnternet"]) == [["ışık"], ["internet"]]


def test_the_output_is_cased_by_the_targets_rules():
    assert restored(learn("en", "tr"), ["iyi", ".", "ışık"], "Good") == "İyi . Işık"
    assert restored(learn("tr", "en"), ["it"], "O") == "It"


@pytest.mark.parametrize(("pair", "source", "line"), [("en tr", "If(", "İf("), ("tr en", "İf(", "If(")])
def test_a_copied_word_keeps_its_spacing_when_its_case_changes(pair, source, line):
    assert restored(learn(*pair.split()), ["if", "("], source) == line


def test_a_model_of_format_1_keeps_the_default_rules():
    stored = {key: value for key, value in learn("tr", "tr").items() if "casing" not in key}
    assert encoded(stored, ["Işık", "Internet"]) == [["Işık"], ["internet"]]
    assert restored(stored, ["iyi"], "Bu") == "Iyi"
