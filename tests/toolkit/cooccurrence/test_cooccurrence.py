"""The parts of `cooc`, each compared with a known answer or with a simpler method."""

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from tests.toolkit.defaults import defaults

from umtkit.cooccurrence import products
from umtkit.cooccurrence.anchors import Anchors
from umtkit.cooccurrence.choices import Choices, choices_of
from umtkit.cooccurrence.contexts import Contexts
from umtkit.cooccurrence.length import expected_ratio, length_ratio, with_length
from umtkit.cooccurrence.mining import MiningSettings, mine
from umtkit.cooccurrence.table import TableSettings, first_translator
from umtkit.cooccurrence.units import Units
from umtkit.ragged import Ragged
from umtkit.smt.decoder import SearchSettings
from umtkit.smt.kneser_ney import LanguageModelSettings, kneser_ney
from umtkit.smt.phrase_table import PhraseTable
from umtkit.smt.training import PhraseSettings, extract_phrases
from umtkit.text.casing import Casing
from umtkit.text.preprocess import Bitext
from umtkit.text.spelling import romanise, spelling_similarity
from umtkit.vocabulary import Vocabulary


@pytest.fixture
def words():
    return Vocabulary()


@pytest.fixture
def text(words):
    return lambda *lines: words.encode(map(str.split, lines))


def test_forms_share_a_stem_but_identifiers_do_not(words, text):
    units = Units.of(text("cell1 Cells cellar cell2 cells"), words.spellings(), stem_length=4)
    assert (units.spellings, units.counts.tolist()) == (["cell", "cell1", "cell2"], [3, 1, 1])


def test_contexts_are_counted_by_side_and_distance_and_stop_at_a_lines_end(words, text):
    lines = text("a b c", "a b", "a")
    units = Units.of(lines, words.spellings())
    contexts = Contexts.count(lines, units, 3, units)

    def counts(matrix):
        return (matrix.toarray() / np.array([3, 2, 1, 3]) ** -0.1) ** 2

    assert counts(contexts.left) == pytest.approx(np.array([[0, 0, 0, 3], [2, 0, 0, 0], [0.5, 1, 0, 0]]))
    assert counts(contexts.right) == pytest.approx(np.array([[0, 2, 0.5, 1], [0, 0, 1, 1], [0, 0, 0, 1]]))
    assert counts(contexts.line)[0] == pytest.approx([0, 10 / 8 + 10 / 7, 10 / 8, 0])


@pytest.mark.parametrize("rows", [1, 2, 3, 10])
def test_profiles_of_the_first_stems_are_the_first_rows_of_all_profiles(words, text, rows):
    lines = text("a b c", "a b", "a")
    units, columns = Units.of(lines, words.spellings()), np.array([3, 0, 1], np.int32)
    contexts = Contexts.count(lines, units, 3, units)
    first = contexts.profiles(columns, 0.5, rows).toarray()
    assert np.array_equal(first, contexts.profiles(columns, 0.5).toarray()[:rows])


def test_products_in_blocks_equal_the_dense_product(monkeypatch):
    monkeypatch.setattr(products, "_BLOCK_CELLS", 500)
    rng = np.random.default_rng(0)
    x, z = (
        rng.random((rows, 60), np.float32) * (rng.random((rows, 60)) < 1 / np.arange(1, 61))
        for rows in (70, 90)
    )
    whole, (x, z) = x @ z.T, map(sparse.csr_array, (x, z))
    assert products.nearest(x, z, 3).values == pytest.approx(-np.sort(-whole)[:, :3], abs=1e-5)
    rows, columns = np.sort(rng.integers(70, size=200)), rng.integers(90, size=200)
    assert products.paired_products(x, rows, z, columns) == pytest.approx(whole[rows, columns], abs=1e-5)


@pytest.mark.parametrize("width", [1, 64, 5000])
def test_products_equal_those_of_numpy_and_have_their_columns_in_order(width):
    rng = np.random.default_rng(0)
    left, right = (
        rng.random(shape, np.float32) * (rng.random(shape) < 0.2) for shape in ((20, 30), (30, width))
    )
    result = products.product(sparse.csr_array(left), sparse.csr_array(right))
    assert result.has_canonical_format
    np.testing.assert_allclose(result.toarray(), left @ right, atol=1e-5)
    np.testing.assert_allclose(products.dense_product(sparse.csr_array(left), right), left @ right, atol=1e-5)


def test_a_product_refuses_a_matrix_of_another_shape_or_format():
    matrix = sparse.csr_array(np.ones((2, 3), np.float32))
    with pytest.raises(ValueError, match="do not fit"):
        products.product(matrix, matrix)
    with pytest.raises(TypeError):
        products.product(matrix, matrix.T)


