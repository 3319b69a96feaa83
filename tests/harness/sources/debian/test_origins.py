"""A machine without Debian 12's apt. Loopback servers take the place of the public archives."""

import hashlib
import platform

import pytest

from umtbench.common.errors import InputError
from umtbench.sources import retries
from umtbench.sources.debian import apt, origins
from umtbench.sources.debian.apt import runs_release
from umtbench.sources.debian.extraction import Extractor

FRENCH, RUSSIAN = ("fr", "en"), ("ru", "en")
ROWS = [("Le bateau rouge.", "The red boat."), ("Une mer calme.", "A calm sea.")]
ENGLISH_FILE = "/pool/main/x/help-en_1.0+deb12u7_all.deb"


@pytest.fixture
def public(monkeypatch):
    """A function that makes these servers the public archives, and returns them."""

    def use(*archives):
        monkeypatch.setattr(origins, "PUBLIC_ARCHIVES", tuple(archive.url for archive in archives))
        return archives

    return use


@pytest.fixture
def reworded(packages, help_package):
    return packages | {"help-fr": help_package("fr", "Le navire rouge.")}


def test_a_machine_without_apt_or_dpkg_fetches_each_index_once(
    manuals, catalogue, serve, public, packages, indexes, rows, monkeypatch
):
    def no_os_release():
        raise FileNotFoundError

    monkeypatch.setattr(apt, "runs_release", runs_release)
    monkeypatch.setattr(platform, "freedesktop_os_release", no_os_release)
    monkeypatch.setenv("PATH", "")
    first, second = public(serve(packages, indexes), serve(packages, indexes))
    assert rows(manuals.read(FRENCH)) == ROWS
    for source, languages in ((manuals, RUSSIAN), (catalogue, FRENCH), (catalogue, ("en",))):
        source.read(languages)
    assert first.indexes_requested() == ["Packages.xz", "Release", "Translation-en.xz", "Translation-fr.xz"]
    assert second.requested == []


def test_a_later_run_reuses_the_index(manuals, serve, public, packages):
    (mirror,) = public(serve(packages))
    manuals.read(FRENCH)
    origins.forget()
    manuals.read(RUSSIAN)
    assert mirror.indexes_requested() == ["Packages.xz", "Release", "Release"]


@pytest.mark.parametrize(("status", "requests"), [(503, 3), (404, 1)])
def test_a_mirror_that_is_down_or_lacks_the_release_is_tried_once_in_a_run(
    manuals, serve, public, packages, monkeypatch, caplog, status, requests
):
    monkeypatch.setattr(retries, "RETRY_SECONDS", (0, 0))
    down, _ = public(serve(packages), serve(packages))
    down.status = status
    manuals.read(FRENCH)
    manuals.read(RUSSIAN)
    assert len(down.requested) == requests and caplog.text.count("Could not use") == 1


def test_a_mirror_that_goes_down_is_not_asked_for_the_other_files(manuals, serve, public, packages):
    down, second = public(serve(packages), serve(packages))
    down.fault = "cut"
    manuals.read(FRENCH)
    manuals.read(RUSSIAN)
    assert down.packages_requested() == ["help-en"]
    assert second.indexes_requested() == ["Release"]


@pytest.mark.parametrize("content", [None, b"other bytes"], ids=["missing", "wrong"])
def test_only_the_file_that_fails_comes_from_the_snapshot(
    manuals, changed, serve, public, packages, rows, content
):
    (mirror,), snapshot = public(serve(packages)), serve(packages)
    mirror.files[ENGLISH_FILE] = content
    source = changed(manuals, snapshot=snapshot.url)
    assert rows(source.read(FRENCH)) == ROWS
    source.read(RUSSIAN)
    assert mirror.packages_requested() == ["help-en", "help-fr", "help-ru"]
    assert snapshot.packages_requested() == ["help-en"]


