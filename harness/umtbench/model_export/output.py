"""Reads what a system's `export` command wrote, which is not trusted."""

import os
from pathlib import Path

from umtbench.common.errors import InputError
from umtbench.common.text import printable
from umtbench.common.written import MODEL_EXPORT
from umtbench.results.model import Step

_MOST_FILES = 200  # All are open at once while they are copied.


def exported_files(output: Path) -> list[Path]:
    """Refuse all but regular files: a link could lead to any file of the user's."""
    if output.is_symlink() or not output.is_dir() or not os.access(output, os.R_OK | os.X_OK):
        raise InputError("it replaced or locked the folder {output}; write files into that folder")
    paths = sorted(output.iterdir())
    if not paths:
        raise InputError("it exited with status 0 but wrote no file in {output}")
    if len(paths) > _MOST_FILES:
        raise InputError(f"it wrote {len(paths):,} files, and the limit is {_MOST_FILES}; write an archive")
    for path in paths:
        if not path.name.isprintable() or path.name.startswith(".") or path.name == MODEL_EXPORT:
            raise InputError(f"it wrote a file named {path.name!a}; give the file another name")
        if path.is_symlink():
            raise InputError(f"{path.name} is a link, which is never followed; write the file itself")
        if not path.is_file():
            raise InputError(f"{path.name} is not a regular file; write only files, directly in {{output}}")
    return paths


def notes_of(step: Step) -> list[str]:
    notes = step.stats.get("notes")
    return [printable(note) for note in notes if isinstance(note, str)] if isinstance(notes, list) else []