def test_the_bound_on_products_keeps_every_row_that_reaches_the_threshold_and_drops_others():
    rng = np.random.default_rng(0)
    x, z = (
        products.unit_rows(sparse.csr_array(side * (rng.random(side.shape) < 1 / np.arange(1, 2001))))
        for side in rng.random((2, 300, 2000), np.float32) * np.linspace(0.3, 1, 2000, dtype=np.float32)
    )
    reaching = np.flatnonzero((x @ z.T).toarray().max(axis=1) >= 0.7)
    assert set() < set(reaching) <= set(products.may_reach(x, z, 0.7)) < set(range(300))


def test_centred_cosines_equal_those_of_dense_centred_rows():
    x, z = np.random.default_rng(0).random((2, 20, 8), np.float32)
    result = products.centred(x @ z.T, sparse.csr_array(x), sparse.csr_array(z))
    assert result == pytest.approx(1 - cdist(x - x.mean(axis=0), z - z.mean(axis=0), "cosine"), abs=1e-4)


def test_spelling_is_compared_across_scripts_and_accents():
    result = spelling_similarity(
        romanise(["Документ", "élément", "дом"]), romanise(["document", "element", "house"])
    )
    assert result == pytest.approx([7 / 9 - 0.4, 7 / 8 - 0.4, 0])


def likeliest(choices, source, words):
    return words.decode(Ragged.from_rows([[max(choices[f], key=choices[f].get) for f in source.values]]))[0]


def test_each_side_is_cased_by_its_own_rules(words, text):
    english, turkish = text("Ink INK"), text("Işık ışık")
    casings = Casing.for_language("en"), Casing.for_language("tr")
    choices = choices_of({"ink": {"iz": 0.5}}, english, turkish, words, casings)
    assert likeliest(choices, english, words) == ["İz", "İZ"]
    choices = choices_of({"ışık": {"ink": 0.5}}, turkish, text("ink"), words, casings[::-1])
    assert likeliest(choices, turkish, words) == ["Ink", "ink"]


def test_a_translation_has_the_capitals_of_the_source_or_else_of_the_target(words, text):
    source, target = text("chien petit Petit CHIEN homme iPod"), text("Hund klein klein Klein İnsan")
    lexicon = {"chien": {"hund": 1}, "petit": {"klein": 1}, "homme": {"insan": 1}, "ipod": {"ipod": 1}}
    choices = choices_of(lexicon, source, target, words)
    assert likeliest(choices, source, words) == ["Hund", "klein", "Klein", "HUND", "İnsan", "iPod"]
    assert not words.known(["hund", "insan"])


def test_from_a_script_without_capitals_a_word_has_its_usual_form_and_a_new_word_is_a_name(words, text):
    source, target = text("नेपाल घर राम"), text("Nepal Nepal nepal house house House")
    choices = choices_of({"नेपाल": {"nepal": 1}, "घर": {"house": 1}, "राम": {"ram": 1}}, source, target, words)
    assert likeliest(choices, source, words) == ["Nepal", "house", "Ram"]


def test_a_word_whose_choices_are_all_unlikely_is_copied(words, text):
    source = text("chat")
    choices = choices_of({"chat": {"a": 0.001}}, source, text("a"), words)
    assert choices == {source.values[0]: {source.values[0]: 1}}


def article_adder(words, text):
    source, target = text("kot spit", "pes spit"), text("the cat sleeps", "the dog sleeps")
    pairs = zip(words.ids(["kot", "pes", "spit"]), words.ids(["cat", "dog", "sleeps"]), strict=True)
    lm = kneser_ney(target, defaults(LanguageModelSettings, order=2, prune=0))
    choices = Choices.of((f, {e: 1.0}) for f, e in pairs)
    return first_translator(choices, source, target, lm, words.spellings(), defaults(TableSettings))


def test_the_first_table_adds_a_small_word_that_the_source_language_lacks(words, text):
    result = article_adder(words, text).translate(text("pes spit"), defaults(SearchSettings))
    assert words.decode(result) == [["the", "dog", "sleeps"]]


def test_a_small_word_whose_forms_add_up_to_more_than_one_can_still_be_dropped(words, text):
    source, target = text(*["le chat"] * 20), text(*["cat"] * 99, "the The")
    le, chat, cat, the, capital = words.ids(["le", "chat", "cat", "the", "The"])
    choices, lm = (
        Choices.of([(le, {the: 1.0, capital: 0.3}), (chat, {cat: 1.0})]),
        kneser_ney(target, defaults(LanguageModelSettings)),
    )
    translator = first_translator(choices, source, target, lm, words.spellings(), defaults(TableSettings))
    assert words.decode(translator.translate(source[:1], defaults(SearchSettings))) == [["cat"]]


def test_the_word_penalty_moves_towards_the_length_that_is_asked_for(words, text):
    translator, held_out = article_adder(words, text), text("pes spit")
    short, long = (
        with_length(translator, held_out, ratio, 1, defaults(SearchSettings)) for ratio in (0.4, 3)
    )
    assert (short.weights - translator.weights) == pytest.approx([0, 0, 0, 15 / 16, 0, 0])
    assert (long.weights - translator.weights) == pytest.approx([0, 0, 0, -15 / 16, 0, 0])


