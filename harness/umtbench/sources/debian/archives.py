"""Reading Debian's containers, with no need for dpkg or apt."""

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

_DAMAGED = (OSError, EOFError, ValueError, lzma.LZMAError, zlib.error)
_LISTED = 12


def read_members(package: Path, required: Sequence[str], optional: Sequence[str] = ()) -> dict[str, bytes]:
    """The files of a .deb that match a pattern, by name. Each `required` pattern must match some file."""
    names, found = [], {}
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
                        found[name] = content.read() if content else b""
            # The compression's checksum comes after the last member.
            archive.fileobj.read(-1)
    except (*_DAMAGED, ArError, DebError, tarfile.TarError) as error:
        raise InputError(f"{package} is not a whole Debian package ({error}); replace it") from error
    for pattern in required:
        if not any(fnmatchcase(name, pattern) for name in found):
            raise InputError(f"{package} has no file that matches {pattern}; {_listing(names, pattern)}")
    return dict(sorted(found.items()))


def read_stanzas(index: Path, field: str, values: set[str] | None = None) -> Iterator[Deb822]:
    """The stanzas of a control file, plain or compressed, that have `field` (with one of `values`)."""
    try:
        with xopen(index, "rb", threads=0) as stream:
            text = stream.read().decode()
    except _DAMAGED as error:
        raise InputError(f"{index} is not a whole Debian index file ({error}); replace it") from error
    wanted = re.compile(rf"^{re.escape(field)}: *(\S+)", re.MULTILINE)
    for stanza in text.split("\n\n"):
        # An index has 60,000 stanzas, and parsing one costs far more than this search.
        if (match := wanted.search(stanza)) and (values is None or match[1] in values):
            yield Deb822(stanza.split("\n"))


def _listing(names: Sequence[str], pattern: str) -> str:
    if not names:
        return "it holds no files"
    nearest = sorted(names, key=lambda name: (-len(commonprefix([name, pattern])), name))  # noqa: RUF071
    rest = f" and {len(names) - _LISTED} more" if len(names) > _LISTED else ""
    return f"it holds {', '.join(nearest[:_LISTED])}{rest}"
