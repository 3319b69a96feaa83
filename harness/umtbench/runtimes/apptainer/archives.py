"""Reads the archive that `docker save` and `bench pack` write."""

import gzip
import hashlib
import json
import platform
import shutil
import tarfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase, BytesIO
from pathlib import Path
from typing import IO

from pydantic import BaseModel, Field, TypeAdapter

from umtbench.common.errors import InputError
from umtbench.runtimes.containers.image_config import ImageConfig
from umtbench.runtimes.containers.packed import damaged

_ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}
_GZIP = b"\x1f\x8b"


class _Contents(BaseModel):
    config: str = Field(alias="Config")
    layers: list[str] = Field(alias="Layers")


class _RootFs(BaseModel):
    diff_ids: list[str]
    """The digest of each layer, uncompressed."""


class _Description(BaseModel):
    architecture: str
    config: ImageConfig | None = None
    rootfs: _RootFs


def archive_id(path: Path) -> str:
    """Return Docker's id of the image: the digest of its configuration, which holds those of its layers."""
    with _open(path) as (archive, contents):
        return f"sha256:{hashlib.sha256(_member(archive, contents.config).read()).hexdigest()}"


def write_oci_layout(path: Path, folder: Path) -> ImageConfig:
    """Check each layer against its digest, and write the image as an OCI layout.

    Apptainer can read the archive itself, but it would compress every layer first, and check none.
    """
    (folder / "blobs/sha256").mkdir(parents=True)
    with _open(path) as (archive, contents):
        description = _Description.model_validate_json(_member(archive, contents.config).read())
        if description.architecture != (own := _ARCHITECTURES.get(platform.machine(), platform.machine())):
            raise InputError(
                f"{path.name} is an image for {description.architecture}, and this machine is {own}; "
                f"pack it with platform=linux/{own}"
            )
        config = _write_blob(folder, _member(archive, contents.config), "config.v1+json")
        layers = [_write_blob(folder, _layer(archive, name), "layer.v1.tar") for name in contents.layers]
        if [layer["digest"] for layer in layers] != description.rootfs.diff_ids:
            raise ValueError("a layer does not have its digest")
    media_type = "application/vnd.oci.image.manifest.v1+json"
    manifest = json.dumps({"schemaVersion": 2, "mediaType": media_type, "config": config, "layers": layers})
    index = {
        "schemaVersion": 2,
        "manifests": [_write_blob(folder, BytesIO(manifest.encode()), "manifest.v1+json")],
    }
    (folder / "index.json").write_text(json.dumps(index))
    (folder / "oci-layout").write_text(json.dumps({"imageLayoutVersion": "1.0.0"}))
    return description.config or ImageConfig.model_validate({})


@contextmanager
def _open(path: Path) -> Iterator[tuple[tarfile.TarFile, _Contents]]:
    try:
        with tarfile.open(path) as archive:
            [contents] = TypeAdapter(list[_Contents]).validate_json(_member(archive, "manifest.json").read())
            yield archive, contents
    except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError, KeyError, ValueError):
        raise damaged(path) from None


def _member(archive: tarfile.TarFile, name: str) -> IO[bytes]:
    if (stream := archive.extractfile(name)) is None:
        raise KeyError(name)
    return stream


def _layer(archive: tarfile.TarFile, name: str) -> IO[bytes] | BufferedIOBase:
    """An engine that keeps its images in containerd saves the layers compressed."""
    is_compressed = _member(archive, name).read(len(_GZIP)) == _GZIP
    return gzip.GzipFile(fileobj=_member(archive, name)) if is_compressed else _member(archive, name)


def _write_blob(folder: Path, source: IO[bytes] | BufferedIOBase, kind: str) -> dict[str, str | int]:
    """Store a file under its digest, and return its descriptor."""
    draft = folder / "draft"
    with draft.open("w+b") as stream:
        shutil.copyfileobj(source, stream)
        size = stream.tell()
        stream.seek(0)
        digest = hashlib.file_digest(stream, "sha256").hexdigest()
    draft.replace(folder / "blobs/sha256" / digest)
    return {"mediaType": f"application/vnd.oci.image.{kind}", "digest": f"sha256:{digest}", "size": size}
