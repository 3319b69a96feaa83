import hashlib
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from pydantic import ValidationError
from ruamel.yaml import YAML

from umtbench.common import locations
from umtbench.common.errors import InputError
from umtbench.sources.debian import extraction
from umtbench.sources.debian import source as debian_source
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
    assert rows(manuals.read(languages)) == expected


def is_cached(source, languages):
    return not source.missing_downloads("corpus", languages)


def test_a_cached_corpus_needs_no_source(manuals, copies):
    assert not is_cached(manuals, ("fr", "en"))
    first = manuals.read(("fr", "en"))
    shutil.rmtree(copies)
    assert is_cached(manuals, ("en", "fr")) and not is_cached(manuals, ("ru", "en"))
    assert manuals.read(("fr", "en")) == first


def test_another_recipe_or_pin_is_not_served_from_the_cache(manuals, changed):
    manuals.read(("fr", "en"))
    for change in ({"release": "trixie"}, {"sha256": {"fr": "0" * 64}}):
        assert not is_cached(changed(manuals, **change), ("fr", "en"))


def test_an_edited_cache_is_no_longer_pinned_and_a_damaged_one_is_refused(manuals, changed):
    manuals.read(("en",))
    source = changed(
        manuals, sha256={"en": hashlib.sha256(manuals.cache_path("en").read_bytes()).hexdigest()}
    )
    shutil.rmtree(locations.data_cache())
    assert source.read(("en",)).is_pinned
    (path,) = locations.data_cache().rglob("*.jsonl")
    path.write_text(path.read_text().replace("red", "green"))
    assert not source.read(("en",)).is_pinned
    path.write_text(path.read_text()[:20])
    with pytest.raises(InputError, match="is damaged; delete it"):
        source.read(("en",))


def test_reads_at_the_same_time_extract_once(manuals, monkeypatch):
    calls, fetch_text = [], debian_source.fetch_text
    monkeypatch.setattr(
        debian_source, "fetch_text", lambda *arguments: calls.append(1) or fetch_text(*arguments)
    )
    with ThreadPoolExecutor(4) as pool:
        texts = list(pool.map(manuals.read, [("fr", "en")] * 4))
    assert texts == [texts[0]] * 4 and len(calls) == 1


def test_two_languages_unpack_their_english_package_once(manuals, monkeypatch):
    unpacked, unpack = [], extraction.unpack
    monkeypatch.setattr(
        extraction, "unpack", lambda path, *rest: unpacked.append(path) or unpack(path, *rest)
    )
    manuals.read(("fr", "ru"))
    assert len(unpacked) == len(set(unpacked)) == 3


def test_a_cache_that_cannot_be_written_is_explained(manuals):
    locations.data_cache().write_text("a file, not a folder")
    with pytest.raises(InputError, match="BENCH_CACHE moves it"):
        manuals.read(("en",))


def test_an_unknown_script_is_refused(manuals, changed):
    with pytest.raises(ValidationError, match="'Latn1' is not a Unicode script"):
        changed(manuals, translations={"fr": "Latn1"})


def test_bundled_corpora_are_pinned_and_take_only_what_they_need():
    corpora = YAML(typ="safe").load(locations.SUITES / "corpora" / "debian.yaml")
    sources = {name: debian_source.DebianSource(**corpus) for name, corpus in corpora.items()}
    assert all(set(source.debian.sha256) == set(source.languages) for source in sources.values())

    def packages(corpus, language):
        return [package.name for package in files_needed(sources[corpus].debian, language)]

    assert packages("manuals", "fr") == ["libreoffice-help-en-us", "libreoffice-help-fr"]
    assert packages("manuals", "en") == ["libreoffice-help-en-us"]
    assert packages("interface", "si") == ["libreoffice-l10n-si"]
