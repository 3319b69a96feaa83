"""All that a system's containers have in common, settled and checked before any training."""

import io
import posixpath
import shutil
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PurePosixPath

from docker import APIClient
from docker.errors import APIError
from docker.types import Mount

from umtbench.common import digest
from umtbench.common.errors import InputError
from umtbench.runtimes.calls import Image
from umtbench.runtimes.docker import cleanup
from umtbench.runtimes.docker.engine import explained
from umtbench.runtimes.docker.host import Host
from umtbench.runtimes.docker.sharing import Shared
from umtbench.system.command import placeholders, script_of
from umtbench.system.loader import MANIFEST, System
from umtbench.system.snapshot import LARGEST_COPY, Snapshot
from umtbench.system.sourcetree import Files

# Deep enough that `../weights` and `../../lib` have somewhere to be.
_COPY = "/umtbench/mounts/of/system"
_DEFAULT_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


@dataclass(frozen=True)
class Sandbox:
    host: Host
    image: Image
    workdir: str
    python: str
    mounts: list[Mount]
    """Read-only."""
    volumes: list[str]
    """The folders that the image declares with VOLUME, which the engine would make writable."""
    stale: list[str]
    """Scripts that run from the image, and differ from those of the same name in the system's folder."""


def prepare_sandbox(host: Host, snapshot: Snapshot, shared: Shared, image: Image) -> Sandbox:
    """The engine must be able to see the snapshot."""
    system = snapshot.system
    where = f"{system.folder / MANIFEST}"
    with explained(f"look into the image {image.name}"), _looking_into(host, image, snapshot.root) as inside:
        config = host.client.images.get(image.id).attrs["Config"] or {}
        env = dict(entry.partition("=")[::2] for entry in config.get("Env") or []) | system.manifest.env
        search_path = [part for part in env.get("PATH", _DEFAULT_PATH).split(":") if part.startswith("/")]

        @cache
        def installed(program: str) -> bool:
            return any(inside.has(posixpath.join(part, program)) for part in search_path)

        python = "python" if not installed("python3") and installed("python") else "python3"
        for step, program in _programs(system, python):
            if not installed(program):
                raise InputError(f"{where}: {step}: the image {image.name} has no program '{program}'")
        # Assets and dependencies are mounted wherever the commands run.
        mounted = [posixpath.normpath(name) for name in (*shared.assets, *shared.depends)]
        needed = [
            (step, path)
            for step, path in _named_files(system, shared.code)
            if not any(Path(path).is_relative_to(name) for name in mounted)
        ]
        workdir = config.get("WorkingDir") or "/"
        lacking = [(step, path) for step, path in needed if not inside.has(posixpath.join(workdir, path))]
        stale = {
            path
            for path in {path for _, path in needed}
            if system.manifest.image
            and not lacking
            and path in shared.code
            and inside.differs(posixpath.join(workdir, path), shared.code[path])
        }
        ignored = {} if system.manifest.image else _left_out_of_build(shared, inside, workdir)
    for step, path in lacking:
        if path not in shared.code:
            raise InputError(
                f"{where}: {step}: '{path}' is neither in the image {image.name} nor in the folder"
            )

    mounts = []
    if lacking or (workdir == "/" and all(path.startswith("/") for _, path in needed)):
        workdir = _COPY
        mounts += _mounts(host, shared.code, _COPY, snapshot, shared.assets)
    else:
        for top, files in ignored.items():
            inner = {posixpath.relpath(name, top): path for name, path in shared.assets.items()}
            mounts += _mounts(host, files, posixpath.join(workdir, top), snapshot, inner)

    def target(name: str) -> str:
        return posixpath.normpath(posixpath.join(workdir, Path(name).expanduser()))

    for name, files in shared.depends.items():
        mounts += _mounts(host, files, target(name), snapshot, {})
    mounts += [host.bind(path, target(name)) for name, path in shared.assets.items()]
    return Sandbox(host, image, workdir, python, mounts, list(config.get("Volumes") or ()), sorted(stale))