def test_other_text_is_extracted_once_and_the_snapshot_gives_the_pinned_text(
    manuals, changed, serve, public, packages, reworded, rows, monkeypatch
):
    snapshot = serve(packages, version="1.0")
    public(snapshot)
    manuals.read(FRENCH)
    pin = hashlib.sha256(manuals.cache_path("fr").read_bytes()).hexdigest()
    mirrors = public(serve(reworded), serve(reworded))
    calls, extract = [], Extractor.extract
    monkeypatch.setattr(Extractor, "extract", lambda *arguments: calls.append(1) or extract(*arguments))
    text = changed(manuals, snapshot=snapshot.url, sha256={"fr": pin}).read(FRENCH)
    assert text.is_pinned and rows(text) == ROWS and len(calls) == 2
    assert [mirror.packages_requested() for mirror in mirrors] == [["help-fr"], []]
    # The two archives have different indexes, and neither has replaced the other in the cache.
    assert snapshot.indexes_requested() == ["Packages.xz", "Release"]


@pytest.mark.parametrize(
    ("main_version", "security_version", "from_security"),
    [("1.0", "1.1", False), ("1.1", "1.0", True), ("0.8", "0.9", True), ("0.9", "0.8", False)],
)
def test_the_pinned_version_or_else_the_newest_comes_from_either_pool(
    manuals, serve, public, packages, reworded, rows, main_version, security_version, from_security
):
    _, security = public(
        serve(reworded, version=main_version),
        serve({"help-fr": packages["help-fr"]}, version=security_version, folder="/debian-security"),
    )
    assert (rows(manuals.read(FRENCH)) == ROWS) is from_security
    assert bool(security.requested) is (main_version != "1.0")


@pytest.mark.parametrize(("status", "fault"), [(503, None), (None, "missing")])
def test_a_failing_security_archive_does_not_stop_a_mirror(
    manuals, serve, public, packages, reworded, rows, status, fault
):
    _, security = public(serve(packages), serve(reworded, version="2.0", folder="/debian-security"))
    security.status, security.fault = status, fault
    assert rows(manuals.read(FRENCH)) == ROWS and security.requested


def test_the_snapshot_has_a_security_archive_of_the_same_date(manuals, changed, tmp_path):
    recipe = changed(manuals, snapshot="http://127.0.0.1/archive/debian/20260801T000000Z").debian
    (snapshot,) = origins.in_order(recipe, tmp_path)
    assert [(archive.url, archive.suite) for archive in snapshot.security] == [
        ("http://127.0.0.1/archive/debian-security/20260801T000000Z", "bookworm-security")
    ]


@pytest.mark.parametrize(
    ("archives", "expected"),
    [("", ["own", "public", "snapshot"]), ("one two/ own", ["own", "one", "two"]), ("none", ["own"])],
)
def test_the_order_of_the_archives(manuals, changed, tmp_path, monkeypatch, archives, expected):
    monkeypatch.setattr(origins, "PUBLIC_ARCHIVES", ("public",))
    monkeypatch.setenv("BENCH_DEBIAN_MIRROR", "own")
    monkeypatch.setenv("BENCH_DEBIAN_ARCHIVES", archives)
    recipe = changed(manuals, snapshot="snapshot").debian
    assert list(map(str, origins.in_order(recipe, tmp_path))) == expected


def test_the_last_error_has_the_answer_of_each_source_and_a_new_run_asks_again(
    manuals, serve, public, packages
):
    busy, wrong, small = public(serve(packages), serve(packages), serve({"help-en": packages["help-en"]}))
    busy.status, wrong.files[ENGLISH_FILE.replace("-en", "-fr")] = 429, b"other bytes"
    manuals.read(("en",))
    with pytest.raises(InputError) as refusal:
        manuals.read(FRENCH)
    _, first, second, third, advice = str(refusal.value).splitlines()
    assert first.startswith(f"  {busy.url}: earlier in this run") and "answered 429" in first
    assert second.startswith(f"  {wrong.url}: ") and "its hash is not" in second
    assert third.startswith(f"  {small.url}: ") and "has no package help-fr" in third
    assert all(words in advice for words in ("run again", "BENCH_DEBIAN_MIRROR", "help-fr_1.0_all.deb"))
    busy.status = None
    manuals.read(FRENCH)
    assert busy.packages_requested() == ["help-fr"]


def test_a_release_file_with_a_malformed_hash_is_refused(manuals, serve, public, packages):
    (mirror,) = public(serve(packages))
    mirror.files["/dists/bookworm/Release"] = b"SHA256:\n ../0a 5 main/binary-amd64/Packages.xz\n"
    with pytest.raises(InputError, match="not a Debian Release file"):
        manuals.read(FRENCH)
