"""`bench data export`: cells' prepared text as plain files, with their hashes."""

import json
import shutil
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from urllib.parse import quote

from umtbench.atomic import replacing, write_text
from umtbench.errors import InputError
from umtbench.jobs.folder import ResultsFolder
from umtbench.prepare.model import PreparedCell
from umtbench.prepare.preparer import Preparer
from umtbench.records import FORMAT
from umtbench.settings import ExportSettings
from umtbench.sources.download import file_hash
from umtbench.store import Text, TextStore
from umtbench.suite.loader import SuiteFile, load_suite
from umtbench.suite.model import Cell
from umtbench.text import write_lines

MANIFEST, SUMS = "manifest.json", "SHA256SUMS"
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
    for place in places:
        if place.exists() and any(place.iterdir()) and not (place / MANIFEST).exists():
            raise InputError(f"{place} holds files that are not an export; name another folder as to=")
    folder = ResultsFolder.create(settings.out)
    with Preparer(suite.suite, folder.store, folder.cells) as preparer:
        for place, cell in places.items():
            _write(place, suite, cell, preparer.prepare_and_warn(cell), folder.store)
    return list(places)


def _write(place: Path, suite: SuiteFile, cell: Cell, data: PreparedCell, store: TextStore) -> None:
    about = {
        "format": FORMAT,
        "umtbench": version("umtbench"),
        "suite": suite.suite.name,
        "tier": suite.tier,
        "cell": cell.id,
    }
    # Until the sums are written again, no one can take the folder for whole.
    if (place / SUMS).exists():
        for earlier in {line.partition("  ")[2] for line in (place / SUMS).read_text().splitlines()} | {SUMS}:
            (place / Path(earlier).name).unlink(missing_ok=True)
    write_text(place / MANIFEST, json.dumps(about))
    files: dict[str, dict[str, object]] = {}
    for name, text in _texts(cell, data):
        with store.path(text).open("rb") as stored, replacing(place / name) as copy:
            shutil.copyfileobj(stored, copy)
        files[name] = {"lines": text.lines, "tokens": text.tokens}
    for split, dictionary in data.dictionaries.items():
        pairs = [f"{word}\t{each}" for word, accepted in dictionary.read(store).items() for each in accepted]
        write_lines(place / (name := f"dictionary.{split}.tsv"), pairs)
        files[name] = {"lines": len(pairs), "automatically_extracted": dictionary.extracted}
    for name, facts in files.items():
        facts["sha256"] = file_hash(place / name)
    described = about | {"files": files, "credits": data.credits, "warnings": data.warnings}
    write_text(place / MANIFEST, json.dumps(described, indent=1, ensure_ascii=False) + "\n")
    write_lines(place / SUMS, (f"{facts['sha256']}  {name}" for name, facts in files.items()))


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
                yield f"{stem}.{target}" + f".{number}" * (number > 1), reference


def _file_name(name: str) -> str:
    return quote(name, safe="+@").replace(".", "%2E") if name.startswith(".") else quote(name, safe="+@")
