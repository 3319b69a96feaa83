import json
import re

import pytest
from pydantic import ValidationError

from umtbench.common import locations
from umtbench.common.errors import InputError
from umtbench.sources.debian.extraction import files_needed
from umtbench.sources.debian.source import DebianSource
from umtbench.suite.bundled_corpora import BundledCorpora
from umtbench.suite.language_tables import read_language_table
from umtbench.suite.loader import load_suite


@pytest.fixture
def bundled(tmp_path):
    """A function that gives a bundled corpus as a suite with this cell would have it."""

    def load(name, pair, cell=None, **keys):
        corpora = {"it": {"use": f"debian/{name}", **keys}, "other": {"use": "debian/interface"}}
        cells = [{"pair": pair, "condition": "disjoint", "corpus": "it", **(cell or {})}]
        (tmp_path / "suite.yaml").write_text(json.dumps({"name": "s", "corpora": corpora, "cells": cells}))
        return load_suite(str(tmp_path / "suite.yaml")).suite.corpora["it"]

    return load


def packages(source, language):
    return [package.name for package in files_needed(source.debian, language)]


def test_a_cell_brings_its_language_with_a_pin(bundled):
    source = bundled("manuals", "zh-eng")
    assert source.codes == {"zh": "zh-CN", "eng": "en"}
    assert source.debian.pin("zh-CN") and source.aligns(("zh", "eng"))
    assert packages(source, "zh-CN") == ["libreoffice-help-en-us", "libreoffice-help-zh-cn"]


@pytest.mark.parametrize(
    ("name", "code", "language", "expected"),
    [
        ("more-manuals", "km", "km", ["libreoffice-help-en-us", "libreoffice-help-km"]),
        ("more-manuals", "ara", "ar", ["debian-handbook"]),
        ("games", "fa", "fa", ["freeciv-data"]),
        ("interface", "srp_Latn", "sr-Latn", ["libreoffice-l10n-sr"]),
        ("interface", "pt_BR", "pt-BR", ["libreoffice-l10n-pt-br"]),
    ],
)
def test_a_language_downloads_only_the_parts_that_have_it(bundled, name, code, language, expected):
    assert packages(bundled(name, [code, "en"]), language) == expected


def test_another_language_leaves_the_cache_files_and_the_english_text_alone(bundled):
    source = bundled("interface", "de-ne")
    assert source.cache_path("ne").name == "libreoffice-messages.ne.e9a0bd9819338215.jsonl"
    assert source.cache_path("en").name == "libreoffice-messages.en.6485119038b4b432.jsonl"
    assert packages(source, "en") == ["libreoffice-l10n-ne", "libreoffice-l10n-si"]
    assert source.cache_path("de") == bundled("interface", "deu-ja").cache_path("de")


def test_a_corpus_that_gives_only_english_gives_all_of_it(bundled):
    assert not bundled("catalogue", "de-en", {"corpus": "other", "extra_target": "it"}).aligns(("de", "en"))


def test_multiway_languages_are_added(bundled):
    assert bundled("manuals", "de-en", multiway=["de", "ja", "en"]).aligns(("de", "ja", "en"))


def test_a_suite_may_replace_the_recipe(bundled, manuals):
    recipe = manuals.debian.model_dump(exclude_defaults=True) | {"translations": {"sk": "Latin"}}
    assert bundled("manuals", "sk-en", debian=recipe).languages == ("en", "sk")


@pytest.mark.parametrize(
    ("name", "code", "cause"),
    [
        ("manuals", "sk", "corpora.it: debian/manuals leaves out 'sk', because Debian has only 0 translated"),
        ("catalogue", "zh-Hant", "only 207 translated pairs of it in zh-TW"),
        ("catalogue", "sr-Latn", "has no 'sr-Latn' text (script Latn); it has this language as sr"),
        ("manuals", "th", "has no 'th' text; its languages are ca, cs, da, de,"),
    ],
)
def test_a_missing_language_is_explained(bundled, name, code, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        bundled(name, [code, "en"])


@pytest.mark.parametrize("name", ["manuals", "more-manuals", "catalogue", "games", "interface"])
def test_every_language_in_a_table_is_pinned_or_too_small(name):
    corpora, name = BundledCorpora(), f"debian/{name}"
    source = DebianSource(**corpora.expand({"use": name}, corpora.languages(name), name))
    pins = set(map(source.debian.pin, source.languages))
    assert None not in pins and len(pins) == len(corpora.languages(name))
    for row in read_language_table(locations.SUITES / "corpora" / f"{name}.tsv").values():
        assert bool(row["sha256"]) == (int(row["pairs"]) >= 500)


def test_bench_list_shows_the_languages(project):
    assert re.search(r"debian/manuals +ca cs da de ", project.bench("list", "tier=paper").out)


@pytest.fixture
def with_asian_languages(manuals, copies, help_package):
    texts = {
        "en": ("Click <b>Sail</b> in the Boat menu.", "Anchor", "A calm sea."),
        "zh-CN": ("在 Boat 菜单中\n点击 <b>航行</b> 。", "锚", "A quiet sea."),
        "ja": ("Boat メニューの <b>航行</b> を選びます。", "アンカー", "A quiet sea."),
        "ko": ("보트 메뉴에서 <b>항해</b> 선택", "Anchor", "잔잔한 바다."),
    }
    for locale, paragraphs in texts.items():
        (copies / f"help-{locale.lower()}_1.0_all.deb").write_bytes(help_package(locale, *paragraphs))
    scripts = {"zh-CN": "Hans", "ja": "Jpan", "ko": "Kore"}
    more = {language: {"script": script, "locales": [language]} for language, script in scripts.items()}
    recipe = manuals.debian.model_dump() | {"more_translations": more}
    return DebianSource(debian=recipe, codes={"zh": "zh-CN", "eng": "en"})


@pytest.mark.parametrize(
    ("languages", "expected"),
    [
        (("zh",), [("在 Boat 菜单中点击航行。",), ("锚",)]),
        (("ja",), [("Boat メニューの航行を選びます。",), ("アンカー",)]),
        (("ko",), [("보트 메뉴에서 항해 선택",), ("잔잔한 바다.",)]),
        (("eng", "zh"), [("Click Sail in the Boat menu.", "在 Boat 菜单中点击航行。"), ("Anchor", "锚")]),
        (("zh", "ko"), [("在 Boat 菜单中点击航行。", "보트 메뉴에서 항해 선택")]),
    ],
)
def test_chinese_japanese_and_korean_are_cleaned_by_their_scripts(
    with_asian_languages, rows, languages, expected
):
    assert rows(with_asian_languages.read(languages)) == expected


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ({"fr": {"script": "Latn", "locales": ["fr"]}}, "already has 'fr'"),
        ({"de": {"script": "Latn", "locales": ["de", "de"]}}, "one locale, or null, for each part"),
        ({"de": {"script": "Latn", "locales": [None]}}, "no part has this language"),
    ],
)
def test_a_wrong_translation_is_refused(manuals, changed, more, cause):
    with pytest.raises(ValidationError, match=cause):
        changed(manuals, more_translations=more)
