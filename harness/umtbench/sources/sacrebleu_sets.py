"""Test sets that sacreBLEU knows. sacreBLEU unpacks them, but we download, because it cannot resume."""

import copy
import shutil
import tempfile
from pathlib import Path
from typing import Any

from sacrebleu.dataset import DATASETS

from umtbench.common import digest, locks
from umtbench.common.errors import InputError
from umtbench.common.names import unknown
from umtbench.sources.remote import Remote, published_cache

_DOCUMENTS = "documents"


def check_test_set(name: str, pair: str) -> None:
    if name not in DATASETS:
        raise ValueError(unknown("sacreBLEU test set", name, DATASETS))
    if pair not in DATASETS[name].langpairs:
        raise ValueError(f"sacreBLEU's {name} has no {pair}, only {', '.join(DATASETS[name].langpairs)}")


def missing_files(name: str, pair: str) -> list[Remote]:
    return [] if _folder(name, pair).exists() else [remote for remote in _remotes(name) if not remote.is_here]


def test_set_files(name: str, pair: str) -> list[Path]:
    """The source file, then each reference file. They are downloaded if they are missing."""
    return sorted(_unpacked(name, pair).glob("*.txt"))


def document_file(name: str, pair: str) -> Path | None:
    """The file with the id of each line's document, if the test set has documents."""
    return next(_unpacked(name, pair).glob(_DOCUMENTS), None)


def _unpacked(name: str, pair: str) -> Path:
    folder = _folder(name, pair)
    with locks.acquire(folder.with_suffix(".lock")):
        if not folder.exists():
            with tempfile.TemporaryDirectory(dir=folder.parent) as work:
                _unpack(name, pair, Path(work)).rename(folder)
    return folder


def _unpack(name: str, pair: str, work: Path) -> Path:
    dataset: Any = copy.copy(DATASETS[name])
    dataset.data = [remote.fetch().absolute().as_uri() for remote in _remotes(name)]
    # sacreBLEU fixes its folder when it is imported, so only these private fields can move it.
    dataset._outdir, dataset._rawdir = str(work), str(work / "raw")
    try:
        files = [dataset.get_source_file(pair), *dataset.get_reference_files(pair)]
        fields = dict(zip(dataset.fieldnames(pair), dataset.get_files(pair), strict=True))
    except (OSError, ValueError) as error:
        raise InputError(f"sacreBLEU cannot unpack {name}: {error}") from error
    texts = work / "texts"
    texts.mkdir()
    for number, file in enumerate(files):
        shutil.copyfile(file, texts / f"{number:02}.txt")
    # A set that marks no documents has blank ids, or none.
    ids = Path(fields["docid"]).read_bytes().splitlines() if "docid" in fields else []
    if all(ids) and len(set(ids)) > 1:
        shutil.copyfile(fields["docid"], texts / _DOCUMENTS)
    return texts


def _remotes(name: str) -> list[Remote]:
    dataset: Any = DATASETS[name]
    checksums = dataset.md5 or [None] * len(dataset.data)
    prefix = name.replace("/", "_") + "."
    return [Remote((url,), md5, prefix=prefix) for url, md5 in zip(dataset.data, checksums, strict=True)]


def _folder(name: str, pair: str) -> Path:
    return published_cache() / "sacrebleu" / digest.of_values(name, pair, _remotes(name), _DOCUMENTS)
