"""Recognises the files that a `bench` command wrote by their content, wherever they were moved."""

import json
import os
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any, Literal, cast
from urllib.parse import unquote

INDEX, SITE_FILES, SITE_LIST = "index.html", "umtbench-files", "umtbench-site.json"
MANIFEST, SUMS = "manifest.json", "SHA256SUMS"
MODEL_EXPORT = "umtbench-export.json"
SUBMISSION, KEEPER = "submission.json", "keeper.json"

SiteKind = Literal["report", "leaderboard", "comparison"]

_HEAD_BYTES = 4096
_MOST_BYTES = 2**24

_DRAFT = re.compile(r"\.[0-9a-f]{32}\.part")
_PAGE = re.compile(
    rb'<!doctype html>\s<html lang="en">\s<head>\s(?:<meta .*\s)+<link rel="icon" href="data:,">\s'
    rb"<title>(?:[^<]*: )?umtbench (report|leaderboard|comparison)</title>"
)
_FIGURE = re.compile(rb'<svg [^>]* fill="currentColor" role="img" aria-label="')
_LATEX = re.compile(rb"(?:% .*\n)+(?:\{\\footnotesize.*\n)?\\begin\{tabular\}\{[lr]+\}\n\\toprule\n")
_SUM = re.compile(r"([0-9a-f]{64})  (.+)")
_HASH = re.compile(r"[0-9a-f]{20}")
_PACKED = re.compile(r"[0-9a-f]{20}\.(?:txt|tsv)\.gz")
_GZIP_WITHOUT_DATE = b"\x1f\x8b\x08\x00\x00\x00\x00\x00"
_GATE_MARKDOWN = re.compile(
    rb"### bench gate: (?:NO VERDICT\n\nThe gate stopped: [^\n]*"
    rb"|(?:PASS|FAIL): .*\n\nA loss fails if it is over [^\n]*)\n?",
    re.DOTALL,
)
_GATE_JUNIT = re.compile(rb'<\?xml [^>]*>\s*<testsuites>\s*<testsuite name="bench gate[:"]')


def outputs_in(folder: Path, names: Collection[str]) -> set[str]:
    """Return those of `names`, files or subfolders of `folder`, that a `bench` command wrote.

    This reads the start of each file, and never raises. It does not recognise results folders.
    """
    exported = _exported(folder, names) | _exported_from_model(folder)
    return {name for name in names if name in exported or _is_output(folder / name)}


def _is_output(path: Path) -> bool:
    if path.name == SITE_FILES:
        return _holds_site_files(path)
    if path.name == KEEPER and is_keeper(path):
        return True
    if is_draft(path.name) or is_submitted(path):
        return True
    head = _read(path, _HEAD_BYTES)
    if head.startswith(b"### bench gate: "):
        return bool(_GATE_MARKDOWN.fullmatch(_read(path)))
    return bool(_PAGE.match(head) or _GATE_JUNIT.match(head))


def is_draft(name: str) -> bool:
    """True if this is the name of an unfinished file of `atomic.replacing`."""
    return bool(_DRAFT.fullmatch(name))


def page_kind(path: Path) -> SiteKind | None:
    """Return the kind of site that a page belongs to, or None for any other file."""
    if match := _PAGE.match(_read(path, _HEAD_BYTES)):
        return cast(SiteKind, match[1].decode())
    return None


def is_site_file(path: Path) -> bool:
    """True if the file has the form of a site's page, figure or table. A table comes in three formats."""
    if path.suffix == ".svg":
        return bool(_FIGURE.match(_read(path, _HEAD_BYTES)))
    if path.suffix in (".csv", ".md", ".tex"):
        formats = {suffix: _read(path.with_suffix(suffix), _HEAD_BYTES) for suffix in (".csv", ".md", ".tex")}
        return all(formats.values()) and bool(_LATEX.match(formats[".tex"]))
    return page_kind(path) is not None


def _holds_site_files(folder: Path) -> bool:
    if page_kind(folder.parent / INDEX):
        return True
    names = _names_in(folder)
    return SITE_LIST in names or any(is_site_file(folder / name) for name in names)


def export_manifest(folder: Path) -> dict[str, Any] | None:
    """Return the folder's `manifest.json`, if an export wrote it."""
    manifest = _json_object(folder / MANIFEST)
    if "format" in manifest and all(isinstance(manifest.get(k), str) for k in ("umtbench", "suite", "cell")):
        return manifest
    return None


