"""Builds a system's image from its Dockerfile, or pulls the image that its manifest names."""

import logging
import os
import tarfile
import tempfile
import textwrap
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO

import docker
from docker.errors import APIError, ImageNotFound

from umtbench.common import digest
from umtbench.common.file_hashes import hash_of
from umtbench.common.text import printable
from umtbench.runtimes.calls import Image
from umtbench.runtimes.containers.files import ContainerFiles
from umtbench.runtimes.containers.recipes import Recipe, slug
from umtbench.runtimes.docker.engine import error_message, explaining_errors
from umtbench.runtimes.interface import BuildFailed
from umtbench.system.snapshot import Snapshot
from umtbench.system.sourcetree import Files

log = logging.getLogger(__name__)

_TAIL_LINES = 25


class Images:
    def __init__(
        self, client: docker.DockerClient, arguments: Mapping[str, str], platform: str | None = None
    ) -> None:
        self._client, self._arguments, self._platform = client, arguments, platform
        self._built: dict[str, Image] = {}

    def of_system(self, snapshot: Snapshot, files: ContainerFiles, gpus: int) -> Image:
        manifest = snapshot.system.manifest
        if name := snapshot.system.registry_image:
            found = self.find(name)
            return found if found and self._platform in (None, self.platform_of(found)) else self._pull(name)
        recipe = Recipe.of(snapshot, files, self._arguments, gpus)
        defaults = {}
        if base_image := os.environ.get("BENCH_BASE_IMAGE"):
            defaults["BASE_IMAGE"] = base_image
        if manifest.base and recipe.base_context:
            defaults["BASE"] = self._build(manifest.base, recipe.base_context, defaults | recipe.arguments).id
        return self._build(manifest.name, recipe.context, defaults | recipe.arguments)

    def platform_of(self, image: Image) -> str:
        with explaining_errors(f"look for the image {image.name}"):
            details = self._client.images.get(image.id).attrs
        return f"{details['Os']}/{details['Architecture']}"

    def save(self, image: Image, stream: IO[bytes]) -> None:
        """Write the archive that `docker save` would."""
        with explaining_errors(f"save the image {image.name}"):
            for chunk in self._client.api.get_image(image.id):
                stream.write(chunk)

    def find(self, name: str) -> Image | None:
        with explaining_errors(f"look for the image {name}"):
            try:
                details = self._client.images.get(name).attrs
            except ImageNotFound:
                return None
        return Image(id=details["Id"], name=name, repo_digests=details.get("RepoDigests") or [])

    def _pull(self, name: str) -> Image:
        log.info("pulling %s", name)
        with _errors_as_build_failures(f"pull the image {name}, which it does not have"):
            for message in self._client.api.pull(name, stream=True, decode=True, platform=self._platform):
                if "error" in message:
                    raise BuildFailed(f"cannot pull the image {name}: {printable(message['error'])}")
        if image := self.find(name):
            return image
        raise BuildFailed(f"the image {name} is not there, though it was pulled")

    def _build(self, name: str, files: Files, arguments: dict[str, str]) -> Image:
        """Build even if the tag exists: only the engine's cache knows whether a parent image has changed."""
        contents = {path: [hash_of(file), _mode(file)] for path, file in files.items()}
        tag = (
            f"umtbench/{slug(name)}:{digest.of_values(contents, arguments, *filter(None, [self._platform]))}"
        )
        if tag not in self._built:
            with tempfile.TemporaryFile() as archive, _errors_as_build_failures(f"build the image of {name}"):
                _pack(files, archive)
                image_id = self._follow_build(name, archive, tag, arguments)
            self._built[tag] = Image(id=image_id, name=tag, repo_digests=[])
        return self._built[tag]

    def _follow_build(self, name: str, archive: IO[bytes], tag: str, arguments: dict[str, str]) -> str:
        messages = self._client.api.build(
            fileobj=archive,
            custom_context=True,
            tag=tag,
            buildargs=arguments,
            network_mode=os.environ.get("BENCH_BUILD_NETWORK") or None,
            platform=self._platform,
            rm=True,
            forcerm=True,
            decode=True,
        )
        tail: deque[str] = deque(maxlen=_TAIL_LINES)
        image_id = step = ""
        for message in messages:
            lines = [line[:300] for line in printable(message.get("stream", "")).splitlines() if line.strip()]
            tail.extend(lines)
            step = next((line for line in lines if line.startswith("Step ")), step)
            # Log only the steps that really run, and not the cached ones.
            if " RUN " in step and any("Running in" in line for line in lines):
                log.info("building %s: %s", name, textwrap.shorten(step, 100, placeholder=" ..."))
                step = ""
            image_id = message.get("aux", {}).get("ID", image_id)
            if "error" in message:
                raise _build_failure(name, printable(message["error"]), tail)
        if not image_id:
            raise _build_failure(name, "the engine ended the build early", tail)
        return image_id


@contextmanager
def _errors_as_build_failures(action: str) -> Iterator[None]:
    """An APIError, as for a bad Dockerfile or an unknown image, fails only this system's jobs."""
    with explaining_errors(action):
        try:
            yield
        except APIError as error:
            cause = printable(error_message(error))
            raise BuildFailed(f"the Docker engine could not {action}: {cause}") from None


def _build_failure(name: str, cause: str, tail: deque[str]) -> BuildFailed:
    if "COPY failed" in cause or "ADD failed" in cause:
        cause += "; a build is given neither assets nor files that git ignores"
    return BuildFailed(f"the image of {name} did not build: {cause}", tail)


def _mode(path: Path) -> int:
    return 0o755 if path.stat().st_mode & 0o100 else 0o644


def _pack(files: Files, archive: IO[bytes]) -> None:
    """Write a tar without owners, times or umask, so any uid can read it and equal files hit the cache."""
    folders = {str(parent) for name in files for parent in PurePosixPath(name).parents} - {"."}
    with tarfile.open(fileobj=archive, mode="w") as tar:
        for name in sorted(folders):
            entry = tarfile.TarInfo(name)
            entry.type, entry.mode = tarfile.DIRTYPE, 0o755
            tar.addfile(entry)
        for name, path in sorted(files.items()):
            entry = tarfile.TarInfo(name)
            entry.size, entry.mode = path.stat().st_size, _mode(path)
            with path.open("rb") as stream:
                tar.addfile(entry, stream)
    archive.seek(0)
