import pytest

from umtbench.sources.debian import markup
from umtbench.sources.debian.cleaning import is_translated, one_line


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (" red\r\nboat\u2028at\x85sea\u00a0!\t", "red boat at sea !"),
        ("\ufeffsail\u00ading\x07 cafe\u0301", "sailing café"),
        ("\u200d\u0dc1\u0dca\u200d\u0dbb\u0dd3", "\u0dc1\u0dca\u200d\u0dbb\u0dd3"),
    ],
)
def test_a_row_is_one_clean_line(text, line):
    assert one_line(text) == line


@pytest.mark.parametrize(
    ("english", "translation", "script", "kept"),
    [
        ("Red boat", "Bateau rouge", "Latin", True),
        ("Export as PDF", "Экспорт as PDF", "Cyrillic", True),
        ("Red boat:", "red boat :", "Latin", False),
        ("Red boat", "", "Latin", False),
        ("42", "quarante-deux", "Latin", False),
        ("Red boat", "Crimson ship", "Cyrillic", False),
        (
            "Row the red boat to the far side of the lake",
            "Row a red boat to the far side of the lake",
            "Latin",
            False,
        ),
    ],
)
def test_what_counts_as_translated(english, translation, script, kept):
    assert is_translated(english, translation, script) is kept


@pytest.mark.parametrize(
    ("clean", "message", "text"),
    [
        (markup.libreoffice, "Sa_ve in %PRODUCTNAME", "Save in LibreOffice"),
        (markup.libreoffice, "ඔව් (~Y)", "ඔව්"),
        (markup.libreoffice, "Type a tilde (~)", "Type a tilde (~)"),
        (markup.libreoffice, "Set max_boat_speed", "Set max_boat_speed"),
        (markup.libreoffice, "Row<BR>home to <none>", "Row\nhome to <none>"),
        (markup.wesnoth, "female^<span color='red'>Rower</span> &amp; <i>cook</i>", "Rower & cook"),
        (markup.wesnoth, "See <ref>dst='x' text='the ship\\'s log'</ref>.", "See the ship's log."),
        (markup.freeciv, "?plural:Rowers", "Rowers"),
        (markup.freeciv, '* Ready? Then: [l tgt="city"]row[/l]', "Ready? Then: row"),
    ],
)
def test_markup_is_removed_and_text_is_kept(clean, message, text):
    assert clean(message) == text


@pytest.mark.parametrize(
    "message", ["%s rows", "%2$-10s", "%.1f", "%NAME", "$unit.name|", "$(ARG1)", "#1", "#x#"]
)
def test_placeholders_are_found(message):
    assert markup.has_placeholder(message)


@pytest.mark.parametrize("message", ["50% faster", "50%% faster", "up by 50%.", "costs 5 $", "C# code"])
def test_signs_in_prose_are_not_placeholders(message):
    assert not markup.has_placeholder(message)


def test_drawings_are_distinguished_from_prose():
    assert markup.is_drawing("Hexes: \\_/a\\_/")
    assert not markup.is_drawing("Row and/or sail")
