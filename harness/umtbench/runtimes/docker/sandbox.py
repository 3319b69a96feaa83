"""Looks into a system's image through the engine, and keeps what all the system's containers share."""

import io
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from docker import APIClient
from docker.errors import APIError
from docker.types import Mount

from umtbench.common.errors import InputError
from umtbench.runtimes.calls import Image
from umtbench.runtimes.containers.files import ContainerFiles
from umtbench.runtimes.containers.image_config import ImageConfig
from umtbench.runtimes.containers.layout import SYSTEM_COPY, Bind, Layout, choose_layout
from umtbench.runtimes.docker import cleanup
from umtbench.runtimes.docker.engine import Host, explaining_errors
from umtbench.system.snapshot import Snapshot


@dataclass(frozen=True)
class Sandbox:
    host: Host
    image: Image
    layout: Layout
    mounts: list[Mount]
    """The layout's binds, with their paths on the engine's machine."""
    volumes: list[str]
    """The folders that the image declares with VOLUME, which the engine would make writable."""


def prepare_sandbox(
    host: Host, snapshot: Snapshot, files: ContainerFiles, image: Image, *, is_new: bool
) -> Sandbox:
    with (
        explaining_errors(f"look into the image {image.name}"),
        _unstarted(host, image, snapshot) as container,
    ):
        config = ImageConfig.model_validate(host.client.images.get(image.id).attrs["Config"] or {})
        reader = _ImageReader(host.client.api, container, image.name, config.workdir, config.search_path)
        layout = choose_layout(snapshot, files, reader, is_new=is_new)
    return Sandbox(host, image, layout, list(map(host.mount, layout.binds)), list(config.volumes or ()))


@dataclass(frozen=True)
class _ImageReader:
    """Reads an image's files, through a container that is never started."""

    api: APIClient
    container: str
    name: str
    workdir: str
    search_path: str

    def has(self, path: str) -> bool:
        # The SDK offers only a GET request for this address, which would send the whole file.
        address = f"{self.api.base_url}/v{self.api.api_version}/containers/{self.container}/archive"
        return self.api.head(address, params={"path": path}, timeout=self.api.timeout).ok

    def differs(self, path: str, file: Path) -> bool:
        chunks, details = self.api.get_archive(self.container, path)
        if details["linkTarget"]:
            return self.differs(details["linkTarget"], file)
        if details["size"] != file.stat().st_size:
            return True
        with tarfile.open(fileobj=io.BytesIO(b"".join(chunks))) as archive:
            stream = archive.extractfile(archive.getmembers()[0])
            return stream is None or stream.read() != file.read_bytes()


@contextmanager
def _unstarted(host: Host, image: Image, snapshot: Snapshot) -> Iterator[str]:
    """Yield a container's id. The snapshot is mounted only to check that the engine can see it."""
    labels, mounts = cleanup.labels(host), [host.mount(Bind(snapshot.root, SYSTEM_COPY))]
    try:
        container = host.client.containers.create(
            image.id, entrypoint=["none"], labels=labels, network_mode="none", mounts=mounts
        )
    except APIError as error:
        if "source path does not exist" not in str(error.explanation):
            raise
        remedy = "use one on this machine, and an out= that it shares"
        raise InputError(f"the Docker engine cannot see {snapshot.root}; {remedy}") from None
    try:
        yield str(container.id)
    finally:
        cleanup.remove(host.client, str(container.id))
