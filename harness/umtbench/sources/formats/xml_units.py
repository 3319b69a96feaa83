"""The units of a long XML file, one at a time. TMX and XLIFF are read in this way."""

import codecs
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import IO, Any

from lxml import etree

from umtbench.common.errors import InputError
from umtbench.common.text import printable
from umtbench.sources.formats.request import Request

XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
SAFE_PARSING: dict[str, Any] = {
    "resolve_entities": "internal",
    "no_network": True,
    "remove_comments": True,
    "remove_pis": True,
}

_CHUNK_BYTES = 2**16
_MAX_UNIT_BYTES = 2**24


def local_name(element: etree._Element) -> str:
    return str(element.tag).rpartition("}")[2]


def read_units(stream: IO[bytes], request: Request, title: str, *names: str) -> Iterator[etree._Element]:
    """Yield each element with one of these names. With `drop_bad_lines`, a malformed one is empty."""
    chunks: Iterator[bytes] = iter(partial(stream.read, _CHUNK_BYTES), b"")
    options = SAFE_PARSING | {"tag": [f"{{*}}{name}" for name in names]}
    has_units = False
    try:
        if request.drop_bad_lines:
            first = next(chunks, b"")
            chunks = chain([first], chunks)
            if first.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                texts = codecs.iterdecode(chunks, "utf-16", "surrogatepass")
                chunks, options["encoding"] = (text.encode(errors="surrogatepass") for text in texts), "utf-8"
            chunks = _with_bad_units_emptied(chunks, names, options)
        for unit in _parse(chunks, options):
            has_units = True
            yield unit
            unit.clear()
            _forget_earlier(unit)
    except (etree.XMLSyntaxError, ValueError) as error:
        advice = "" if request.drop_bad_lines else " (`drop_bad_lines: true` drops a unit that is at fault)"
        cause = " ".join(printable(getattr(error, "msg", str(error))).split())
        raise InputError(f"{request.name} is not valid {title}: {cause}{advice}") from None
    if not has_units:
        raise InputError(f"{request.name} has no <{names[0]}> elements, so it is empty or is not {title}")


def _parse(chunks: Iterator[bytes], options: dict[str, Any]) -> Iterator[Any]:
    parser = etree.XMLPullParser(**options)
    for chunk in chunks:
        parser.feed(chunk)
        yield from (element for _, element in parser.read_events())
    parser.close()
    yield from (element for _, element in parser.read_events())


def _forget_earlier(unit: etree._Element) -> None:
    """Free the elements that were read, except a TMX's header."""
    for element in [unit, *unit.iterancestors()]:
        while (earlier := element.getprevious()) is not None and local_name(earlier) != "header":
            parent = element.getparent()
            assert parent is not None
            parent.remove(earlier)


def _with_bad_units_emptied(
    chunks: Iterator[bytes], names: tuple[str, ...], options: dict[str, Any]
) -> Iterator[bytes]:
    """Parse each unit alone. libxml2's own recovery would also change the good units after a bad one."""
    start = re.compile(rf"<({'|'.join(names)})(?=[\s/>])".encode())
    pieces = _split_before(start, chunks)
    prologue = next(pieces)
    yield prologue
    for piece in pieces:
        opening = start.match(piece)
        assert opening
        before, closing, after = piece.rpartition(b"</%s>" % opening[1])
        unit, rest = (before + closing, after) if closing else (piece, b"")
        if _is_well_formed(prologue, unit, options):
            yield piece
        else:
            yield b"<%s/>%s%s" % (opening[1], b"\n" * unit.count(b"\n"), rest)


def _split_before(start: re.Pattern[bytes], chunks: Iterator[bytes]) -> Iterator[bytes]:
    """The text before the first match, and then the text from each match to the next."""
    pending, searched = b"", 0
    for chunk in chunks:
        pending += chunk
        position = 0
        for match in start.finditer(pending, searched):
            yield pending[position : match.start()]
            position, searched = match.start(), match.end()
        pending, searched = pending[position:], searched - position
        if len(pending) > _MAX_UNIT_BYTES:
            raise ValueError(f"a unit is over {_MAX_UNIT_BYTES // 2**20} MiB")
    yield pending


def _is_well_formed(prologue: bytes, unit: bytes, options: dict[str, Any]) -> bool:
    parser = etree.XMLPullParser(**options)
    parser.feed(prologue)
    try:
        parser.feed(unit)
    except etree.XMLSyntaxError:
        return False
    return any(True for _ in parser.read_events()) and not parser.feed_error_log.filter_from_errors()
