"""`bench data export`: cells' prepared text as plain files, with their hashes."""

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
    """Fetch and prepare the selected cells, as a run would, and give the folder of each."""
    suite = load_suite(settings.suite, settings.tier)
    places = {
        settings.to.joinpath(*map(_file_name, cell.id.split("/"))): cell
        for cell in suite.select(settings.cells)
    }
    earlier = {place: _earlier_files(place, cell, suite.suite) for place, cell in places.items()}
    folder = ResultsFolder.create(settings.out)
    with Preparer(suite.suite, folder.store, folder.cells) as preparer:
        exports = {
            place: _Export(suite, cell, preparer.prepare_and_warn(cell), folder.store)
            for place, cell in places.items()
        }
    for place, export in exports.items():
        export.check(place, earlier[place])
    for place, export in exports.items():
        export.write(place, earlier[place])
    return list(places)


def _earlier_files(place: Path, cell: Cell, suite: Suite) -> dict[str, str]:
    """By name, the hash of each file that is as an earlier export left it.

    Any other file is refused if this export could need its name.
    """
    for folder in (*place.parents, place):
        if not folder.is_dir() and (folder.exists() or folder.is_symlink()):
            raise InputError(f"{folder} is not a folder; move it elsewhere, or name another folder as to=")
    paths = [path for path in sorted(place.glob("*")) if not written.is_draft(path.name)]
    if not paths:
        return {}
    if (manifest := written.export_manifest(place)) is None:
        raise InputError(f"{place} holds files that are not an export; name another folder as to=")
    listed = _listed_hashes(manifest)
    needed, own = _possible_names(cell, suite), {}
    for path in paths:
        if path.is_symlink() or not path.is_file():
            if path.name in (MANIFEST, SUMS) or needed.fullmatch(path.name):
                raise _refusal(path)
        elif path.name == SUMS:
            sums = written.export_sums(place)
            if not sums or any(hashed not in listed.get(name, []) for name, hashed in sums.items()):
                raise _refusal(path)
        elif written.is_export_name(path.name, cell.id):
            if path.name in listed and (hashed := file_hash(path)) in listed[path.name]:
                own[path.name] = hashed
            # With no list at all, only the prepared text can show whether the file is an export's.
            elif listed and needed.fullmatch(path.name):
                raise _refusal(path)
    return own


def _listed_hashes(manifest: Mapping[str, Any]) -> dict[str, list[str]]:
    try:
        if "files" in manifest:
            return {name: [facts["sha256"]] for name, facts in manifest["files"].items()}
        return {name: list(hashes) for name, hashes in manifest.get("unfinished", {}).items()}
    except (AttributeError, KeyError, TypeError):
        return {}


def _possible_names(cell: Cell, suite: Suite) -> re.Pattern[str]:
    """Known before any text is fetched. How many references a test has is not."""
    source, target = map(_file_name, cell.pair)
    names = [f"train.{source}", f"train.{target}"]
    if cell.condition == "supervised":
        names += [f"mono.{target}", f"tune.{source}", f"tune.{target}"]
    if cell.dictionary:
        names += ["dictionary.test.tsv", "dictionary.dev.tsv"]
    devs = [name if name in suite.tests else f"{name}-dev" for name in suite.dev_names(cell)]
    stems = [f"test.{_file_name(name)}" for name in suite.test_names(cell)]
    stems += [f"dev.{_file_name(name)}" for name in devs]
    names += [f"{stem}.{source}" for stem in stems]
    references = [re.escape(f"{stem}.{target}") + r"(\.\d+)?" for stem in stems]
    return re.compile("|".join([*map(re.escape, names), *references]))


def _refusal(path: Path) -> InputError:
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
            self._contents[name] = store.path(text)
            self._files[name] = {
                "lines": text.lines,
                "tokens": text.tokens,
                "sha256": file_hash(store.path(text)),
            }
        for split, dictionary in data.dictionaries.items():
            pairs = [
                f"{word}\t{each}\n" for word, accepted in dictionary.read(store).items() for each in accepted
            ]
            name, content = f"dictionary.{split}.tsv", "".join(pairs).encode()
            self._contents[name] = content
            self._files[name] = {
                "lines": len(pairs),
                "automatically_extracted": dictionary.extracted,
                "sha256": hashlib.sha256(content).hexdigest(),
            }

    def check(self, place: Path, earlier: Mapping[str, str]) -> None:
        for name, facts in self._files.items():
            if name not in earlier and (place / name).exists() and file_hash(place / name) != facts["sha256"]:
                raise _refusal(place / name)

    def write(self, place: Path, earlier: Mapping[str, str]) -> None:
        # Until the sums are written again, no one can take the folder for whole.
        (place / SUMS).unlink(missing_ok=True)
        # Wherever this export is killed, the next will know the old files and the new.
        hashes: dict[str, list[object]] = {name: [hashed] for name, hashed in earlier.items()}
        for name, facts in self._files.items():
            hashes.setdefault(name, []).append(facts["sha256"])
        write_text(place / MANIFEST, json.dumps(self._about | {"unfinished": hashes}))
        for name in earlier:
            (place / name).unlink(missing_ok=True)
        for name, content in self._contents.items():
            with replacing(place / name) as copy:
                if isinstance(content, bytes):
                    copy.write(content)
                else:
                    with content.open("rb") as stored:
                        shutil.copyfileobj(stored, copy)
        described = {"files": self._files, "credits": self._data.credits, "warnings": self._data.warnings}
        write_text(place / MANIFEST, json.dumps(self._about | described, indent=1, ensure_ascii=False) + "\n")
        write_lines(place / SUMS, (f"{facts['sha256']}  {name}" for name, facts in self._files.items()))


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


def _file_name(name: str) -> str:
    return quote(name, safe="+@").replace(".", "%2E") if name.startswith(".") else quote(name, safe="+@")
