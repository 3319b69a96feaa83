import pytest

from umtbench.common.errors import InputError
from umtbench.sources.dictionary_file import read_word_pairs
from umtbench.sources.textfile import TextFile

ROWS = "Un chat.\tA cat.\nUn chien.\tA dog.\n"
PAIRS = [("Un chat.", "A cat."), ("Un chien.", "A dog.")]


def by_number(files, content, name="a.tsv", **keys):
    files.write(name, content)
    return files.rows(*({"file": name, "column": column, **keys} for column in (1, 2)))


@pytest.mark.parametrize(
    "heading",
    [
        "French\tEnglish",
        "Français\tAnglais",
        "fra_Latn\teng_Latn",
        "text_fr\ttext_en",
        "Source (fr)\tTarget (en)",
        "src\tref",
        "pred\tgold",
        "0\t1",
        "My pairs\t\n\nFR\tEN",
    ],
)
def test_headings_are_not_a_sentence(files, heading):
    assert by_number(files, f"{heading}\n{ROWS}") == PAIRS
    if heading not in ("src\tref", "pred\tgold", "0\t1"):
        assert files.rows("a.tsv") == PAIRS


@pytest.mark.parametrize(
    "row", [("Anglais", "English"), ("Français", "French"), ("Texte", "Text"), ("Non", "No")]
)
def test_a_pair_that_looks_like_headings_is_text(files, row):
    assert by_number(files, "\t".join(row) + "\n" + ROWS) == [row, *PAIRS]


def test_codes_in_every_row_are_not_headings(files):
    files.write("a.tsv", "fra\teng\tSalut\tHello\nfra\teng\tOui\tYes\n")
    assert files.lines("a.tsv", "en", column=4) == ["Hello", "Yes"]


@pytest.mark.parametrize("content", [ROWS.replace("cat.", "cat.\t"), ROWS.replace("dog.", "dog.\t\t ")])
def test_an_empty_field_at_the_end_is_no_fault(files, content):
    assert by_number(files, content) == PAIRS


@pytest.mark.parametrize(("name", "bad"), [("a.tsv", "a\tb\tc"), ("a.tsv", "a"), ("a.csv", '"a"b,c')])
def test_a_bad_row_is_refused_or_dropped(files, name, bad):
    content = (
        ROWS.replace("\n", f"\n{bad}\n", 1)
        if name == "a.tsv"
        else f"Un chat.,A cat.\n{bad}\nUn chien.,A dog."
    )
    with pytest.raises(InputError, match=r"line 2: .*drop_bad_lines"):
        by_number(files, content, name)
    assert by_number(files, content, name, drop_bad_lines=True) == [PAIRS[0], ("", ""), PAIRS[1]]


def test_an_unclosed_quotation_never_drops_good_rows(files):
    with pytest.raises(InputError, match="lines 2 to 3"):
        by_number(files, 'a.,b.\n"c,d\ne,f\n', "a.csv", drop_bad_lines=True)


def test_a_separator_may_be_a_string(files):
    assert by_number(files, ROWS.replace("\t", " ||| "), "a.txt", separator=" ||| ") == PAIRS


def test_a_table_of_one_column_needs_no_number(files):
    assert files.lines(files.write("a.csv", 'text\n"Yes, a cat."\n'), "en") == ["Yes, a cat."]
    with pytest.raises(InputError, match='set `separator: ";"`'):
        files.lines(files.write("a.csv", ROWS.replace("\t", ";")), "en")