def _programs(system: System, python: str) -> Iterator[tuple[str, str]]:
    """Those that are looked up in PATH."""
    for step, (program, *_) in system.manifest.commands.items():
        if program == "{python}":
            yield step, python
        elif "/" not in program and not placeholders([program]):
            yield step, program


def _named_files(system: System, code: Files) -> Iterator[tuple[str, str]]:
    """Programs given by their path, scripts, and the files of the folder's own modules."""
    for step, command in system.manifest.commands.items():
        if "/" in command[0] and not placeholders(command[:1]):
            yield step, posixpath.normpath(command[0])
        if script := script_of(command):
            yield step, posixpath.normpath(script)
        if "-m" in command[1:-1]:
            module = command[command.index("-m") + 1].partition(".")[0]
            own = (name for name in code if name.endswith(".py") and name[:-3].partition("/")[0] == module)
            yield from ((step, name) for name in own)


@dataclass(frozen=True)
class _Inside:
    """An image's files, through a container that never starts."""

    api: APIClient
    container: str

    def has(self, path: str) -> bool:
        # The SDK has only the GET of this address, which would send the whole file.
        address = f"{self.api.base_url}/v{self.api.api_version}/containers/{self.container}/archive"
        return self.api.head(address, params={"path": path}, timeout=self.api.timeout).ok

    def differs(self, path: str, file: Path) -> bool:
        chunks, facts = self.api.get_archive(self.container, path)
        if facts["linkTarget"]:
            return self.differs(facts["linkTarget"], file)
        if facts["size"] != file.stat().st_size:
            return True
        with tarfile.open(fileobj=io.BytesIO(b"".join(chunks))) as archive:
            stream = archive.extractfile(archive.getmembers()[0])
            return stream is None or stream.read() != file.read_bytes()


@contextmanager
def _looking_into(host: Host, image: Image, copies: Path) -> Iterator[_Inside]:
    try:
        container = host.client.containers.create(
            image.id,
            entrypoint=["none"],
            labels=cleanup.labels(host),
            network_mode="none",
            mounts=[host.bind(copies, _COPY)],
        )
    except APIError as error:
        if "source path does not exist" not in str(error.explanation):
            raise
        raise InputError(
            f"the Docker engine cannot see {copies}; use one on this machine, and an out= that it shares"
        ) from None
    try:
        yield _Inside(host.client.api, str(container.id))
    finally:
        cleanup.remove(host.client, str(container.id))


def _mounts(host: Host, files: Files, target: str, snapshot: Snapshot, assets: Files) -> list[Mount]:
    """A folder of these files alone, as the system's own may also hold results and references.

    A file that is too large for the snapshot is mounted by itself.
    """
    if "." in files:
        return [host.bind(files["."], target)]
    large = {name: path for name, path in files.items() if path.stat().st_size > LARGEST_COPY}
    folder = snapshot.root / digest.of_values(target)
    with tempfile.TemporaryDirectory(dir=snapshot.root) as temporary:
        draft = Path(temporary, "draft")
        draft.mkdir()
        for name, path in files.items():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            if name not in large:
                shutil.copy(path, draft / name)
        # The engine cannot make a mount point in a folder that is read-only.
        for name, path in (assets | large).items():
            if (point := Path(posixpath.normpath(draft / Path(name).expanduser()))).is_relative_to(draft):
                (point if path.is_dir() else point.parent).mkdir(parents=True, exist_ok=True)
                point.touch()
        with suppress(OSError):  # Another node has made the same copy.
            draft.rename(folder)
    return [host.bind(folder, target), *(host.bind(path, f"{target}/{name}") for name, path in large.items())]


def _left_out_of_build(shared: Shared, inside: _Inside, workdir: str) -> dict[str, Files]:
    """The files that git ignores, by the topmost file or folder of each that the image lacks."""
    has = cache(lambda name: inside.has(posixpath.join(workdir, name)))
    found: dict[str, Files] = {}
    for name in sorted(shared.code.keys() - shared.for_build.keys()):
        path = PurePosixPath(name)
        if top := next((part for part in (*path.parents[-2::-1], path) if not has(str(part))), None):
            found.setdefault(str(top), {})[str(path.relative_to(top))] = shared.code[name]
    return found
