import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from pydantic import ValidationError
from ruamel.yaml import YAML

from umtbench.common import locations
from umtbench.common.errors import InputError
from umtbench.sources import DebianSource, is_cached, load
from umtbench.sources.debian import cache
from umtbench.sources.debian.extraction import files_needed


@pytest.fixture(autouse=True)
def _copied(copies, packages):
    for name, body in packages.items():
        (copies / f"{name}_1.0_all.deb").write_bytes(body)


@pytest.mark.parametrize(
    ("languages", "expected"),
    [
        (("ru", "en"), [("Красная лодка.", "The red boat.")]),
        (("en", "ru"), [("The red boat.", "Красная лодка.")]),
        (("ru",), [("Красная лодка.",)]),
        (("ru", "fr"), [("Красная лодка.", "Le bateau rouge.")]),
        (("fr", "ru"), [("Le bateau rouge.", "Красная лодка.")]),
    ],
)
def test_rows_follow_the_languages_asked_for(manuals, rows, languages, expected):
    assert rows(load(manuals, languages)) == expected


@pytest.mark.parametrize("languages", [(), ("de", "en"), ("en", "en"), ("en", "fr", "ru")])
def test_other_languages_are_refused(manuals, languages):
    with pytest.raises(InputError, match="has en, fr, ru"):
        load(manuals, languages)


def test_a_cached_corpus_needs_no_source(manuals, copies):
    assert not is_cached(manuals, ("fr", "en"))
    first = load(manuals, ("fr", "en"))
    shutil.rmtree(copies)
    assert is_cached(manuals, ("en", "fr")) and not is_cached(manuals, ("ru", "en"))
    assert load(manuals, ("fr", "en")) == first


def test_another_recipe_or_pin_is_not_served_from_the_cache(manuals):
    load(manuals, ("fr", "en"))
    for change in ({"release": "trixie"}, {"sha256": {"fr": "0" * 64}}):
        assert not is_cached(manuals.model_copy(update=change), ("fr", "en"))


def test_an_edited_cache_is_no_longer_pinned_and_a_damaged_one_is_refused(manuals):
    source = manuals.model_copy(update={"sha256": {"en": load(manuals, ("en",)).sha256}})
    shutil.rmtree(locations.data_cache())
    assert load(source, ("en",)).pinned
    (path,) = locations.data_cache().rglob("*.jsonl")
    path.write_text(path.read_text().replace("red", "green"))
    assert not load(source, ("en",)).pinned
    path.write_text(path.read_text()[:20])
    with pytest.raises(InputError, match="is damaged; delete it"):
        load(source, ("en",))


def test_loads_at_the_same_time_extract_once(manuals, monkeypatch):
    calls, obtain = [], cache.obtain
    monkeypatch.setattr(cache, "obtain", lambda *arguments: calls.append(1) or obtain(*arguments))
    with ThreadPoolExecutor(4) as pool:
        hashes = set(pool.map(lambda _: load(manuals, ("fr", "en")).sha256, range(4)))
    assert len(hashes) == len(calls) == 1


def test_a_cache_that_cannot_be_written_is_explained(manuals):
    locations.data_cache().write_text("a file, not a folder")
    with pytest.raises(InputError, match="BENCH_CACHE moves it"):
        load(manuals, ("en",))


def test_an_unknown_script_is_refused(manuals):
    with pytest.raises(ValidationError, match="'Latn1' is not a Unicode script"):
        DebianSource(**manuals.model_dump() | {"translations": {"fr": "Latn1"}})


def test_bundled_corpora_are_pinned_and_take_only_what_they_need():
    corpora = YAML(typ="safe").load(locations.SUITES / "corpora" / "debian.yaml")
    sources = {name: DebianSource(**corpus["debian"]) for name, corpus in corpora.items()}
    assert all(set(source.sha256) == set(source.languages) for source in sources.values())

    def packages(corpus, language):
        return [package.name for package in files_needed(sources[corpus], language)]

    assert packages("manuals", "fr") == ["libreoffice-help-en-us", "libreoffice-help-fr"]
    assert packages("manuals", "en") == ["libreoffice-help-en-us"]
    assert packages("interface", "si") == ["libreoffice-l10n-si"]
