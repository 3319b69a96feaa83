"""A system's image: built from its Dockerfile, or fetched by name."""

import logging
import os
import re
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
from docker.utils.build import PatternMatcher

from umtbench.common import digest
from umtbench.common.errors import InputError
from umtbench.common.file_hashes import hash_of
from umtbench.common.text import printable
from umtbench.runtimes.calls import Image
from umtbench.runtimes.docker.engine import explained, reason
from umtbench.runtimes.docker.sharing import DOCKERFILE, Shared
from umtbench.system.loader import MANIFEST, System
from umtbench.system.sourcetree import Files

log = logging.getLogger(__name__)

_TAIL_LINES = 25


class BuildFailed(InputError):
    """One system's image could not be built or pulled. The engine itself is in order."""


def build_arguments(shared: Shared) -> set[str]:
    """The names that its Dockerfiles declare with ARG."""
    recipes = [_recipe(files) for files in (shared.for_build, shared.base) if files and DOCKERFILE in files]
    declared = re.findall(r"(?im)^\s*ARG\s+(.*)", "\n".join(recipes).replace("\\\n", " "))
    return {word.partition("=")[0] for line in declared for word in line.split()}


class Images:
    def __init__(self, client: docker.DockerClient, arguments: Mapping[str, str]) -> None:
        self._client = client
        self._arguments = arguments
        self._built: dict[str, Image] = {}

    def of_system(self, system: System, shared: Shared, *, gpus: bool) -> Image:
        manifest = system.manifest
        if manifest.image:
            return self.find(manifest.image) or self._pull(manifest.image)
        arguments = {"DEVICE": "cuda" if gpus else "cpu"}
        if base_image := os.environ.get("BENCH_BASE_IMAGE"):
            arguments["BASE_IMAGE"] = base_image
        if manifest.base and shared.base:
            arguments["BASE"] = self._build(manifest.base, shared.base, {**arguments, **self._arguments}).id
        return self._build(manifest.name, shared.for_build, {**arguments, **self._arguments})

    def find(self, name: str) -> Image | None:
        with explained(f"look for the image {name}"):
            try:
                facts = self._client.images.get(name).attrs
            except ImageNotFound:
                return None
        return Image(id=facts["Id"], name=name, repo_digests=facts.get("RepoDigests") or [])

    def _pull(self, name: str) -> Image:
        log.info("pulling %s", name)
        with _failing_alone(f"pull the image {name}, which it does not have"):
            for message in self._client.api.pull(name, stream=True, decode=True):
                if "error" in message:
                    raise BuildFailed(f"cannot pull the image {name}: {printable(message['error'])}")
        if image := self.find(name):
            return image
        raise BuildFailed(f"the image {name} is not there, though it was pulled")

    def _build(self, name: str, files: Files, arguments: dict[str, str]) -> Image:
        """Always asks the engine, whose cache knows better than a tag whether a parent image has changed."""
        files = _context(files)
        contents = {path: [hash_of(file), _mode(file)] for path, file in files.items()}
        slug = "-".join(re.findall(r"[a-z0-9]+", name.lower()))[:60].rstrip("-") or "system"
        tag = f"umtbench/{slug}:{digest.of_values(contents, arguments)}"
        if tag not in self._built:
            with tempfile.TemporaryFile() as archive, _failing_alone(f"build the image of {name}"):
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
            # A step that the cache answers is not worth a line.
            if " RUN " in step and any("Running in" in line for line in lines):
                log.info("building %s: %s", name, textwrap.shorten(step, 100, placeholder=" ..."))
                step = ""
            image_id = message.get("aux", {}).get("ID", image_id)
            if "error" in message:
                raise BuildFailed(_failure(name, printable(message["error"]), tail))
        if not image_id:
            raise BuildFailed(_failure(name, "the engine ended the build early", tail))
        return image_id


@contextmanager
def _failing_alone(action: str) -> Iterator[None]:
    """The engine answers with an error for a Dockerfile that it cannot parse, or an unknown image."""
    with explained(action):
        try:
            yield
        except APIError as error:
            raise BuildFailed(f"the Docker engine could not {action}: {printable(reason(error))}") from None


def _failure(name: str, cause: str, tail: deque[str]) -> str:
    if "COPY failed" in cause or "ADD failed" in cause:
        cause += "; a build is given neither assets nor files that git ignores"
    return "\n    | ".join([f"the image of {name} did not build: {cause}", *tail])


def _recipe(files: Files) -> str:
    return files[DOCKERFILE].read_text(encoding="utf-8-sig", errors="replace")


def _context(files: Files) -> Files:
    """The manifest is left out unless the Dockerfile asks for it, so that a new preset retrains nothing."""
    ignore = files.get(".dockerignore")
    lines = ignore.read_text(encoding="utf-8-sig", errors="replace").splitlines() if ignore else []
    patterns = [line.strip() for line in lines if line.strip() and not line.startswith("#")]
    if not re.search(rf"(?im)^\s*(COPY|ADD)\s.*{re.escape(MANIFEST)}", _recipe(files)):
        patterns.append(MANIFEST)
    ignored = PatternMatcher([*patterns, f"!{DOCKERFILE}"])
    # Its stub asks for a path, but it takes only a string.
    return {name: path for name, path in files.items() if not ignored.matches(name)}  # type: ignore[arg-type]


def _mode(path: Path) -> int:
    return 0o755 if path.stat().st_mode & 0o100 else 0o644


def _pack(files: Files, archive: IO[bytes]) -> None:
    """Without owners, times or the checkout's umask: any uid can read it, and equal files hit the cache."""
    folders = {str(above) for name in files for above in PurePosixPath(name).parents} - {"."}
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
