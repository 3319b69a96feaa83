"""Unpacks each kind of image into the store, once."""

import logging
import re
from collections.abc import Callable
from pathlib import Path
from typing import IO

from umtbench.common import digest
from umtbench.common.file_hashes import hash_of
from umtbench.common.text import printable
from umtbench.runtimes.apptainer.archives import archive_id, write_oci_layout
from umtbench.runtimes.apptainer.confinement import Container
from umtbench.runtimes.apptainer.program import cause_of_failure, run_tool
from umtbench.runtimes.apptainer.rootfs import count_files, hash_of_folder, locate
from umtbench.runtimes.apptainer.sif import check_sif, sif_config
from umtbench.runtimes.apptainer.store import ROOTFS, ImageStore, StoredImage
from umtbench.runtimes.apptainer.variables import take_variables
from umtbench.runtimes.containers.image_config import ImageConfig
from umtbench.runtimes.interface import BuildFailed

log = logging.getLogger(__name__)


class Unpacker:
    """`name` is the image's name in messages."""

    def __init__(self, store: ImageStore, name: str) -> None:
        self._store, self._name = store, name

    def path(self, path: Path) -> StoredImage:
        """Unpack a SIF file, or copy a folder."""

        def identify() -> str:
            return f"folder:{hash_of_folder(path)}" if path.is_dir() else f"sif:{hash_of(path)}"

        def unpack(draft: Path) -> StoredImage:
            config = ImageConfig.model_validate({})
            if not path.is_dir():
                check_sif(path)
                config = sif_config(path, draft)
            self._build(draft, "--sandbox", ROOTFS, str(path))
            if identify() != image_id:
                raise BuildFailed(f"the image {path} changed while it was read; run again")
            search_path = self._search_path(draft, config)
            return _describe(image_id, draft, config.workdir, search_path, {})

        image_id = identify()
        return self._once(image_id, unpack)

    def archive(self, path: Path) -> StoredImage:
        return self._once(archive_id(path), lambda draft: self._unpack_archive(path, draft))

    def engine_image(self, engine_id: str, save: Callable[[IO[bytes]], None]) -> StoredImage:
        def unpack(draft: Path) -> StoredImage:
            with (draft / "image.tar").open("wb") as stream:
                save(stream)
            return self._unpack_archive(draft / "image.tar", draft)

        return self._once(engine_id, unpack)

    def address(self, address: str) -> StoredImage:
        """Pull a docker:// image. As in Docker, a tag is pulled only once."""

        def unpack(draft: Path) -> StoredImage:
            # Only a SIF file keeps the image's WORKDIR. Its own hash would differ with each pull.
            self._build(draft, "image.sif", address)
            self._build(draft, "--sandbox", ROOTFS, "image.sif")
            config = sif_config(draft / "image.sif", draft)
            variables = take_variables(draft / ROOTFS, config, self._name)
            image_id = f"folder:{digest.of_values(hash_of_folder(draft / ROOTFS), config.workdir, variables)}"
            return _describe(image_id, draft, config.workdir, config.search_path, variables)

        return self._once(address, unpack)

    def _unpack_archive(self, path: Path, draft: Path) -> StoredImage:
        config = write_oci_layout(path, draft / "layout")
        self._build(draft, "--sandbox", ROOTFS, "oci:layout")
        variables = take_variables(draft / ROOTFS, config, self._name)
        return _describe(archive_id(path), draft, config.workdir, config.search_path, variables)

    def _once(self, source: str, unpack: Callable[[Path], StoredImage]) -> StoredImage:
        if image := self._store.find_source(source):
            return image
        with self._store.draft() as draft:
            if image := self._store.find_source(source):  # Another run had the draft first.
                return image
            log.info("unpacking the image %s into %s", self._name, self._store.root)
            image = unpack(draft)
            self._store.add(source, image, draft)
        return image

    def _build(self, draft: Path, *words: str) -> None:
        # Without --notest, the image's own test would run, with none of a job's restrictions.
        options = ("--notest", "--fix-perms", "--disable-cache")
        run_tool("build", *options, *words, folder=draft, failure=f"cannot unpack the image {self._name}")

    def _search_path(self, draft: Path, config: ImageConfig) -> str:
        """Ask a container for its PATH, because Apptainer's own images set it in scripts."""
        if not locate(draft / ROOTFS, "/bin/sh"):
            return config.search_path
        process = Container(draft / ROOTFS, draft).run_script('printf "\\n%s" "$PATH"')
        if process.returncode:
            raise BuildFailed(f"the image {self._name} does not start: {cause_of_failure(process)}")
        # Apptainer goes on without the variables of a script that it cannot read.
        if fault := re.search(r"(?m)^source: (.*)", process.stderr):
            raise BuildFailed(f"the image {self._name} cannot set its variables: {printable(fault[1])}")
        return process.stdout.rpartition("\n")[2]


def _describe(
    image_id: str, draft: Path, workdir: str, search_path: str, variables: dict[str, str]
) -> StoredImage:
    count = count_files(draft / ROOTFS)
    return StoredImage(
        id=image_id, workdir=workdir, search_path=search_path, variables=variables, file_count=count
    )
