"""What a system's image is built from."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from docker.utils.build import PatternMatcher

from umtbench.runtimes.containers.files import DOCKERFILE, ContainerFiles
from umtbench.system.loader import MANIFEST
from umtbench.system.snapshot import Snapshot
from umtbench.system.sourcetree import Files


@dataclass(frozen=True)
class Recipe:
    """The contexts and arguments of the builds that make one system's image."""

    context: Files
    base_context: Files
    """It is empty if there is no base to build first."""
    arguments: dict[str, str]

    @classmethod
    def of(cls, snapshot: Snapshot, files: ContainerFiles, build: Mapping[str, str], gpus: int) -> Self:
        copies = {name: snapshot.source(path) for name, path in files.for_build.items()}
        arguments = {"DEVICE": "cuda" if gpus else "cpu", **build}
        return cls(_build_context(copies), _build_context(files.base) if files.base else {}, arguments)


def slug(name: str) -> str:
    """Return a form of a system's name that is valid in an image's tag and in a file's name."""
    return "-".join(re.findall(r"[a-z0-9]+", name.lower()))[:60].rstrip("-") or "system"


def declared_arguments(files: ContainerFiles) -> set[str]:
    """Return the names that the Dockerfiles of the system and of its base declare with ARG."""
    text = "\n".join(_dockerfile(folder) for folder in (files.for_build, files.base) if DOCKERFILE in folder)
    declarations = re.findall(r"(?im)^\s*ARG\s+(.*)", text.replace("\\\n", " "))
    return {word.partition("=")[0] for line in declarations for word in line.split()}


def _dockerfile(files: Files) -> str:
    return files[DOCKERFILE].read_text(encoding="utf-8-sig", errors="replace")


def _build_context(files: Files) -> Files:
    """Apply .dockerignore. Leave out the manifest unless it is named, so a new preset retrains nothing."""
    ignore = files.get(".dockerignore")
    lines = ignore.read_text(encoding="utf-8-sig", errors="replace").splitlines() if ignore else []
    patterns = [line.strip() for line in lines if line.strip() and not line.startswith("#")]
    if not re.search(rf"(?im)^\s*(COPY|ADD)\s.*{re.escape(MANIFEST)}", _dockerfile(files)):
        patterns.append(MANIFEST)
    ignored = PatternMatcher([*patterns, f"!{DOCKERFILE}"])
    # The type stub of `matches` asks for a path, but the function takes only a string.
    return {name: path for name, path in files.items() if not ignored.matches(name)}  # type: ignore[arg-type]
