"""`bench data export`: writes cells' prepared text as plain files, with their hashes."""

import hashlib
import json
import re
import shutil
from collections.abc import Iterator, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote

from umtbench.common import written
from umtbench.common.atomic import replacing, write_text
from umtbench.common.errors import InputError
from umtbench.common.records import FORMAT
from umtbench.common.store import Text, TextStore
from umtbench.common.text import write_lines
from umtbench.common.written import MANIFEST, SUMS
from umtbench.prepare.model import PreparedCell
from umtbench.prepare.preparer import Preparer
from umtbench.results.folder import ResultsFolder
from umtbench.settings import ExportSettings
from umtbench.sources.download import file_hash
from umtbench.suite.loader import SuiteFile, load_suite
from umtbench.suite.model import Cell, Suite

_TRAINING = {
    "src": ("train", 0),
    "trg": ("train", 1),
    "mono_trg": ("mono", 1),
    "dev_src": ("tune", 0),
    "dev_trg": ("tune", 1),
}


def export_data(settings: ExportSettings) -> list[Path]:
    """Fetch and prepare the selected cells, as a run would, and return the folder of each."""
    suite = load_suite(settings.suite, settings.tier)
    cells = {
        settings.to.joinpath(*map(_file_name, cell.id.split("/"))): cell
        for cell in suite.select(settings.cells)
    }
    earlier = {folder: _earlier_files(folder, cell, suite.suite) for folder, cell in cells.items()}
    results = ResultsFolder.create(settings.out)
    with results.in_use(), Preparer(suite.suite, results.store, results.cells) as preparer:
        exports = {
            folder: _Export(suite, cell, preparer.prepare_and_warn(cell), results.store)
            for folder, cell in cells.items()
        }
        for folder, export in exports.items():
            export.check_conflicts(folder, earlier[folder])
        for folder, export in exports.items():
            export.write(folder, earlier[folder])
    return list(cells)


def _earlier_files(folder: Path, cell: Cell, suite: Suite) -> dict[str, str]:
    """Return the hash of each file that an earlier export wrote and that is unchanged, by its name.

    Raise InputError if this export could overwrite any other file.
    """
    for path in (*folder.parents, folder):
        if not path.is_dir() and (path.exists() or path.is_symlink()):
            raise InputError(f"{path} is not a folder; move it elsewhere, or name another folder as to=")
    paths = [path for path in sorted(folder.glob("*")) if not written.is_draft(path.name)]
    if not paths:
        return {}
    if (manifest := written.export_manifest(folder)) is None:
        raise InputError(f"{folder} holds files that are not an export; name another folder as to=")
    listed = _listed_hashes(manifest)
    needed, unchanged = _possible_names(cell, suite), {}
    for path in paths:
        if path.is_symlink() or not path.is_file():
            if path.name in (MANIFEST, SUMS) or needed.fullmatch(path.name):
                raise _overwrite_error(path)
        elif path.name == SUMS:
            sums = written.export_sums(folder)
            if not sums or any(hashed not in listed.get(name, []) for name, hashed in sums.items()):
                raise _overwrite_error(path)
        elif written.is_export_name(path.name, cell.id):
            if path.name in listed and (hashed := file_hash(path)) in listed[path.name]:
                unchanged[path.name] = hashed
            # If the manifest lists no files, `check_conflicts` compares this file with the prepared text.
            elif listed and needed.fullmatch(path.name):
                raise _overwrite_error(path)
    return unchanged


def _listed_hashes(manifest: Mapping[str, Any]) -> dict[str, list[str]]:
    try:
        if "files" in manifest:
            return {name: [details["sha256"]] for name, details in manifest["files"].items()}
        return {name: list(hashes) for name, hashes in manifest.get("unfinished", {}).items()}
    except (AttributeError, KeyError, TypeError):
        return {}


