import pytest

from umtbench.common.errors import InputError

SENTENCES = ["The cat watches the red boat.", "Nobody saw it, or said so.", "A sailor seeks the old door."]


def each(template):
    return "".join(template.format(line) + "\n" for line in SENTENCES)


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        (each('<seg id="1">{}</seg>'), "WMT's SGML"),
        (each("<p>{}</p>"), "markup"),
        ('<?xml version="1.0"?>\n<text>\n' + each("{}"), "markup"),
        ("\ufeff<!DOCTYPE html>\n" + each("{}"), "markup"),
        ("<url>https://example.org/talk</url>\n" + each("{}"), "markup"),
        (each('{{"text": "{}"}}'), "JSON Lines"),
        ("[\n" + each('  "{}",') + "]", "JSON"),
        ('{\n  "data": [\n' + each('"{}",'), "JSON"),
        (each("[{{'translation_text': '{}'}}]"), "printed lists"),
        (each('"Caf\\u00e9 {}"'), "JSON Lines"),
        (each("b'{}'"), "printed lists, dictionaries or bytes"),
        ('Oui.,Yes.\n"Eh bien, non.",No.\n' * 3, "a table"),
        (each("7\teng\t{}"), "a table"),
        (each("Une phrase. ||| {}"), "a table"),
        (each('"Une phrase.";"{}"'), "a table"),
        (each("1\n00:00:01,000 --> 00:00:02,000\n{}\n"), "subtitles"),
    ],
)
def test_text_that_is_something_else_is_refused_unless_its_format_is_given(files, content, kind):
    files.write("a.en", content)
    with pytest.raises(InputError, match=f"looks like {kind}"):
        files.lines("a.en", "en")
    assert files.lines("a.en", "en", format="text") == content.removeprefix("\ufeff").splitlines()


@pytest.mark.parametrize(
    "content",
    [
        each("<s> {}</s>"),
        each("<en> {} </s>"),
        "<url> is down again\n" + each("{}"),
        "Yes, it is.\nNo, 3,5.\n" * 3,
        "Yes, it is.\n" * 6,
        each("<b>Note:</b> {}"),
        each("[Applause] {}"),
        each("{{0}} {}"),
        each('"{}"'),
        each("{}\t"),
        each("a | b ||| {}"),
        each("{}") + "A tab\tin one line.\n",
        "<3 you\n" + each("{}"),
        '["sic"] it says\n' + each("{}"),
    ],
)
def test_sentences_with_signs_of_markup_are_text(files, content):
    assert files.lines(files.write("a.en", content), "en") == content.splitlines()


def test_fairseqs_columns_are_read_only_as_an_output(files):
    files.write("out", each("H-0\t-0.4\t{}"))
    assert len(files.lines("out", role="output")) == 3
    with pytest.raises(InputError, match="looks like a table"):
        files.lines("out", role="reference")


@pytest.mark.parametrize("code", ["tar", "tsv", "csv", "tmx", "sgm", "xml", "pot"])
def test_a_suffix_that_is_the_languages_code_is_plain_text(files, code):
    assert files.lines(files.write(f"train.{code}", each("{}")), f"{code}_Latn") == SENTENCES


def test_a_heading_and_blank_lines_at_the_end_do_not_shift_a_side(files):
    files.write("a.fr", each("{}") + "\n \n")
    files.write("a.en", "English\n" + each("{}"))
    assert files.rows("a.fr", "a.en") == list(zip(SENTENCES, SENTENCES, strict=True))


def test_a_languages_name_is_text_beside_its_translation(files):
    assert files.rows(files.write("a.fr", "Anglais\n"), files.write("a.en", "English\n")) == [
        ("Anglais", "English")
    ]
    files.write("a.fr", "Version anglaise du site\nUne phrase.\n")
    assert files.rows("a.fr", files.write("a.en", "English\nA sentence.\n"))[0][1] == "English"
