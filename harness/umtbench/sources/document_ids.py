"""The document of each line: from a file with an id on each line, or from a format that has documents."""

from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import NamedTuple

from umtbench.common.errors import InputError
from umtbench.sources.alignment import read_aligned
from umtbench.sources.formats.request import Side
from umtbench.sources.interface import TextRow
from umtbench.sources.language_files import LanguageFiles
from umtbench.sources.textfile import TextFile


class DocumentRows(NamedTuple):
    rows: Iterator[tuple[str, TextRow]]
    """Each row after the id of its document, which is blank if there are no documents."""
    has_documents: bool


def id_file(file: TextFile, sides: Sequence[LanguageFiles]) -> LanguageFiles:
    return LanguageFiles((file,), Side(None, "documents", sides[0].side.languages))


def read_with_documents(sides: Sequence[LanguageFiles], ids: LanguageFiles | None) -> DocumentRows:
    if ids:
        return DocumentRows(_with_listed_ids(sides, ids), has_documents=True)
    text = read_aligned(sides)
    documents = [key.document or "" for key in text.ids or ()]
    if all(documents) and len(set(documents)) > 1:
        return DocumentRows(zip(documents, text.rows, strict=True), has_documents=True)
    return DocumentRows(zip(repeat(""), text.rows), has_documents=False)


def _with_listed_ids(sides: Sequence[LanguageFiles], ids: LanguageFiles) -> Iterator[tuple[str, TextRow]]:
    """Only a row with a blank side may lack an id."""
    seen: set[str] = set()
    for number, (*lines, document) in enumerate(read_aligned([*sides, ids]).rows, 1):
        document = document.strip()
        if not document and lines[0].strip() and any(map(str.strip, lines[1:] or lines)):
            raise InputError(f"{ids}, line {number}: there is no id; give the id of each line's document")
        if document and len(seen) < 2:
            seen.add(document)
        yield document, tuple(lines)
    if len(seen) < 2:
        raise InputError(f"{ids} names only one document; give at least two, or leave out `documents`")
