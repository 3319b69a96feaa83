"""The origins of Debian's files, in the order in which they are tried."""

import os
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from umtbench.sources.debian import apt
from umtbench.sources.debian.mirror import Mirror
from umtbench.sources.debian.mirror_origin import MirrorOrigin
from umtbench.sources.debian.recipe import DebianRecipe

PUBLIC_ARCHIVES = (
    # A country's name leads to servers that may have no certificate for it, so HTTPS is not an option.
    "http://ftp.us.debian.org/debian",
    "http://ftp.de.debian.org/debian",
    "https://security.debian.org/debian-security",
    # A release moves here when it leaves the mirrors.
    "https://archive.debian.org/debian",
    "https://archive.debian.org/debian-security",
)

# One object stands for each origin, so that what it has learned serves all corpora and languages.
_apt = cache(apt.Apt)
_mirror = cache(Mirror)


def in_order(recipe: DebianRecipe, folder: Path) -> Iterator[apt.Apt | MirrorOrigin]:
    release, downloads = recipe.release, folder / "downloads"
    if apt.runs_release(release):
        yield _apt(release, folder / "apt", downloads)
    own = os.environ.get("BENCH_DEBIAN_MIRROR", "").split()
    chosen = os.environ.get("BENCH_DEBIAN_ARCHIVES", "").split()
    if chosen:
        yield from _mirrors(own if chosen == ["none"] else own + chosen, release, downloads)
        return
    yield from _mirrors([*own, *PUBLIC_ARCHIVES], release, downloads)
    if recipe.snapshot:
        security = recipe.snapshot.replace("/archive/debian/", "/archive/debian-security/")
        yield from _mirrors([recipe.snapshot, security], release, downloads)


def forget() -> None:
    """Forget which origins have failed, and which indexes are up to date."""
    _apt.cache_clear()
    _mirror.cache_clear()


def _mirrors(urls: Sequence[str], release: str, downloads: Path) -> list[MirrorOrigin]:
    """An origin for each ordinary archive. They share the security archives among the addresses."""
    urls = list(dict.fromkeys(url.rstrip("/") for url in urls))
    security_urls = [url for url in urls if "debian-security" in url.split("/")]
    security = [_mirror(url, f"{release}-security", downloads) for url in security_urls]
    main_urls = [url for url in urls if url not in security_urls]
    return [MirrorOrigin(_mirror(url, release, downloads), security) for url in main_urls]
