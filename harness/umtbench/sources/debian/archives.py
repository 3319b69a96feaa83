"""Reading Debian's packages and index files, without dpkg or apt."""

import lzma
import re
import tarfile
import zlib
from collections.abc import Iterator, Sequence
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


def read_members(package: Path, required: Sequence[str], optional: Sequence[str] = ()) -> dict[str, bytes]:
    """The files of a .deb that match a pattern, by name. Each `required` pattern must match some file."""
    names, members = [], {}
    try:
        with package.open("rb") as stream:
            archive = DebFile(fileobj=stream).data.tgz()
            # In the archive's own order, because seeking backwards would decompress it again.
            for member in archive:
                name = member.name.removeprefix("./")
                if member.isfile():
                    names.append(name)
                    if any(fnmatchcase(name, pattern) for pattern in (*required, *optional)):
                        content = archive.extractfile(member)
                        members[name] = content.read() if content else b""
            # Read to the end, so that the checksum of the compression is verified.
            archive.fileobj.read(-1)
    except (*_READ_ERRORS, ArError, DebError, tarfile.TarError) as error:
        raise InputError(f"{package} is not a whole Debian package ({error}); replace it") from error
    for pattern in required:
        if not any(fnmatchcase(name, pattern) for name in members):
            nearest = sorted(names, key=lambda name: (-len(commonprefix([name, pattern])), name))  # noqa: RUF071
            contents = listed(nearest, _MAX_LISTED) or "no files"
            raise InputError(f"{package} has no file that matches {pattern}; it holds {contents}")
    return dict(sorted(members.items()))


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
