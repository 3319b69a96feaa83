"""Tells the files that umtbench wrote in a results folder from any others, by their names."""

import os
import re
import uuid
from pathlib import Path

from umtbench.common import digest
from umtbench.common.errors import InputError
from umtbench.common.records import Damaged
from umtbench.results.folder import ResultsFolder
from umtbench.results.model import Job

ID = rf"[0-9a-f]{{{digest.LENGTH}}}"
RECORD = rf"{ID}\.json"
TEXT = rf"{ID}\.txt"
SCORE = rf"{ID}\.(json|npy)"
LOG = rf"train\.log|(translate|lexicon)-{ID}\.log"
DRAFT = r"\.[0-9a-f]{32}\.part"
SNAPSHOTS = r"run-[0-9a-f]{32}"


def entries(parent: Path, pattern: str) -> list[Path]:
    """Unlike `glob`, this raises an error for a folder that it cannot read, which must not pass as empty."""
    try:
        return sorted(path for path in parent.iterdir() if re.fullmatch(pattern, path.name))
    except (FileNotFoundError, NotADirectoryError):
        if parent.is_symlink():
            raise InputError(f"{parent} is a link that leads to no folder; repair it or delete it") from None
        return []


def is_direct(path: Path) -> bool:
    """True if no part of the path is a link. The root of a results folder never has one."""
    return os.path.realpath(path) == str(path)


def own_entries(parent: Path, pattern: str) -> list[Path]:
    """The entries that may be deleted. umtbench writes no links here, so a link is the user's."""
    return [path for path in entries(parent, pattern) if not path.is_symlink()] if is_direct(parent) else []


def draft_beside(path: Path) -> Path:
    """A new name, under which `bench clean` deletes whatever a killed command left."""
    return path.with_name(f".{uuid.uuid4().hex}.part")


def checked_jobs(folder: ResultsFolder) -> list[Job]:
    """Every stored job. Its ids become paths that are deleted or written, so each must be a hash."""
    jobs = []
    for path in entries(folder.root / "jobs", ID):
        if job := Job.find(path / "job.json"):
            if job.id != path.name or not all(
                re.fullmatch(f"({ID})?", x) for x in (job.training, *job.caches)
            ):
                raise Damaged(f"{path / 'job.json'} has ids that umtbench did not write; move it elsewhere")
            jobs.append(job)
    return jobs


def has_training(job: Job) -> bool:
    return bool(job.training) and not job.system.imported