def dictionary(files, name, content, **keys):
    return read_word_pairs(TextFile(file=files.write(name, content), **keys), ("fr", "en"))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("d.txt", "de of\n\nchien   dog "),
        ("d.tsv", "\ufeffde\tof\r\nchien \t dog\t\r\n"),
        ("d.tsv", '"de"\t"of"\n"chien"\t"dog"\n'),
        ("d.tsv", "French\tEnglish\nde\tof\nchien\tdog\n"),
        ("d.tsv", "source\ttarget\nde\tof\nchien\tdog\n"),
        ("d.tsv", "en\tfr\nof\tde\ndog\tchien\n"),
        ("d.csv", 'fr,en\nde, of\n"chien","dog"\n'),
        ("d.csv", ",fr,en,note\n0,de,of,\n1,chien,dog,noun\n"),
        ("d.tsv", "target\tsource\nof\tde\ndog\tchien\n"),
        ("d.jsonl", '{"fr": "de", "en": "of"}\n{"fr": "chien", "en": "dog"}\n'),
    ],
)
def test_common_layouts_give_the_same_dictionary(files, name, content):
    assert dictionary(files, name, content) == [("de", "of"), ("chien", "dog")]


@pytest.mark.parametrize(
    "pair",
    [
        ("glace", "ice cream"),
        ("anglais", "English"),
        ("la", "so"),
        ("mot", "word"),
        ("documents", "document"),
    ],
)
def test_a_first_pair_is_not_taken_for_headings(files, pair):
    assert dictionary(files, "d.txt", "\t".join(pair)) == [pair]


@pytest.mark.parametrize(
    "line", ["chien", "glace ice cream", "chien\tdog\t0.9", "chien,dog", "pomme frite\t"]
)
def test_a_line_that_is_not_one_pair_is_refused(files, line):
    with pytest.raises(InputError, match=r"d\.txt, line 2: expected a word and one translation"):
        dictionary(files, "d.txt", f"chat\tcat\n{line}\n")


def test_commas_never_become_part_of_a_dictionarys_words(files):
    with pytest.raises(InputError, match="has ',' between its columns"):
        dictionary(files, "d.txt", "chat, cat\nchien, dog\n")
    assert dictionary(files, "d.txt", "chat, cat\n", separator=",") == [("chat", "cat")]


def test_a_dictionary_without_pairs_is_refused(files):
    with pytest.raises(InputError, match="holds no word pairs"):
        dictionary(files, "d.txt", "\n")


@pytest.mark.parametrize(
    ("name", "content", "separator"),
    [("a.tsv", "Oui.,Yes.\nNon.,No.\n", '","'), ("a.csv", "Oui;Yes\nEh bien, non;Well, no\n", '";"')],
)
def test_another_separator_is_named(files, name, content, separator):
    with pytest.raises(InputError, match=f"set `separator: {separator}`"):
        files.lines(files.write(name, content), "en")


def test_any_number_of_blank_rows_may_come_first(files):
    assert by_number(files, "\n" * 30_000 + ROWS)[-3:] == [("", ""), *PAIRS]


def test_an_output_is_not_taken_from_the_data_set_beside_it(files):
    with pytest.raises(InputError, match="is a table; give its 'en' column"):
        files.lines(files.write("a.csv", "fr,en,prediction\nOui.,Yes.,No.\n"), "en", "output")
    assert files.lines(files.write("a.csv", "id,fr,en\n1,Oui.,Yes.\n"), "en", "output") == ["Yes."]


def test_the_only_column_may_not_be_another_language(files):
    with pytest.raises(InputError, match="is headed German, but is read as 'en'"):
        files.lines(files.write("a.csv", "German\nJa.\n"), "en")


def test_a_spreadsheets_quotes_never_stay_in_a_dictionary_or_a_single_column(files):
    words = 'chien\t"dog ""x"""\n'
    with pytest.raises(InputError, match="line 1: its quotation marks may be a spreadsheet's"):
        dictionary(files, "d.tsv", words)
    assert dictionary(files, "d.tsv", words, quoted=True) == [("chien", 'dog "x"')]
    files.write("a.tsv", '"One two\n"\n')
    with pytest.raises(InputError, match="line 2: its quotation marks may be a spreadsheet's"):
        files.lines("a.tsv", "en")
    assert files.lines("a.tsv", "en", quoted=True) == ["One two "]
