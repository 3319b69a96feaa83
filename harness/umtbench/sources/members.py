"""One file inside a zip or tar archive."""

import tarfile
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO

from umtbench.common.errors import InputError
from umtbench.common.names import listed
from umtbench.common.text import decompressed
from umtbench.sources.streams import stream_of

_MAX_LISTED = 20


@contextmanager
def open_member(archive: Path, member: str | None) -> Iterator[tuple[str, IO[bytes]]]:
    """Give the name and bytes of the file whose path ends in `member`, or else of the only file."""
    try:
        if zipfile.is_zipfile(archive) and not tarfile.is_tarfile(archive):
            with zipfile.ZipFile(archive) as zipped:
                name = _choose(archive, [i.filename for i in zipped.infolist() if not i.is_dir()], member)
                if zipped.getinfo(name).flag_bits & 1:
                    raise InputError(f"{archive} needs a password; unpack it first")
                with zipped.open(name) as stream:
                    yield name, stream
        else:
            # tarfile knows every compression but Zstandard.
            packed = decompressed(archive) if archive.suffix.lower() == ".zst" else archive.open("rb")
            with packed, tarfile.open(fileobj=packed) as tar:
                name = _choose(archive, [entry.name for entry in tar if entry.isfile()], member)
                content = tar.extractfile(name)
                assert content is not None
                # A new stream hides the archive's name, from which xopen would guess a compression.
                yield name, stream_of(iter(lambda: content.read(2**16), b""))
                # Read to the end, so that the checksum of the compression is verified.
                while tar.fileobj.read(2**20):
                    pass
    except (tarfile.TarError, zipfile.BadZipFile, NotImplementedError) as error:
        cause = str(error).splitlines()[0].rstrip(":")
        raise InputError(f"{archive} is not a whole zip or tar archive ({cause})") from error


def _choose(archive: Path, names: Sequence[str], member: str | None) -> str:
    # macOS adds hidden files of its own.
    names = [
        name for name in dict.fromkeys(names) if not PurePosixPath(name).name.startswith(("._", ".DS_Store"))
    ]
    wanted = PurePosixPath(member or "")
    matches = [name for name in names if PurePosixPath(name) == wanted]
    matches = matches or [name for name in names if not member or f"/{name}".endswith(f"/{wanted}")]
    if len(matches) == 1:
        return matches[0]
    contents = listed(matches or names, _MAX_LISTED) or "nothing"
    if matches:
        raise InputError(f"{archive} holds {contents}; name one of them as `member`")
    raise InputError(f"{archive} has no {member or 'file'}; it holds {contents}")
