import hashlib

import polib
import pytest

from umtbench.common.errors import InputError
from umtbench.sources.debian.source import DebianSource


def documents(text):
    return {
        name: [row for n, row in text.rows if n == number] for number, name in enumerate(text.document_names)
    }


@pytest.fixture
def pages(manuals, copies, deb):
    def extract(english, french):
        for language, files in (("en", english), ("fr", french)):
            members = {f"help/{language}/{name}": page for name, page in files.items()}
            (copies / f"help-{language}_1.0_all.deb").write_bytes(deb(members))
        return manuals.read(("en", "fr"))

    return extract


@pytest.fixture
def messages(copies, deb):
    def extract(program, entries, scripts=None, languages=("en", "fr")):
        catalogue = polib.MOFile()
        catalogue.metadata = {"Content-Type": "text/plain; charset=UTF-8"}
        catalogue.extend(polib.MOEntry(**entry) for entry in entries)
        members = {"locale/fr/tale.mo": catalogue.to_binary(), **(scripts or {})}
        (copies / "tale_1.0_all.deb").write_bytes(deb(members))
        part = {"format": f"{program}-messages", "packages": ["tale"], "version": "1.0"}
        part |= {"members": "locale/{locale}/*.mo", "scenarios": ["*.cfg"]}
        recipe = {"release": "bookworm", "translations": {"fr": "Latin"}, "parts": [part]}
        return DebianSource(debian=recipe).read(languages)

    return extract


def test_help_is_aligned_by_page_and_id(pages):
    english = '<h1 id="hd_1">Boats</h1><p id="par_1">Row.</p><p id="par_2">Sail.</p><p id="menu">Index</p>'
    french = '<p id="par_2">Naviguez.</p><h1 id="hd_1">Bateaux</h1><p id="menu">Sommaire</p>'
    text = pages({"a.html": english, "b.html": english, "c.html": ""}, {"a.html": french, "c.html": ""})
    assert documents(text) == {"a.html": [("Boats", "Bateaux"), ("Sail.", "Naviguez.")]}


def test_docbook_is_aligned_by_position_if_the_pages_have_as_many_paragraphs(copies, deb):
    page = '<p class="title">{}</p><p>{} <b>{}</b>.</p><div class="para">Run <pre>ls</pre></div>'
    page += '<div class="para">{}</div>'
    members = {
        "C/a.html": page.format("Boats", "Row", "hard", "Sail."),
        "fr/a.html": page.format("Bateaux", "Ramez", "fort", "Naviguez."),
        "C/b.html": "<p>One.</p><p>Two.</p>",
        "fr/b.html": "<p>Deux.</p>",
    }
    (copies / "guide_1.0_all.deb").write_bytes(deb(members))
    part = {"format": "docbook-html", "packages": ["guide"], "version": "1.0", "members": "{locale}/*.html"}
    recipe = {
        "release": "bookworm",
        "translations": {"fr": "Latin"},
        "parts": [part | {"locales": {"en": "C"}}],
    }
    text = DebianSource(debian=recipe).read(("en", "fr"))
    assert documents(text) == {"guide/a.html": [("Row hard.", "Ramez fort."), ("Sail.", "Naviguez.")]}


def switch(**cases):
    spans = (f'<span hidden="true" id="{name}x" class="{name}">{text}</span>' for name, text in cases.items())
    return f'<span class="switchinline">{"".join(spans)}</span>'


@pytest.mark.parametrize(
    ("markup", "shown"),
    [
        ("Row<br>home", "Row home"),
        ("<b>R</b>ow\n  <!-- fast -->&amp; sail&nbsp;home, café", "Row & sail home, café"),
        (f"Press {switch(MAC='Command', default='<i>Ctrl</i>')}+R", "Press Ctrl+R"),
        (f"Press F2{switch(MAC='+Option')}", "Press F2"),
        (f"Open the {switch(CALC='sheet', DRAW='page', default='file')}", "Open the file"),
        (f"Open the {switch(CALC='sheet', DRAW='page', default='')}", "Open the sheet"),
    ],
)
def test_help_reads_as_a_browser_shows_it(pages, rows, markup, shown):
    text = pages({"a.html": f'<p id="par_1">{markup}</p>'}, {"a.html": '<p id="par_1">Ramez</p>'})
    assert rows(text) == [(shown, "Ramez")]


def test_an_embedded_paragraph_stays_on_its_own_page_even_if_ids_repeat(pages):
    def site(original, shared):
        paragraph = f'<p id="par_1">{shared}</p>'
        return {
            "a.html": f'<div class="embedded">{paragraph}</div><p id="par_1">{original}</p>',
            "b.html": paragraph,
        }

    text = pages(site("Row.", "Sail."), site("Ramez.", "Naviguez."))
    assert documents(text) == {"a.html": [("Row.", "Ramez.")], "b.html": [("Sail.", "Naviguez.")]}


