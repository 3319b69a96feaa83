import hashlib

import pytest

from umtbench.common import locations
from umtbench.common.errors import InputError
from umtbench.sources import download

PAIR = ("fr", "en")
ROWS = [("Le bateau rouge.", "The red boat."), ("Une mer calme.", "A calm sea.")]


@pytest.fixture
def mirror(serve, packages, indexes, monkeypatch):
    archive = serve(packages, indexes)
    monkeypatch.setenv("BENCH_DEBIAN_MIRROR", archive.url + "/")
    return archive


@pytest.fixture
def pinned(manuals, changed, mirror, tmp_path, monkeypatch):
    """The source, pinned to the mirror's text, with nothing yet in the cache."""
    with monkeypatch.context() as elsewhere:
        elsewhere.setenv("BENCH_CACHE", str(tmp_path / "pinning"))
        manuals.read(PAIR)
        pin = hashlib.sha256(manuals.cache_path("fr").read_bytes()).hexdigest()
    mirror.requested.clear()
    return changed(manuals, sha256={"fr": pin})


def cached_files():
    files = (path.name for path in locations.data_cache().rglob("*") if path.is_file())
    return [name for name in files if not name.endswith((".lock", download.PARTIAL))]


def test_a_mirror_gives_only_what_is_needed_under_its_own_names(manuals, mirror, rows):
    assert rows(manuals.read(("en",))) == [("The red boat.",), ("A calm sea.",)]
    assert mirror.packages_requested() == ["help-en"]
    assert rows(manuals.read(PAIR)) == ROWS
    assert mirror.packages_requested() == ["help-en", "help-fr"]


def test_a_mirror_gives_index_files(catalogue, mirror, rows):
    assert rows(catalogue.read(PAIR)) == [("jeu de rame", "rowing game")]


def test_copies_come_before_any_download(pinned, mirror, copies, packages):
    for name, body in packages.items():
        (copies / f"{name}_4%3a2.0_all.deb").write_bytes(body)
    assert pinned.read(PAIR).is_pinned
    assert mirror.requested == []


def test_only_files_without_a_copy_are_downloaded(pinned, mirror, copies, packages):
    (copies / "help-en_1.0_all.deb").write_bytes(packages["help-en"])
    assert pinned.read(PAIR).is_pinned
    assert mirror.packages_requested() == ["help-fr"]


@pytest.mark.parametrize("damaged", [False, True])
def test_the_pinned_text_is_preferred_to_a_wrong_copy(pinned, copies, help_package, rows, damaged):
    body = help_package("fr", "Le navire rouge.")
    (copies / "help-fr_1.0_all.deb").write_bytes(body[:-100] if damaged else body)
    text = pinned.read(PAIR)
    assert text.is_pinned and rows(text) == ROWS


def test_the_snapshot_is_tried_last(pinned, changed, mirror, serve, packages):
    snapshot = serve(packages, version="0.9")
    source = changed(pinned, snapshot=snapshot.url)
    source.read(("en",))
    assert snapshot.requested == []
    mirror.fault = "missing"
    assert source.read(PAIR).is_pinned
    assert snapshot.packages_requested() == ["help-fr"]


def test_unpinned_text_is_used_with_a_warning_if_no_origin_has_the_pinned_text(
    manuals, changed, mirror, rows, caplog
):
    source = changed(manuals, sha256={"fr": "0" * 64})
    for _ in ("fresh", "cached"):
        caplog.clear()
        text = source.read(PAIR)
        assert not text.is_pinned and rows(text) == ROWS
        assert "is not pinned" in caplog.text


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("cut", "was cut off"),
        ("cut without a length", "cut off or damaged"),
        ("missing", "answered 404"),
        ("stalled", "timed out"),
    ],
)
def test_a_failed_download_leaves_no_package_and_says_what_to_do(
    manuals, mirror, copies, monkeypatch, fault, cause
):
    if cause == "timed out":
        monkeypatch.setattr(download, "STALL_SECONDS", 1.0)
    mirror.fault = fault
    with pytest.raises(InputError, match=cause) as refusal:
        manuals.read(PAIR)
    assert f"{mirror.url}/pool/main/x/help-en_1.0+deb12u7_all.deb" in str(refusal.value)
    assert f"help-fr_1.0_all.deb (Debian bookworm) in {copies}" in str(refusal.value)
    assert cached_files() == ["Packages.xz"] and manuals.missing_downloads("manuals", PAIR)


def test_a_damaged_download_in_the_cache_is_replaced(manuals, mirror, rows):
    manuals.read(("en",))
    next(locations.data_cache().rglob("help-en*.deb")).write_bytes(b"damaged")
    assert rows(manuals.read(PAIR)) == ROWS


def test_a_package_without_the_member_has_its_contents_listed(manuals, copies, deb):
    (copies / "help-en_1.0_all.deb").write_bytes(deb({"doc/README": "", "help/de/boats.html": ""}))
    with pytest.raises(
        InputError, match=r"matches help/en/\*\.html; it holds help/de/boats.html, doc/README"
    ):
        manuals.read(("en",))
    assert cached_files() == []


@pytest.mark.parametrize("keep", [0, 5, 70, 300, -40])
def test_a_truncated_copy_is_refused_by_name(manuals, copies, packages, keep):
    (copies / "help-en_1.0_all.deb").write_bytes(packages["help-en"][:keep])
    with pytest.raises(InputError, match=r"help-en_1\.0_all\.deb is not a whole Debian package"):
        manuals.read(("en",))


def test_a_mirror_that_lacks_a_package_is_named(manuals, serve, packages, monkeypatch):
    archive = serve({"help-en": packages["help-en"]})
    monkeypatch.setenv("BENCH_DEBIAN_MIRROR", archive.url)
    with pytest.raises(InputError, match=f"{archive.url} has no package help-fr"):
        manuals.read(PAIR)


def test_a_web_page_is_not_taken_for_an_archive(manuals, mirror):
    mirror.files["/dists/bookworm/Release"] = b"<html>Sign in to use this network</html>"
    with pytest.raises(InputError, match="not a Debian Release file"):
        manuals.read(PAIR)


def test_a_mistyped_folder_of_copies_is_refused(manuals, tmp_path, monkeypatch):
    monkeypatch.setenv("BENCH_MIRROR", str(tmp_path / "typo"))
    with pytest.raises(InputError, match="typo, which is not a folder"):
        manuals.read(PAIR)