def _possible_names(cell: Cell, suite: Suite) -> re.Pattern[str]:
    """Match the names that a cell's files can have. The number of references is not known yet."""
    source, target = map(_file_name, cell.pair)
    names = [f"train.{source}", f"train.{target}"]
    if cell.condition == "supervised":
        names += [f"mono.{target}", f"tune.{source}", f"tune.{target}"]
    if cell.dictionary:
        names += ["dictionary.test.tsv", "dictionary.dev.tsv"]
    devs = [name if name in suite.tests else f"{name}-dev" for name in suite.dev_names(cell)]
    stems = [f"test.{_file_name(name)}" for name in suite.test_names(cell)]
    stems += [f"dev.{_file_name(name)}" for name in devs]
    names += [f"{stem}.{ending}" for stem in stems for ending in (source, "documents")]
    references = [re.escape(f"{stem}.{target}") + r"(\.\d+)?" for stem in stems]
    return re.compile("|".join([*map(re.escape, names), *references]))


def _overwrite_error(path: Path) -> InputError:
    return InputError(
        f"{path} is not as an export wrote it, and this export could take its place; "
        "move it elsewhere, or name another folder as to="
    )


class _Export:
    """The files of one cell."""

    def __init__(self, suite: SuiteFile, cell: Cell, data: PreparedCell, store: TextStore) -> None:
        self._about = {
            "format": FORMAT,
            "umtbench": version("umtbench"),
            "suite": suite.suite.name,
            "tier": suite.tier,
            "cell": cell.id,
        }
        self._data = data
        self._contents: dict[str, Path | bytes] = {}
        self._files: dict[str, dict[str, object]] = {}
        for name, text in _texts(cell, data):
            self._contents[name] = path = store.path(text)
            self._files[name] = {"lines": text.lines, "tokens": text.tokens, "sha256": file_hash(path)}
        for split, dictionary in data.dictionaries.items():
            entries = dictionary.read(store)
            pairs = [f"{word}\t{translation}\n" for word in entries for translation in entries[word]]
            name, content = f"dictionary.{split}.tsv", "".join(pairs).encode()
            self._contents[name] = content
            self._files[name] = {
                "lines": len(pairs),
                "automatically_extracted": dictionary.extracted,
                "sha256": hashlib.sha256(content).hexdigest(),
            }

    def check_conflicts(self, folder: Path, earlier: Mapping[str, str]) -> None:
        for name, details in self._files.items():
            if (
                name not in earlier
                and (folder / name).exists()
                and file_hash(folder / name) != details["sha256"]
            ):
                raise _overwrite_error(folder / name)

    def write(self, folder: Path, earlier: Mapping[str, str]) -> None:
        # Until the checksums are written again, the folder cannot be mistaken for a complete export.
        (folder / SUMS).unlink(missing_ok=True)
        # If this export is killed at any point, the next one can recognise both the old and the new files.
        hashes: dict[str, list[object]] = {name: [hashed] for name, hashed in earlier.items()}
        for name, details in self._files.items():
            hashes.setdefault(name, []).append(details["sha256"])
        write_text(folder / MANIFEST, json.dumps(self._about | {"unfinished": hashes}))
        for name in earlier:
            (folder / name).unlink(missing_ok=True)
        for name, content in self._contents.items():
            with replacing(folder / name) as copy:
                if isinstance(content, bytes):
                    copy.write(content)
                else:
                    with content.open("rb") as stored:
                        shutil.copyfileobj(stored, copy)
        rest = {"files": self._files, "credits": self._data.credits, "warnings": self._data.warnings}
        write_text(folder / MANIFEST, json.dumps(self._about | rest, indent=1, ensure_ascii=False) + "\n")
        write_lines(folder / SUMS, (f"{details['sha256']}  {name}" for name, details in self._files.items()))


def _texts(cell: Cell, data: PreparedCell) -> Iterator[tuple[str, Text]]:
    source, target = map(_file_name, cell.pair)
    for placeholder, text in data.training.items():
        stem, side = _TRAINING[placeholder]
        yield f"{stem}.{(source, target)[side]}", text
    for split, tests in data.tests.items():
        for test in tests:
            stem = f"{split}.{_file_name(test.name)}"
            yield f"{stem}.{source}", test.source
            for number, reference in enumerate(test.references, 1):
                yield f"{stem}.{target}.{number}" if number > 1 else f"{stem}.{target}", reference
            if test.documents:
                yield f"{stem}.documents", test.documents


def _file_name(name: str) -> str:
    quoted = quote(name, safe="+@")
    return quoted.replace(".", "%2E") if name.startswith(".") else quoted