def test_documents_are_small_and_in_the_order_of_their_hashes(pages):
    def site(word):
        long = "".join(f'<p id="par_{i}">{word} {i}</p>' for i in range(250))
        return {"long.html": long} | {f"{name}.html": f'<p id="par_1">{word} {name}</p>' for name in "abcdef"}

    by_name = documents(pages(site("Boat"), site("Bateau")))
    assert [len(by_name[f"long.html{section}"]) for section in ("", "#2", "#3")] == [100, 100, 50]
    assert (
        list(by_name)
        == sorted(by_name, key=lambda name: hashlib.sha256(name.encode()).digest())
        != sorted(by_name)
    )


def test_descriptions_are_aligned_by_hash_and_paragraph(catalogue, copies):
    def index(code, **descriptions):
        stanzas = (
            f"Package: p\nDescription-md5: {k}\nDescription-{code}: {v}\n" for k, v in descriptions.items()
        )
        (copies / f"Translation-{code}").write_text("\n".join(stanzas), encoding="utf-8")

    blurb, resume = "Oar is a game about\n rowing small boats.", "Oar est un jeu\n de rame."
    index(
        "en",
        a=f"rowing game\n {blurb}\n .\n The program.",
        b=f"rowing game data\n {blurb}\n .\n The maps.",
        c="tide clock\n It shows the tides.\n .\n It is small.",
        d="not translated",
    )
    index(
        "fr",
        b=f"données du jeu\n {resume}\n .\n <trans>",
        a=f"jeu de rame\n {resume}\n .\n Le programme.",
        c="horloge des marées\n Elle est petite et montre les marées.",
        e="description périmée",
    )
    assert documents(catalogue.read(("en", "fr"))) == {
        "oar is a game about rowing small boats": [
            ("rowing game", "jeu de rame"),
            ("Oar is a game about rowing small boats.", "Oar est un jeu de rame."),
            ("The program.", "Le programme."),
            ("rowing game data", "données du jeu"),
        ],
        "it shows the tides": [("tide clock", "horloge des marées")],
    }


def test_a_file_that_is_not_an_index_is_refused(catalogue, copies):
    (copies / "Translation-en").write_text("<html>Not by_name</html>")
    with pytest.raises(InputError, match="Translation-en holds no usable Description-en"):
        catalogue.read(("en",))


def test_interface_messages_are_grouped_by_dialog(messages):
    entries = [
        {"msgctxt": "dock|ok", "msgid": "_Moor", "msgstr": "Amarrer (_M)"},
        {"msgctxt": "dock|title", "msgid": "Harbour", "msgstr": "Port"},
        {"msgctxt": "STR_UNDO_SAIL_UP", "msgid": "~Hoist", "msgstr": "~Hisser"},
        {"msgctxt": "STR_UNDO_SAIL_SET", "msgid": "Set $(ARG1)", "msgstr": "Régler $(ARG1)"},
    ]
    by_name = documents(messages("libreoffice", entries))
    assert {name: set(rows) for name, rows in by_name.items()} == {
        "tale/dock": {("Moor", "Amarrer"), ("Harbour", "Port")},
        "tale/STR_UNDO_SAIL": {("Hoist", "Hisser")},
    }


def test_wesnoth_messages_follow_their_scenarios(messages):
    pairs = {"Wake up!": "Debout !", 'A "ship"!\nRun.': "Un navire !\nFuyez.", "female^Tired": "Fatiguée"}
    scripts = {
        "data/campaigns/Sea/1.cfg": 'message= _ "Wake up!"\nmessage=_"A ""ship""!\nRun."',
        "data/campaigns/Sea/2.cfg": 'name= _ <<female^Tired>>\nmessage= _ "Wake up!"',
    }
    text = messages("wesnoth", [{"msgid": k, "msgstr": v} for k, v in pairs.items()], scripts)
    assert documents(text) == {
        "Sea/1.cfg": [("Wake up!", "Debout !"), ('A "ship"! Run.', "Un navire ! Fuyez.")],
        "Sea/2.cfg": [("Tired", "Fatiguée")],
    }


def test_plurals_and_paragraphs_pair_up_only_where_their_counts_agree(messages, rows):
    entries = [
        {"msgid": "oar", "msgid_plural": "oars", "msgstr_plural": {0: "rame", 1: "rames"}},
        {"msgid": "net", "msgid_plural": "nets", "msgstr_plural": {0: "filet", 1: "filets", 2: "rets"}},
        {"msgid": "Row.\n\nRest.", "msgstr": "Ramez.\n\nDormez."},
        {"msgid": "Eat.\n\nDrink.", "msgstr": "Mangez et buvez."},
    ]
    assert set(rows(messages("freeciv", entries))) == {
        ("oar", "rame"),
        ("oars", "rames"),
        ("Row.", "Ramez."),
        ("Rest.", "Dormez."),
        ("Eat. Drink.", "Mangez et buvez."),
    }


def test_the_english_of_a_game_comes_from_its_catalogues(messages, rows):
    entries = [{"msgid": "?unit:Raft", "msgstr": "Radeau"}]
    assert rows(messages("freeciv", entries, languages=("en",))) == [("Raft",)]
