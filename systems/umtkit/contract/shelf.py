"""Finished work in the contract's `{cache}`, for other jobs on the same text."""

import hashlib
import json
import logging
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from umtkit import files

log = logging.getLogger(__name__)

_RECORD = "shelf.json"


class Shelf:
    """`key` must hold all that could change the work, but for the code and the text."""

    def __init__(self, cache: Path | None, *key: object) -> None:
        self._place = cache and cache / hashlib.sha256(json.dumps(key).encode()).hexdigest()[:20]

    def put(self, paths: Iterable[Path], record: object) -> None:
        if self._place is None:
            return
        try:
            with tempfile.TemporaryDirectory(dir=self._place.parent, prefix=files.DRAFT_PREFIX) as folder:
                draft = Path(folder, "draft")
                files.write_json(draft / _RECORD, record)
                for path in paths:
                    files.link(path, draft / path.name)
                draft.rename(self._place)
        except OSError as error:  # Another job was first, or the cache was cleared. This job needs neither.
            log.info("nothing was put in the cache: %s", error.strerror)

    def take(self, folder: Path) -> Any:
        """Put its files in `folder`, and give its record; or None if the shelf is empty."""
        if self._place is None or not (self._place / _RECORD).exists():
            return None
        for path in self._place.iterdir():
            if path.name != _RECORD:
                files.link(path, folder / path.name)
        return files.read_json(self._place / _RECORD)
