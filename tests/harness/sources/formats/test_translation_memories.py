"""TMX, XLIFF and PO."""

import pytest

from umtbench.common.errors import InputError


def tmx(files, *units, encoding="utf-8"):
    variants = (
        "".join(f'<tuv xml:lang="{k}"><seg>{v}</seg></tuv>' for k, v in unit.items()) for unit in units
    )
    body = "".join(f"<tu>{unit}</tu>\n" for unit in variants)
    text = f'<?xml version="1.0" encoding="{encoding}"?><tmx><header srclang="fr"/><body>{body}</body></tmx>'
    return files.write("a.tmx", text.encode(encoding))


def test_an_exact_language_beats_a_regional_variant(files):
    name = tmx(
        files, {"en-GB": "GB", "en-US": "US"}, {"en-US": "US", "EN": "any", "en-GB": "GB"}, {"en-US": "US"}
    )
    assert files.lines(name, "en") == ["", "any", "US"]
    assert files.lines(name, "eng_Latn") == ["", "any", "US"]
    assert files.lines(name, "en_GB") == ["GB", "GB", ""]


def test_a_script_chooses_among_regions(files):
    name = tmx(files, {"zh-CN": "简", "zh-TW": "繁"})
    assert (files.lines(name, "zh-Hans"), files.lines(name, "zho_Hant")) == (["简"], ["繁"])


def test_without_a_language_the_translation_is_read(files):
    assert files.lines(tmx(files, *[{"fr": "un", "en": "one"}] * 3), role="output") == ["one"] * 3


@pytest.mark.parametrize(
    ("segment", "text"),
    [
        ("the door<ph>&lt;br/&gt;</ph>then", "the door then"),
        ("Stop.<x/><x/>Go", "Stop. Go"),
        ("Dear <ph>{0}</ph> and", "Dear and"),
        ("(<ph/>a<ph/>)", "(a)"),
        ("<bpt>&lt;b&gt;</bpt>H<ept>&lt;/b&gt;</ept>ello", "Hello"),
        ("H<ph>&lt;sub&gt;</ph>2", "H2"),
        ("one<ept>&lt;/p&gt;</ept><bpt>&lt;p&gt;</bpt>two", "one two"),
        ("a<ph>x<sub>note</sub></ph>b<!-- no --> <g>c<hi>d</hi></g>", "a b cd"),
        ('50<ph>&lt;br/&gt;</ph>"a"<x ctype="lb"/>$5', '50 "a" $5'),
        ('im<x ctype="x-b"/>portant', "important"),
        ('<g ctype="x-html-li">One</g><g ctype="x-html-li">Two</g>', "One Two"),
        ('<mrk mtype="seg">A.</mrk><mrk mtype="seg">B <mrk mtype="x-sdl-deleted">c</mrk>d</mrk>', "A. B d"),
        ("开门<ph/>进来", "开门进来"),
    ],
)
def test_a_placeholder_does_not_glue_two_words(files, segment, text):
    assert files.lines(tmx(files, {"en": segment}), "en") == [text]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("bad", ["a&#xB;b", "a\x0bb", "a & b", "a < b", "a <b>", "&nbsp;", "<![CDATA[a"])
def test_a_bad_unit_is_dropped_and_the_next_is_whole(files, bad, encoding):
    name = tmx(files, {"en": "a"}, {"en": bad}, {"en": "é &amp; c"}, encoding=encoding)
    with pytest.raises(InputError, match=r"not valid TMX.*drop_bad_lines"):
        files.lines(name, "en")
    assert files.lines(name, "en", drop_bad_lines=True) == ["a", "", "é & c"]


def test_units_are_kept_apart_across_the_chunks_of_a_long_file(files):
    lines = [f"line {n}" if n % 7 else "&" for n in range(3000)]
    name = tmx(files, *({"en": line} for line in lines))
    assert files.lines(name, "en", drop_bad_lines=True) == [line.strip("&") for line in lines]


