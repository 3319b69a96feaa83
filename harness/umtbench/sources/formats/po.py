"""The messages of a gettext PO file, or their translations."""

import re
import tempfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import IO

import polib

from umtbench.common.errors import InputError
from umtbench.language.codes import split_pair
from umtbench.sources.formats.languages import distance, wants_target
from umtbench.sources.formats.request import Request, Segment, SegmentId

# polib would take the last character of such a line for its closing quotation mark.
_UNCLOSED = re.compile(rb'^[ \t]*(?=msg|")(?!(?:msg\S*+[ \t]+)?"(?:[^"\\\n]|\\.)*+"[ \t\r]*$)', re.MULTILINE)
# polib would leave a letter that is written as \303\251 as it is.
_ESCAPED_BYTES = re.compile(rb"(?<!\\)(?:\\[23][0-7]{2}){2}")


def read_po(stream: IO[bytes], request: Request) -> Iterator[Segment]:
    """A message that is fuzzy or untranslated has a blank translation."""
    catalogue = _parse(stream.read(), request)
    source, target = _languages_in_name(request)
    target = catalogue.metadata.get("Language") or target
    # By gettext's convention the messages are in English, unless the translations are.
    is_into_english = target is not None and distance("en", target) is not None
    source = catalogue.metadata.get("X-Source-Language") or source or (None if is_into_english else "en")
    is_target = wants_target(request, source, target, ("msgid", "msgstr"))
    for entry in catalogue:
        if entry.obsolete:
            continue
        messages, translations = [entry.msgid], [entry.msgstr]
        if entry.msgid_plural:
            messages.append(entry.msgid_plural)
            # With another number of plural forms, no form simply translates the singular or the plural.
            forms = [form for _, form in sorted(entry.msgstr_plural.items())]
            translations = forms if len(forms) == 2 else ["", ""]
        for message, translation in zip(messages, translations, strict=True):
            text = ("" if "fuzzy" in entry.flags else translation) if is_target else message
            key = f"{entry.msgctxt}|{message}" if entry.msgctxt else message
            yield Segment(SegmentId(None, key), (request.one_line(text, f"line {entry.linenum}"),))


def _parse(content: bytes, request: Request) -> polib.POFile:
    # Given the text itself, polib would end lines at U+2028, and open the text if it were a path.
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "messages")).write_bytes(content)
        try:
            catalogue = polib.pofile(str(path))
        except UnicodeError as error:
            cause = f"it is not in the encoding that its header declares ({error})"
        except (OSError, ValueError, LookupError) as error:
            cause = str(error).replace(f"{path} ", "")
        else:
            if unclosed := _UNCLOSED.search(content):
                cause = f"line {_line_of(unclosed)} lacks a quotation mark"
            elif escaped := _ESCAPED_BYTES.search(content):
                cause = f"line {_line_of(escaped)} has escaped bytes; convert it with msgcat --no-escape"
            else:
                return catalogue
    raise InputError(f"{request.name} cannot be read as a PO file: {cause}")


def _line_of(match: re.Match[bytes]) -> int:
    return match.string.count(b"\n", 0, match.start()) + 1


def _languages_in_name(request: Request) -> tuple[str | None, str | None]:
    """The languages of a file such as app.en-fr.po, or the second alone of one such as app.fr.po."""
    parts = PurePosixPath(request.file_name).name.split(".")
    known = [*request.languages, *filter(None, [request.language])]
    for part in reversed(parts[:-1]):
        if pair := split_pair(part):
            return pair
        if any(distance(code, part) is not None for code in known):
            return None, part
    return None, None
