"""Writes a site into a folder. Only the files of an earlier build are ever replaced or removed."""

import hashlib
import re
from collections.abc import Iterable, Mapping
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


class _FileList(Record):
    kind: SiteKind
    files: dict[str, list[str]]
    """The hash of each file, by its address. During a build, a file has both its old and its new hash."""
    sources: str | None = None
    """The hash of all the inputs of the build. It is set only when the build has finished."""


def check_site(root: Path, kind: SiteKind) -> None:
    """Raise InputError if writing a site of this kind here could overwrite a file that is not part of one."""
    _inspect(root, kind)


def is_current(root: Path, kind: SiteKind, sources: str) -> bool:
    """True if the folder holds a complete site that was built from the inputs with the hash `sources`."""
    file_list, on_disk = _inspect(root, kind)
    if file_list is None or file_list.sources != sources:
        return False
    return all(on_disk.get(address) in hashes for address, hashes in file_list.files.items())


def replace_site(root: Path, kind: SiteKind, files: Mapping[str, bytes], sources: str | None) -> None:
    """Write `files`, whose keys are addresses, and remove the other files of the earlier build."""
    check_site(root, kind)
    with locks.acquire(root / _LOCK):
        file_list, on_disk = _check_files(root, kind)
        listed = file_list.files if file_list else {}
        stale = on_disk.keys() - files.keys()
        # Keep a file that is neither listed nor linked from a page: it may be a copy that the user made.
        if unlisted := stale - listed.keys():
            stale -= unlisted - _linked_files(root, on_disk)
        new = {name: [hashlib.sha256(data).hexdigest()[: digest.LENGTH]] for name, data in files.items()}
        both = {name: [on_disk[name]] for name in stale | (on_disk.keys() & files.keys())}
        both |= {name: both.get(name, []) + hashes for name, hashes in new.items()}
        # Save the list first, so that the next build recognises every file even if this build is killed.
        _FileList(kind=kind, files=both).save(root / _LIST)
        for address, data in files.items():
            with replacing(root / address, durable=False) as stream:
                stream.write(data)
        for address in stale:
            (root / address).unlink()
        _FileList(kind=kind, files=new, sources=sources).save(root / _LIST)


def _inspect(root: Path, kind: SiteKind) -> tuple[_FileList | None, dict[str, str]]:
    """Check the folder without creating anything. If a build is writing there, wait for it first."""
    for path in (root / SITE_FILES, root / _LIST, root / _LOCK):
        if path.is_symlink():
            raise _refusal(path, "is a link", kind)
    for folder in (*root.parents, root, root / SITE_FILES):
        if not folder.is_dir() and (folder.exists() or folder.is_symlink()):
            raise _refusal(folder, "is not a folder", kind)
    with locks.acquire(root / _LOCK, shared=True) if (root / _LOCK).is_file() else nullcontext():
        return _check_files(root, kind)


def _check_files(root: Path, kind: SiteKind) -> tuple[_FileList | None, dict[str, str]]:
    """Return the list, and the hash of each file with a name that a site uses. Refuse a user's file."""
    addresses = [f"{SITE_FILES}/{path.name}" for path in sorted(root.glob(f"{SITE_FILES}/*"))]
    on_disk = {}
    for address in (INDEX, *filter(_ADDRESS.fullmatch, addresses)):
        path = root / address
        if path.is_symlink() or (path.exists() and not path.is_file()):
            raise _refusal(path, "is not a plain file", kind)
        if path.exists():
            on_disk[address] = digest.of_file(path)
    file_list = _read_file_list(root, on_disk.get(INDEX))
    existing = file_list.kind if file_list else written.page_kind(root / INDEX)
    if existing not in (None, kind):
        raise InputError(
            f"{root} holds a {existing}, which the {kind} would replace; move it, or name another folder"
        )
    for address, file_hash in on_disk.items():
        path = root / address
        if file_list and address in file_list.files:
            # A power cut may leave a file empty.
            if file_hash not in file_list.files[address] and path.stat().st_size:
                raise _refusal(path, "was changed after umtbench wrote it", kind)
        elif not written.is_site_file(path):
            raise _refusal(path, "was not written by umtbench", kind)
    return file_list, on_disk


def _read_file_list(root: Path, index_hash: str | None) -> _FileList | None:
    """Return None for a site of release 0.1.0, which has no list, even if it was copied over a newer site."""
    if (root / _LIST).exists() and not (root / _LIST).is_file():
        raise InputError(f"{root / _LIST} is not a plain file; move it elsewhere")
    file_list = _FileList.find(root / _LIST)
    if file_list is None or index_hash in file_list.files.get(INDEX, []):
        return file_list
    if written.page_kind(root / INDEX) and _GENERATOR not in (root / INDEX).read_bytes():
        return None
    return file_list


def _linked_files(root: Path, addresses: Iterable[str]) -> set[str]:
    pages = (root / address for address in addresses if address.endswith(".html"))
    return {link for page in pages for link in _ADDRESS.findall(page.read_text("utf-8", "replace"))}


def _refusal(path: Path, problem: str, kind: SiteKind) -> InputError:
    return InputError(
        f"{path} {problem}, and the {kind} could overwrite it; move it elsewhere, or name another folder"
    )
