import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tests.toolkit.defaults import defaults

from umtkit import files
from umtkit.errors import ToolkitError
from umtkit.ragged import Ragged
from umtkit.text.encoding import encode_forms
from umtkit.text.pipeline import LanguageProcessor, TextPipeline
from umtkit.text.preprocess import Bitext, TextSettings, clean_and_split, tokenize
from umtkit.text.tokenizer import Tokenizer
from umtkit.text.truecaser import recase
from umtkit.vocabulary import Vocabulary

ENGLISH = [
    "The cat (a small one) sat, and it didn't move.",
    'She said: "the cat is here", so we left!',
    "Is the dog in Paris? It costs $5, or 10% more.",
]


@pytest.fixture(scope="module")
def pipeline():
    stored = tokenize("en", ENGLISH, "en", ENGLISH, defaults(TextSettings)).pipeline.to_json()
    return TextPipeline.from_json(json.loads(json.dumps(stored)))


@pytest.mark.parametrize(
    ("language", "line", "tokens"),
    [
        ("en", "Mr. Smith didn't pay $3,000.50,", "Mr. Smith didn 't pay $ 3,000.50 ,"),
        ("en", "e.g. by e-mail...", "e.g. by e-mail ..."),
        ("en", "See No. 5. No. Open a.txt,b.txt (now).", "See No. 5 . No . Open a.txt , b.txt ( now ) ."),
        ("en", "Choose plan B.", "Choose plan B ."),
        ("fr", "L'homme qu’il voit\u00a0: M. Dupont.", "L' homme qu’ il voit : M. Dupont ."),
        ("fr-CA", "l'eau", "l' eau"),
        ("ru", "«Привет», сказал он.", "« Привет » , сказал он ."),
        ("ne", "नमस्ते संसार।", "नमस्ते संसार ।"),
    ],
)
def test_lines_are_split_as_moses_splits_them(language, line, tokens):
    assert Tokenizer.for_language(language)(line) == tokens.split(" ")


@pytest.mark.parametrize(
    "word",
    [
        "\u0dc1\u0dca\u200d\u0dbb\u0dd3",
        "\u0928\u092e\u0938\u094d\u0924\u0947",
        "e\u0301te\u0301",
        "می\u200cخواهم",
        "שָׁלוֹם",
        "น้ำ",
    ],
)
def test_words_with_marks_stay_whole(pipeline, word):
    assert Tokenizer.for_language("si")(word) == [word]
    line = f"a {word} b"
    assert pipeline.restore(pipeline.encode([line]), [line]) == [line]


@pytest.mark.parametrize(
    "text",
    ["a | b", "|||", "a ||| b", "[x]", "<unk>", "<s> x </s>", "&apos;", "a\u00a0b", "=SUM(A1:B2;3)", "@-@"],
)
def test_copied_markup_comes_back_as_it_was(pipeline, text):
    line = f"The cat {text} sat."
    assert pipeline.restore(pipeline.encode([line]), [line]) == [line]


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.text(st.characters(exclude_categories=["Cs", "Cc"])))
def test_tokenising_loses_only_white_space(line):
    assert "".join(Tokenizer("en", ["Mr"])(line)) == "".join(line.split())


def test_spacing_is_learned_from_the_target_language(pipeline):
    tokens = ["We", "didn", "'t", "say", '"', "no", '"', "(", "yet", ")", ",", "did", "we", "?"]
    assert pipeline.detokenizer(tokens) == 'We didn\'t say "no" (yet), did we?'
    french = tokenize("en", ENGLISH, "fr", ["Où est l'eau\u00a0?"], defaults(TextSettings)).pipeline
    assert french.detokenizer(["Qu'", "as-tu", "?"]) == "Qu'as-tu\u00a0?"


def test_the_sources_space_before_punctuation_is_not_copied(pipeline):
    source = Tokenizer("fr").split("Calc\u00a0: oui")
    assert pipeline.detokenizer(["Calc", ":", "yes"], source) == "Calc: yes"


def test_truecasing_follows_the_middle_of_sentences():
    words = Vocabulary()
    english, _ = LanguageProcessor.learn("en", ["The cat", "The dog", "In the city of Paris"], False, words)
    cased = words.decode(english.encode(['" The Cat . Paris . New', "", "The"], words))
    assert cased == [['"', "the", "Cat", ".", "Paris", ".", "New"], [], ["the"]]


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(
    st.lists(st.lists(st.sampled_from([*"aB5.,' \t\x1c\u00a0\u0301", "Mr", "No", "e.g", ". "])).map("".join))
)
def test_cached_chunks_give_the_same_tokens_as_the_tokeniser(lines):
    tokenizer, forms = Tokenizer("en", ["Mr"], ["No"]), Vocabulary()
    assert forms.decode(Ragged.joined(encode_forms(lines, tokenizer, forms))) == list(map(tokenizer, lines))


def test_recasing_follows_the_source():
    translations = [["a", "cat", ".", "(", "yes"], [], ["a", "cat"], ["a", "cat"]]
    cased = recase(translations, [["Un"], [], ["un"], ["नमस्ते"]])
    assert cased == [["A", "cat", ".", "(", "Yes"], [], ["a", "cat"], ["A", "cat"]]


@pytest.mark.parametrize(
    ("raw", "lines"),
    [
        ("red\rboat\nblue car\n", ["red\rboat", "blue car"]),
        ("one\u2028two\nthree\u0085four\n", ["one\u2028two", "three\u0085four"]),
        ("\ufeffone\r\n\r\ntwo", ["one", "", "two"]),
    ],
)
def test_lines_end_only_at_newlines(tmp_path, raw, lines):
    (tmp_path / "text").write_bytes(raw.encode())
    assert list(files.Lines(tmp_path / "text")) == lines


def test_cleaning_drops_duplicates_and_wrong_lengths():
    good = [[number, 4, 5] for number in range(3, 43)]
    text = Ragged.from_rows([*good, *good, [3, 4], [3] * 81])
    split = clean_and_split("fr", text, defaults(TextSettings), held_out=3, seed=1)
    assert len(split.dev) == 3
    assert sorted([*split.train, *split.dev]) == good


@pytest.mark.parametrize(("lines", "amount"), [(1, "1 distinct line"), (2, "2 distinct lines")])
def test_too_little_text_is_refused_with_its_language_and_the_amount_needed(lines, amount):
    text = Ragged.from_rows([[3, 4, 5 + number] for number in range(lines)] * 4)
    with pytest.raises(ToolkitError, match=rf"^the fr text has {amount} of 3 to 80 tokens.*at least 20"):
        clean_and_split("fr", text, defaults(TextSettings), held_out=3, seed=1)


def test_pairs_are_dropped_from_both_sides():
    bitext = Bitext(Ragged.from_rows([[3], [], [4] * 10, [5]]), Ragged.from_rows([[6], [7], [8], [9, 9]]))
    cleaned = bitext.cleaned(defaults(TextSettings, min_tokens=1))
    assert (list(cleaned.source), list(cleaned.target)) == ([[3], [5]], [[6], [9, 9]])
