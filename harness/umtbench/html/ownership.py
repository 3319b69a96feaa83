"""Putting a site's files in a folder, where only those of an earlier build are replaced or removed."""

import hashlib
import re
from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path

from umtbench.common import digest, locks, written
from umtbench.common.atomic import replacing
from umtbench.common.errors import InputError
from umtbench.common.records import Record
from umtbench.common.written import INDEX, SITE_FILES, SITE_LIST, SiteKind

_LIST, _LOCK = f"{SITE_FILES}/{SITE_LIST}", f"{SITE_FILES}/umtbench-site.lock"
_ADDRESS = re.compile(rf"{SITE_FILES}/[a-z0-9-]+\.(?:html|svg|csv|md|tex)")
_GENERATOR = b'<meta name="generator" content="umtbench">'


class _Contents(Record):
    kind: SiteKind
    files: dict[str, list[str]]
    """By address, the hash of each file. During a build, both its old hash and its new one."""
    sources: str | None = None
    """The hash of all that a finished build was drawn from."""


def check_site(root: Path, kind: SiteKind) -> None:
    """Refuse a folder in which a site of this kind could take the place of any other file."""
    _inspect(root, kind)


def is_current(root: Path, kind: SiteKind, sources: str) -> bool:
    """Whether the folder holds a whole site that was drawn from these sources."""
    contents, found = _inspect(root, kind)
    if contents is None or contents.sources != sources:
        return False
    return all(found.get(address) in hashes for address, hashes in contents.files.items())


def replace_site(root: Path, kind: SiteKind, files: Mapping[str, bytes], sources: str | None) -> None:
    """`files` are by address. All else of an earlier build is removed, so that no stale table stays."""
    check_site(root, kind)
    with locks.acquire(root / _LOCK):
        contents, found = _own_files(root, kind)
        listed = contents.files if contents else {}
        stale = found.keys() - files.keys()
        # A file that no list names and no page links to may be the user's copy of one of ours.
        if unlisted := stale - listed.keys():
            stale -= unlisted - _links(root, [address for address in found if address.endswith(".html")])
        new = {name: [hashlib.sha256(data).hexdigest()[: digest.LENGTH]] for name, data in files.items()}
        both = {name: [found[name]] for name in stale | (found.keys() & files.keys())}
        both |= {name: both.get(name, []) + hashes for name, hashes in new.items()}
        # The list comes first, so that the next build knows every file, wherever this one is killed.
        _Contents(kind=kind, files=both).save(root / _LIST)
        for address, data in files.items():
            with replacing(root / address, durable=False) as stream:
                stream.write(data)
        for address in stale:
            (root / address).unlink()
        _Contents(kind=kind, files=new, sources=sources).save(root / _LIST)


def _inspect(root: Path, kind: SiteKind) -> tuple[_Contents | None, dict[str, str]]:
    """Wait for any build that is writing there, and create nothing."""
    for path in (root / SITE_FILES, root / _LIST, root / _LOCK):
        if path.is_symlink():
            raise _refusal(path, "is a link", kind)
    for folder in (*root.parents, root, root / SITE_FILES):
        if not folder.is_dir() and (folder.exists() or folder.is_symlink()):
            raise _refusal(folder, "is not a folder", kind)
    with locks.acquire(root / _LOCK, shared=True) if (root / _LOCK).is_file() else nullcontext():
        return _own_files(root, kind)


def _own_files(root: Path, kind: SiteKind) -> tuple[_Contents | None, dict[str, str]]:
    """The site's list, and the hash of each file whose name a site could use. Anyone else's is refused."""
    addresses = [f"{SITE_FILES}/{path.name}" for path in sorted(root.glob(f"{SITE_FILES}/*"))]
    found = {}
    for address in (INDEX, *filter(_ADDRESS.fullmatch, addresses)):
        path = root / address
        if path.is_symlink() or (path.exists() and not path.is_file()):
            raise _refusal(path, "is not a plain file", kind)
        if path.exists():
            found[address] = digest.of_file(path)
    contents = _contents(root, found.get(INDEX))
    other = contents.kind if contents else written.page_kind(root / INDEX)
    if other not in (None, kind):
        raise InputError(
            f"{root} holds a {other}, which the {kind} would replace; move it, or name another folder"
        )
    for address, hashed in found.items():
        path = root / address
        if contents and address in contents.files:
            # A power cut may leave a file empty.
            if hashed not in contents.files[address] and path.stat().st_size:
                raise _refusal(path, "was changed after umtbench wrote it", kind)
        elif not written.is_site_file(path):
            raise _refusal(path, "was not written by umtbench", kind)
    return contents, found


def _contents(root: Path, index_hash: str | None) -> _Contents | None:
    """None for a site that keeps no list, as the first release's do, even if it was copied over a list."""
    if (root / _LIST).exists() and not (root / _LIST).is_file():
        raise InputError(f"{root / _LIST} is not a plain file; move it elsewhere")
    contents = _Contents.find(root / _LIST)
    if contents is None or index_hash in contents.files.get(INDEX, []):
        return contents
    if written.page_kind(root / INDEX) and _GENERATOR not in (root / INDEX).read_bytes():
        return None
    return contents


def _links(root: Path, pages: list[str]) -> set[str]:
    return {link for page in pages for link in _ADDRESS.findall((root / page).read_text("utf-8", "replace"))}


def _refusal(path: Path, fault: str, kind: SiteKind) -> InputError:
    return InputError(
        f"{path} {fault}, and the {kind} could take its place; move it elsewhere, or name another folder"
    )
