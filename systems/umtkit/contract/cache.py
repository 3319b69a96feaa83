"""The contract's `{cache}`: checkpoints that jobs on the same text share."""

import hashlib
import logging
from pathlib import Path

from umtkit import files

log = logging.getLogger(__name__)


class StageCache:
    """Stores each file once, under the hash of its content, and a list of files for each checkpoint.

    Many checkpoints hold the same language model, and in a container every stored file is a copy.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def save_from(self, checkpoint: Path) -> None:
        hashes = {}
        try:
            for path in filter(Path.is_file, checkpoint.rglob("*")):
                with path.open("rb") as stream:
                    content = hashlib.file_digest(stream, "sha256").hexdigest()
                _link_once(path, self._folder / content)
                hashes[str(path.relative_to(checkpoint))] = content
            files.write_json(self._folder / f"{checkpoint.name}.json", hashes)
        except OSError as error:  # This job does not need the cache, so a full disk there does not stop it.
            log.info("nothing was put in the cache: %s", error.strerror)

    def load_into(self, checkpoint: Path) -> bool:
        """Create the checkpoint from the cached one of the same name. Returns False if there is none."""
        try:
            hashes = files.read_json(self._folder / f"{checkpoint.name}.json")
            with files.draft_of(checkpoint) as draft:
                for name, content in hashes.items():
                    _link_once(self._folder / content, checkpoint.parent / content)
                    files.link(checkpoint.parent / content, draft / name)
        except FileNotFoundError:
            return False
        return True


def _link_once(original: Path, path: Path) -> None:
    if not path.exists():
        files.link(original, path)