def test_a_variant_without_a_segment_is_named(files):
    with pytest.raises(InputError, match="line 1: a <tuv> has no <seg>"):
        files.lines(files.write("a.tmx", '<tmx><tu><tuv lang="en">one</tuv></tu></tmx>'), "en")


def test_xliff_gives_only_real_translations(files):
    units = [
        '<trans-unit translate="no"><source>Logo</source></trans-unit>',
        '<trans-unit><source>un</source><target state="needs-translation">un</target></trans-unit>',
        "<trans-unit><source>deux</source><alt-trans><target>guess</target></alt-trans></trans-unit>",
        "<trans-unit><source>a & b</source></trans-unit>",
        '<trans-unit><source>trois</source><target><mrk mtype="seg">three</mrk></target></trans-unit>',
    ]
    body = "".join(f"<group>{unit}</group>" for unit in units)
    files.write("a.xlf", f'<xliff><file source-language="fr"><body>{body}</body></file></xliff>')
    rows = files.rows({"file": "a.xlf", "drop_bad_lines": True})
    assert rows == [("un", ""), ("deux", ""), ("", ""), ("trois", "three")]


MESSAGES = """
msgid "cat"
msgstr "chat"

#, fuzzy
msgid "dog"
msgstr "loup"

msgctxt "verb"
msgid "file"
msgid_plural "files"
msgstr[0] "fichier"
msgstr[1] "fichiers"

#~ msgid "old"
#~ msgstr "vieux"
"""


def test_po_gives_messages_with_their_checked_translations(files):
    expected = [("chat", "cat"), ("", "dog"), ("fichier", "file"), ("fichiers", "files")]
    assert files.rows(files.write("app.po", MESSAGES)) == expected


def test_two_po_files_are_aligned_by_message(files):
    files.write("fr.po", MESSAGES)
    files.write("de.po", 'msgid "bird"\nmsgstr "Vogel"\n\nmsgid "cat"\nmsgstr "Katze"\n')
    rows = files.rows("fr.po", "de.po", pair=("fr", "de"))
    assert [row for row in rows if all(row)] == [("chat", "Katze")]


def test_a_po_file_is_read_in_its_declared_encoding_and_language(files):
    header = 'msgid ""\nmsgstr "Language: de\\nContent-Type: text/plain; charset=ISO-8859-1\\n"\n\n'
    files.write("a.po", f'{header}msgid "door"\nmsgstr "Tür"\n'.encode("latin-1"))
    assert files.lines("a.po", "de") == ["Tür"]
    with pytest.raises(InputError, match="has no 'fr' text: it has en and de"):
        files.lines("a.po", "fr")


def test_messages_that_are_translated_into_english_are_not_english(files):
    assert files.rows(files.write("en.po", 'msgid "chat"\nmsgstr "cat"\n')) == [("chat", "cat")]


@pytest.mark.parametrize(
    ("name", "message", "translation"),
    [("a.en-fr.po", "cat", "chat"), ("a.fr-en.po", "chat", "cat"), ("a.en.fr.po", "cat", "chat")],
)
def test_a_pair_in_a_po_files_name_gives_both_languages(files, name, message, translation):
    assert files.rows(files.write(name, f'msgid "{message}"\nmsgstr "{translation}"\n')) == [("chat", "cat")]


def test_escaped_bytes_are_not_left_in_the_text(files):
    with pytest.raises(InputError, match="line 2 has escaped bytes"):
        files.rows(files.write("fr.po", 'msgid "summer"\nmsgstr "\\303\\251t\\303\\251"\n'))


def test_two_scripts_are_never_mixed(files):
    name = tmx(files, {"zh-TW": "繁"}, {"zh": "简"})
    with pytest.raises(InputError, match=r"mixes zh and zh-tw.*as in zh-Hans"):
        files.lines(name, "zh")
    assert files.lines(name, "zh", language="zh-Hans") == ["", "简"]
