"""A file that names, for each line of a text, the document that the line is from."""

from collections.abc import Iterator, Sequence

from umtbench.common.errors import InputError
from umtbench.sources.interface import TextRow
from umtbench.sources.language_files import LanguageFiles, read_aligned
from umtbench.sources.textfile import TextFile


def id_file(file: TextFile) -> LanguageFiles:
    return LanguageFiles((file,), "document")


def read_with_ids(sides: Sequence[LanguageFiles], ids: LanguageFiles) -> Iterator[tuple[str, TextRow]]:
    """Each row of aligned files with its document's id. Only a blank row may lack one."""
    seen: set[str] = set()
    for number, (*lines, document) in enumerate(read_aligned([*sides, ids]), 1):
        document = document.strip()
        if not document and any(map(str.strip, lines)):
            raise InputError(f"{ids}, line {number}: there is no id; give the id of each line's document")
        if document and len(seen) < 2:
            seen.add(document)
        yield document, tuple(lines)
    if len(seen) < 2:
        raise InputError(f"{ids} names only one document; give at least two, or leave out `documents`")