def export_sums(folder: Path) -> dict[str, str]:
    """Return the hashes in the folder's `SHA256SUMS`, if it lists an export's files in an export's order."""
    lines = [_SUM.fullmatch(line) for line in _read(folder / SUMS).decode(errors="replace").splitlines()]
    sums = {line[2]: line[1] for line in lines if line}
    if len(sums) < max(len(lines), 4):
        return {}
    first, second, *others = sums
    source, target = first.removeprefix("train."), second.removeprefix("train.")
    starts_with_training = first.startswith("train.") and second.startswith("train.")
    has_test = any(name.startswith("test.") for name in others)
    if (
        starts_with_training
        and has_test
        and all(is_export_name(name, unquote(f"{source}-{target}")) for name in sums)
    ):
        return sums
    return {}


def is_export_name(name: str, cell: str) -> bool:
    """True if an export of this cell could hold a text or a dictionary with this name."""
    pair = cell.partition("/")[0]
    # A language's code may itself hold a hyphen, so every way to split the pair is tried.
    hyphens = [number for number, character in enumerate(pair) if character == "-"]
    language = "|".join(re.escape(code) for at in hyphens for code in (pair[:at], pair[at + 1 :]))
    text = rf"(train|mono|tune)\.({language})|(test|dev)\.[^/]+\.(({language})(\.\d+)?|documents)"
    return bool(re.fullmatch(rf"{text}|dictionary\.(test|dev)\.tsv", unquote(name)))


def _exported(folder: Path, names: Collection[str]) -> set[str]:
    exported = set()
    if SUMS in names and (sums := export_sums(folder)):
        exported |= {SUMS, *sums}
    if MANIFEST in names and (manifest := export_manifest(folder)):
        # The manifest of an interrupted export does not list the files.
        listed = manifest["files"] if isinstance(manifest.get("files"), dict) else names
        exported |= {MANIFEST, *(name for name in listed if is_export_name(name, manifest["cell"]))}
    return exported


def model_export_files(folder: Path) -> list[dict[str, Any]] | None:
    """Return the `name`, `bytes` and `sha256` of each file that `bench export` wrote in the folder.

    Return None if the folder has no record of such an export.
    """
    record = _json_object(folder / MODEL_EXPORT)
    # While an export replaces an earlier one, its record also lists the earlier files.
    files, earlier = record.get("files"), record.get("earlier_files", [])
    if not (record.keys() >= {"format", "job"} and isinstance(files, list) and isinstance(earlier, list)):
        return None
    types = {"name": str, "bytes": int, "sha256": str}
    return [
        file
        for file in files + earlier
        if isinstance(file, dict)
        and all(isinstance(file.get(key), kind) for key, kind in types.items())
        and "/" not in file["name"]
    ]


def _exported_from_model(folder: Path) -> set[str]:
    """A file of another size is the user's again. Hashing every file of a large model would be slow."""
    if (files := model_export_files(folder)) is None:
        return set()
    return {MODEL_EXPORT, *(file["name"] for file in files if _size(folder / file["name"]) == file["bytes"])}


def is_submitted(path: Path) -> bool:
    """True if this is a submission's `submission.json`, one of its packed files, or a folder of them."""
    if path.name == SUBMISSION:
        return _json_object(path).keys() >= {"format", "suite", "tier", "system", "signatures", "cells"}
    if path.name in ("outputs", "statistics"):
        names = _names_in(path)
        return bool(names) and all(_is_packed(path / name) for name in names)
    return _is_packed(path)


def _is_packed(path: Path) -> bool:
    if not (_PACKED.fullmatch(path.name) and os.path.isfile(path)):  # noqa: PTH113  # It never raises.
        return False
    # It is empty if the command was killed while it wrote the file.
    return _read(path, 8) in (_GZIP_WITHOUT_DATE, b"")


def is_keeper(path: Path) -> bool:
    keeper = _json_object(path)
    entries = keeper.get("entries")
    if keeper.keys() != {"format", "entries"} or not isinstance(entries, dict):
        return False
    return all(isinstance(value, str) and _HASH.fullmatch(value) for value in entries.values())


def _read(path: Path, size: int = _MOST_BYTES) -> bytes:
    """Return no bytes unless this is a regular, readable file. Opening a pipe would block for ever."""
    try:
        if not path.is_file():
            return b""
        with path.open("rb") as stream:
            return stream.read(size)
    except OSError:
        return b""


def _size(path: Path) -> int | None:
    try:
        return path.stat().st_size
    except (OSError, ValueError):
        return None


def _json_object(path: Path) -> dict[str, Any]:
    try:
        data = json.loads(_read(path))
    except (ValueError, RecursionError):
        return {}
    return data if isinstance(data, dict) else {}


def _names_in(folder: Path) -> list[str]:
    try:
        return [path.name for path in folder.iterdir()]
    except OSError:
        return []
