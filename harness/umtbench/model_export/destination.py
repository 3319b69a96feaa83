"""Puts an export's files in the user's folder. Only the unchanged files of an earlier export are replaced."""

import hashlib
import os
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

from umtbench.common.atomic import replacing
from umtbench.common.errors import InputError
from umtbench.common.written import MODEL_EXPORT, model_export_files
from umtbench.model_export.record import ExportedFile, ModelExport
from umtbench.sources.download import file_hash
from umtbench.system.sourcetree import lies_in_results

_BLOCK_BYTES = 2**20


def check_destination(folder: Path) -> None:
    """Raise InputError if no export can go into this folder, whichever files it has."""
    for path in (*folder.parents, folder):
        if os.path.lexists(path) and not path.is_dir():
            raise InputError(f"{path} is not a folder; move it elsewhere, or name another folder as to=")
    if lies_in_results(folder.resolve()):
        raise InputError(f"{folder} is where bench keeps results; name another folder as to=")
    record = folder / MODEL_EXPORT
    if record.is_symlink() or (record.exists() and model_export_files(folder) is None):
        raise _overwrite_error(record)


def write_export(folder: Path, sources: Sequence[Path], record: ModelExport) -> ModelExport:
    """Copy the files into the folder, and return the record with their hashes.

    No file gets its name until all are written. They are copied, because one may be a hard link to the model.
    """
    check_destination(folder)
    earlier = _unchanged_files(folder)
    for source in sources:
        if source.name not in earlier and os.path.lexists(folder / source.name):
            raise _overwrite_error(folder / source.name)
    with ExitStack() as drafts:
        files = [_copy(source, drafts.enter_context(replacing(folder / source.name))) for source in sources]
        record = record.model_copy(update={"files": files})
        # If this export is killed from here on, the next one recognises both the old and the new files.
        record.model_copy(update={"earlier_files": list(earlier.values())}).save(folder / MODEL_EXPORT)
    for name in earlier.keys() - {file.name for file in files}:
        (folder / name).unlink()
    record.save(folder / MODEL_EXPORT)
    return record


def _unchanged_files(folder: Path) -> dict[str, ExportedFile]:
    unchanged = {}
    for file in map(ExportedFile.model_validate, model_export_files(folder) or ()):
        path = folder / file.name
        if path.is_file() and not path.is_symlink() and file_hash(path) == file.sha256:
            unchanged[file.name] = file
    return unchanged


def _copy(source: Path, draft: BinaryIO) -> ExportedFile:
    hashed = hashlib.sha256()
    with source.open("rb") as stream:
        while block := stream.read(_BLOCK_BYTES):
            hashed.update(block)
            draft.write(block)
    draft.flush()  # A full disk must show before any file is replaced.
    return ExportedFile(name=source.name, bytes=draft.tell(), sha256=hashed.hexdigest())


def _overwrite_error(path: Path) -> InputError:
    return InputError(
        f"{path} is not as `bench export` wrote it, and this export would take its place; "
        "move it elsewhere, or name another folder as to="
    )