def test_the_first_table_adds_two_small_words_together(words, text):
    source, target = text("dom kota", "dom psa"), text("house of the cat", "house of the dog")
    pairs = zip(words.ids(["dom", "kota", "psa"]), words.ids(["house", "cat", "dog"]), strict=True)
    lm = kneser_ney(target, defaults(LanguageModelSettings, order=3, prune=0))
    choices = Choices.of((f, {e: 1.0}) for f, e in pairs)
    translator = first_translator(
        choices, source, target, lm, words.spellings(), defaults(TableSettings), ratio=2
    )
    assert list(translator.translate(source, defaults(SearchSettings))) == list(target)


def test_the_ratio_of_lengths_does_not_follow_the_lengths_of_lines_alone():
    random = np.random.default_rng(0)
    short, long = (Ragged.from_rows(random.zipf(1.3, (60_000 // n, n)) % 5000) for n in (10, 30))
    assert expected_ratio(short, long) == pytest.approx(0.96, abs=0.02)


def test_only_many_mined_pairs_replace_the_expected_ratio_of_lengths(text):
    few, many = (Bitext(text("a " * size), text("b " * 2 * size)) for size in (20, 180_000))
    assert [length_ratio(1, mined) for mined in (few, many)] == pytest.approx([1, 1.9], abs=0.002)


def test_mining_finds_the_lines_that_both_texts_hold(words, text):
    language = [
        " ".join(f"w{word}" for word in row) for row in np.random.default_rng(0).integers(150, size=(600, 8))
    ]
    first, second = language[:300], language[290:600][::-1]

    def foreign(lines):
        return text(*(" ".join(f"z{word}" for word in line.split()) for line in lines))

    forward, backward = Bitext(foreign(first), text(*first)), Bitext(text(*second), foreign(second))
    mined = mine(forward, backward, words.spellings(), defaults(MiningSettings, cosine=0.99, margin=1))
    assert words.decode(mined.target) == [line.split() for line in language[290:300]]
    assert list(mined.source) == list(foreign(language[290:300]))
    assert not len(mine(forward, backward, words.spellings(), defaults(MiningSettings, lines=0)).source)


def anchors_of(choices, words):
    forward = Choices.of(choices.items()).matrix(len(words))
    return Anchors(forward, sparse.csr_array(forward.T), words.spellings())


@pytest.mark.parametrize("part_size", [1, 100])
def test_the_lexicon_fills_in_the_words_that_a_learned_table_lacks(words, text, monkeypatch, part_size):
    bitext = Bitext(text("le chat", "le chat"), text("the cat", "the cat"))
    table = extract_phrases(bitext, Ragged.from_rows([[0, 0, 1, 1]] * 2), defaults(PhraseSettings))
    chat, cat, kitten, chien, dog = words.ids(["chat", "cat", "kitten", "chien", "dog"])
    monkeypatch.setattr("umtkit.cooccurrence.anchors._PART_ENTRIES", part_size)
    anchors = anchors_of({chat: {cat: 0.5, kitten: 0.5}, chien: {dog: 0.8}}, words)
    filled = PhraseTable.joined(anchors.filled(table, bitext.source))
    sources = words.decode(filled.sources[np.repeat(np.arange(len(filled.sources)), np.diff(filled.first))])
    pairs = [" ".join([*f, ">", *e]) for f, e in zip(sources, words.decode(filled.targets), strict=True)]
    assert len(pairs) == 5
    assert dict(zip(pairs, np.exp(filled.scores[:, 2]), strict=True)) == pytest.approx(
        {
            "le > the": 1,
            "chat > cat": 1,
            "le chat > the cat": 1,
            "chat > kitten": 0.5 * 3 / 5,
            "chien > dog": 0.8,
        }
    )
    assert (np.diff(filled.keys.astype(object)) > 0).all()


def test_anchors_remove_changed_numbers_and_score_lost_words_and_punctuation(words, text):
    bitext = Bitext(text("chat", "chat", "12", "12", "7", "!"), text("cat", "dog", "12", "dog", "8", "?"))
    table = extract_phrases(bitext, Ragged.from_rows([[0, 0]] * 6), defaults(PhraseSettings))
    chat, cat, twelve = words.ids(["chat", "cat", "12"])
    result = anchors_of({chat: {cat: 0.5}, twelve: {twelve: 1.0}}, words).anchored([table])
    sources = words.decode(result.sources[np.repeat(np.arange(len(result.sources)), np.diff(result.first))])
    scores = {
        (*f, *e): (round(float(np.exp(row[4])), 2), row[5])
        for f, e, row in zip(sources, words.decode(result.targets), result.scores, strict=True)
    }
    assert scores == {
        ("chat", "cat"): (0.5, 0),
        ("chat", "dog"): (0.01, 0),
        ("12", "12"): (1, 0),
        ("!", "?"): (0.01, -1),
    }
