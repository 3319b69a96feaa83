"""Dataclasses of arrays as they outlast a job: as `files.write_arrays` stores them, but compressed."""

from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from umtkit import compressed, files
from umtkit.fingerprint import fingerprint
from umtkit.smt.compressed_table import read_table, write_table
from umtkit.smt.phrase_table import PhraseTable

T = TypeVar("T")

_SUFFIX = ".zst"
_MIN_BYTES = 2**12  # A smaller array stays a `.npy` file.


class Compressor:
    """Compresses each phrase table or array once, into `store`, and links to that file from every folder."""

    def __init__(self, store: Path) -> None:
        self._store = store

    def write(self, folder: Path, value: object) -> None:
        files.write_arrays(folder, value, self._write_field)

    def _write_field(self, value: Any, path: Path) -> bool:
        is_table = type(value) is PhraseTable
        is_array = isinstance(value, np.ndarray) and value.dtype.kind in "biuf" and value.nbytes >= _MIN_BYTES
        if not (is_table or is_array):
            return False
        stored = self._store / fingerprint(value)
        if not stored.exists():
            with compressed.writing(stored) as stream:
                (write_table if is_table else compressed.write_array)(stream, value)
        files.link(stored, path.with_suffix(_SUFFIX))
        return True


def read_compressed(folder: Path, kind: type[T]) -> T:
    """Read what a `Compressor` or `files.write_arrays` stored. Large arrays go to temporary files."""
    return files.read_arrays(folder, kind, _read_field)


def _read_field(declared: Any, path: Path) -> Any:
    if not path.with_suffix(_SUFFIX).exists():
        return None
    with compressed.reading(path.with_suffix(_SUFFIX)) as stream:
        return read_table(stream) if declared is PhraseTable else compressed.read_array(stream)
