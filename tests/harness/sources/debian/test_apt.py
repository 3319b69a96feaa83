"""The real apt, on a made-up machine whose only sources are loopback servers."""

import platform
import shutil

import pytest

from umtbench.common.errors import InputError
from umtbench.sources.debian import apt
from umtbench.sources.debian.apt import runs_release

pytestmark = pytest.mark.skipif(not shutil.which("apt-get"), reason="needs apt-get")


@pytest.fixture
def archive(serve, packages, indexes):
    return serve(packages, indexes)


@pytest.fixture(autouse=True)
def machine(tmp_path, archive, monkeypatch):
    """A machine that has never run `apt-get update`. It has hooks, no translations, and a broken source."""
    root = tmp_path / "machine"
    for folder in ("apt.conf.d", "preferences.d", "sources.list.d"):
        (root / "etc/apt" / folder).mkdir(parents=True)
    (root / "etc/apt/sources.list").write_text(
        f"deb {archive.url}/gone stable main\ndeb [trusted=yes] {archive.url} bookworm main\n"
    )
    (root / "etc/apt/apt.conf.d/50local").write_text(
        f'APT::Update::Pre-Invoke {{"touch {root}/hooked";}};\n'
        f'APT::Update::Post-Invoke {{"touch {root}/hooked";}};\n'
        'Acquire::Languages "none";\nAcquire::GzipIndexes "true";\nAcquire::http::Proxy "DIRECT";\n'
        'APT::Architecture "amd64";\nAPT::Architectures {"amd64";};\n'
    )
    (root / "apt.conf").write_text(f'Dir "{root}/";\n')
    monkeypatch.setenv("APT_CONFIG", str(root / "apt.conf"))
    monkeypatch.setattr(apt, "runs_release", lambda release: True)
    return root


def test_packages_are_downloaded_once_and_the_machine_is_unchanged(manuals, archive, machine, rows):
    before = set(machine.rglob("*"))
    assert ("Le bateau rouge.", "The red boat.") in rows(manuals.read(("fr", "en")))
    assert archive.packages_requested() == ["help-en", "help-fr"]
    assert rows(manuals.read(("ru", "en"))) == [("Красная лодка.", "The red boat.")]
    assert archive.packages_requested() == ["help-en", "help-fr", "help-ru"]
    assert set(machine.rglob("*")) == before


def test_translations_are_fetched_after_an_update_without_them(manuals, catalogue, rows):
    manuals.read(("en",))
    assert rows(catalogue.read(("fr", "en"))) == [("jeu de rame", "rowing game")]


def test_the_error_message_of_apt_is_shown(manuals, archive):
    archive.files.clear()
    with pytest.raises(InputError, match=r"Unable to locate package help-en.*does not have a Release file"):
        manuals.read(("en",))


def test_the_lists_are_updated_once_for_all_languages(manuals, archive):
    manuals.read(("fr", "en"))
    archive.requested.clear()
    manuals.read(("ru", "en"))
    assert archive.packages_requested() == ["help-ru"] and archive.indexes_requested() == []


def test_apt_comes_first_until_it_fails_and_a_mirror_then_reuses_its_downloads(
    manuals, archive, serve, packages, monkeypatch
):
    mirror = serve(packages)
    monkeypatch.setenv("BENCH_DEBIAN_MIRROR", mirror.url)
    manuals.read(("en",))
    assert mirror.requested == []
    archive.fault = "missing"
    manuals.read(("fr", "en"))
    manuals.read(("ru", "en"))
    assert archive.packages_requested() == ["help-en", "help-fr"]
    assert mirror.packages_requested() == ["help-fr", "help-ru"]


@pytest.mark.parametrize(
    ("system", "used"),
    [
        ({"ID": "debian", "VERSION_CODENAME": "bookworm"}, True),
        ({"ID": "debian", "VERSION_CODENAME": "trixie"}, False),
        ({"ID": "ubuntu", "ID_LIKE": "debian", "VERSION_CODENAME": "noble"}, False),
        ({"ID": "derived", "ID_LIKE": "debian", "VERSION_CODENAME": "bookworm"}, False),
    ],
)
def test_apt_is_for_the_same_release_only(monkeypatch, system, used):
    monkeypatch.setattr(platform, "freedesktop_os_release", lambda: system)
    assert runs_release("bookworm") is used
