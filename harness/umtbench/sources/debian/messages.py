"""Reading gettext catalogues. A .mo file is too large to be one document, so each reader divides it."""

import re
import struct
import zlib
from collections.abc import Callable, Iterator, Mapping
from pathlib import PurePosixPath

import polib

from umtbench.common.errors import InputError
from umtbench.sources.debian import markup
from umtbench.sources.debian.documents import Segment, section_name

_PARAGRAPH_BREAK = re.compile(r"\n\s*\n")
# A translatable string of Wesnoth's scripts: _ "text", in which "" is a quotation mark, or _ <<text>>.
_WESNOTH_STRING = re.compile(r'(?<!\w)_\s*(?:"((?:[^"]|"")*)"|<<(.*?)>>)', re.DOTALL)
_FREECIV_BUCKETS = 128
_WESNOTH_BUCKETS = 4


def libreoffice(catalogues: Mapping[str, bytes]) -> Iterator[Segment]:
    """A document is a dialog (`dialog|widget`), or a family of resource ids (`STR_UNDO_DELETE_...`)."""
    for domain, entry in _entries(catalogues):
        dialog, bar, widget = (entry.msgctxt or "").partition("|")
        if not bar:
            dialog = "_".join(dialog.split("_")[:3])
        elif dialog == "extended_tip":
            dialog = widget.partition("|")[0]
        yield from _segments(f"{domain}/{dialog}", entry, markup.libreoffice)


def wesnoth(catalogues: Mapping[str, bytes], scripts: Mapping[str, bytes]) -> Iterator[Segment]:
    """A document is the scenario, or other script, in which the message first occurs."""
    positions: dict[str, tuple[int, str]] = {}
    for path, script in scripts.items():
        name = path.rpartition("/campaigns/")[2]
        for position, (quoted, raw) in enumerate(_WESNOTH_STRING.findall(script.decode(errors="replace"))):
            message = quoted.replace('""', '"') or raw
            positions.setdefault(message, (len(positions), section_name(name, position)))
    in_no_script = (len(positions), "")
    # A catalogue is alphabetical; the scripts give the order of the story.
    for domain, entry in sorted(
        _entries(catalogues), key=lambda item: positions.get(item[1].msgid, in_no_script)
    ):
        _, scenario = positions.get(entry.msgid, in_no_script)
        document = scenario or _bucket(domain, markup.wesnoth(entry.msgid), _WESNOTH_BUCKETS)
        yield from _segments(document, entry, markup.wesnoth)


def freeciv(catalogues: Mapping[str, bytes]) -> Iterator[Segment]:
    """Freeciv does not record where a message is used, so a document is a bucket of a hash."""
    for domain, entry in _entries(catalogues):
        document = _bucket(domain, markup.freeciv(entry.msgid), _FREECIV_BUCKETS)
        yield from _segments(document, entry, markup.freeciv)


def _bucket(domain: str, english: str, buckets: int) -> str:
    """Only the opening words are hashed, so that variants of a message stay together."""
    opening = " ".join(re.findall(r"[a-z]+", english.lower())[:3])
    return f"{domain}/{zlib.crc32(opening.encode()) % buckets}"


def _entries(catalogues: Mapping[str, bytes]) -> Iterator[tuple[str, polib.MOEntry]]:
    for path, content in catalogues.items():
        try:
            entries = polib.mofile(content)  # type: ignore[call-overload]  # The stubs lack bytes.
        except (OSError, ValueError, struct.error) as error:
            raise InputError(f"{path} is not a gettext catalogue ({error}); replace its package") from error
        domain = PurePosixPath(path).stem
        yield from ((domain, entry) for entry in entries)


def _segments(document: str, entry: polib.MOEntry, clean: Callable[[str], str]) -> Iterator[Segment]:
    if not entry.msgid_plural:
        forms = [(entry.msgid, entry.msgstr)]
    elif len(entry.msgstr_plural) == 2:
        forms = [(entry.msgid, entry.msgstr_plural[0]), (entry.msgid_plural, entry.msgstr_plural[1])]
    else:
        return  # The language's plural forms do not correspond to the English ones.
    for form in forms:
        english, translation = (_PARAGRAPH_BREAK.split(clean(side).strip()) for side in form)
        if len(english) != len(translation):
            english, translation = ["\n".join(english)], ["\n".join(translation)]
        for pair in zip(english, translation, strict=True):
            if not any(markup.has_placeholder(side) or markup.is_drawing(side) for side in pair):
                yield Segment(document, *(side.replace("%%", "%") for side in pair))
