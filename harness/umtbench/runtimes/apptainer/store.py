"""Keeps each image unpacked in the data cache, under its id.

A container runs from such a folder. That needs neither FUSE nor a loop device, which many clusters deny, and
no change to the image's source can reach a job that is running or queued.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from pydantic import Field

from umtbench.common import digest, locations, locks
from umtbench.common.atomic import write_text
from umtbench.common.errors import InputError
from umtbench.common.folders import fresh_folder, remove_folder
from umtbench.common.records import Damaged, Record
from umtbench.runtimes.apptainer.rootfs import count_files

ROOTFS = "rootfs"
_RECORD = "image.json"


class StoredImage(Record):
    id: str
    workdir: str
    search_path: str
    variables: dict[str, str]
    """Those of a Docker image. A SIF file or a folder sets its variables itself."""
    file_count: int
    left_out: list[str] = Field(default_factory=list)
    """The system's files that `bench pack` kept out of the image. A job gets them as mounts."""


class ImageStore:
    def __init__(self) -> None:
        self.root = locations.data_cache() / "images"

    def rootfs(self, image: StoredImage) -> Path:
        return self._folder(image.id) / ROOTFS

    def find(self, image_id: str) -> StoredImage | None:
        """An image that has lost files is not found. Clusters delete files that nobody reads."""
        with suppress(Damaged):
            image = StoredImage.find(self._folder(image_id) / _RECORD)
            if image and count_files(self.rootfs(image)) >= image.file_count:
                return image
        return None

    def find_source(self, source: str) -> StoredImage | None:
        """Return the image that was unpacked from this source."""
        path = self._source_file(source)
        return self.find(path.read_text()) if path.exists() else None

    @contextmanager
    def draft(self) -> Iterator[Path]:
        """Yield an empty folder. Only one process has it at a time."""
        try:
            lock = locks.acquire(self.root / "lock")
        except OSError as error:
            raise InputError(
                f"cannot unpack an image into {self.root}: {error.strerror}; move it with BENCH_CACHE"
            ) from None
        with lock:
            try:
                yield fresh_folder(self.root / "draft")
            finally:
                remove_folder(self.root / "draft")

    def add(self, source: str, image: StoredImage, draft: Path) -> None:
        """Move the folder `rootfs` of a draft into the store."""
        folder = self._folder(image.id)
        if not self.find(image.id):
            (draft / ROOTFS).rename(fresh_folder(folder) / ROOTFS)
            image.save(folder / _RECORD)
        write_text(self._source_file(source), image.id)

    def add_left_out(self, image: StoredImage, names: Sequence[str]) -> None:
        """Record the names for the nodes and for `bench translate`, which do not read the packed file."""
        if not set(names) <= set(image.left_out):
            image.left_out = sorted({*names, *image.left_out})
            image.save(self._folder(image.id) / _RECORD)

    def _folder(self, image_id: str) -> Path:
        return self.root / digest.of_values(image_id)

    def _source_file(self, source: str) -> Path:
        return self.root / "sources" / digest.of_values(source)
