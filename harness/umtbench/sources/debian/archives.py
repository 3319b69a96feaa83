"""Reading Debian's packages and index files, without dpkg or apt."""

import io
import lzma
import re
import tarfile
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from os.path import commonprefix
from pathlib import Path

from debian.arfile import ArError
from debian.deb822 import Deb822
from debian.debfile import DebError, DebFile
from xopen import xopen

from umtbench.common.errors import InputError
from umtbench.common.names import listed

_READ_ERRORS = (OSError, EOFError, ValueError, lzma.LZMAError, zlib.error)
_MAX_LISTED = 12
_XZ_DATA = "data.tar.xz"
_BLOCK_BYTES = 2**20


@dataclass(frozen=True)
class Unpacked:
    package: Path
    names: list[str]
    """Of all the package's files."""
    members: dict[str, bytes]
    """The files that were asked for, by name."""

    def select(self, required: Sequence[str], optional: Sequence[str] = ()) -> dict[str, bytes]:
        """The members that match a pattern. Each `required` pattern must match some file."""
        for pattern in required:
            if not any(fnmatchcase(name, pattern) for name in self.members):
                nearest = sorted(self.names, key=lambda name: (-len(commonprefix([name, pattern])), name))  # noqa: RUF071
                contents = listed(nearest, _MAX_LISTED) or "no files"
                raise InputError(f"{self.package} has no file that matches {pattern}; it holds {contents}")
        return {name: file for name, file in self.members.items() if _matches(name, [*required, *optional])}


def unpack(package: Path, patterns: Sequence[str]) -> Unpacked:
    """Read the files of a .deb that match a pattern."""
    names, members = [], {}
    try:
        with package.open("rb") as stream:
            archive = _open_data(DebFile(fileobj=stream))
            # In the archive's own order, because seeking backwards would decompress it again.
            for member in archive:
                name = member.name.removeprefix("./")
                if member.isfile():
                    names.append(name)
                    if _matches(name, patterns):
                        content = archive.extractfile(member)
                        members[name] = content.read() if content else b""
            # Read to the end, so that the checksum of the compression is verified.
            while archive.fileobj.read(_BLOCK_BYTES):
                pass
    except (*_READ_ERRORS, ArError, DebError, tarfile.TarError) as error:
        raise InputError(f"{package} is not a whole Debian package ({error}); replace it") from error
    return Unpacked(package, names, dict(sorted(members.items())))


def _open_data(package: DebFile) -> tarfile.TarFile:
    """Decompress xz in one call, during which other threads run. Small reads would each wait for the GIL."""
    if _XZ_DATA not in package.getnames():
        return package.data.tgz()
    return tarfile.TarFile(fileobj=io.BytesIO(lzma.decompress(package.getmember(_XZ_DATA).read())))


def _matches(name: str, patterns: Sequence[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)


def read_stanzas(index: Path, field: str, values: set[str] | None = None) -> Iterator[Deb822]:
    """The stanzas of a control file, plain or compressed, that have `field` (with one of `values`)."""
    try:
        with xopen(index, "rb", threads=0) as stream:
            text = stream.read().decode()
    except _READ_ERRORS as error:
        raise InputError(f"{index} is not a whole Debian index file ({error}); replace it") from error
    wanted = re.compile(rf"^{re.escape(field)}: *(\S+)", re.MULTILINE)
    for stanza in text.split("\n\n"):
        # An index has 60,000 stanzas, and parsing one costs far more than this search.
        if (match := wanted.search(stanza)) and (values is None or match[1] in values):
            yield Deb822(stanza.split("\n"))
