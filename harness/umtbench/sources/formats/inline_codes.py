"""The text of a TMX or XLIFF segment, without the codes that stand for its document's markup."""

import re
from collections.abc import Iterator
from enum import IntEnum

import regex
from lxml import etree

from umtbench.language.segmentation import UNSPACED
from umtbench.sources.formats.xml_units import local_name

# These stand for something between the words, such as a picture or a variable. cp is a control character.
_PLACEHOLDERS = {"ph", "ut", "x", "cp"}
# These begin or end a format, such as bold, which may change inside a word.
_PAIRED_CODES = {"bpt", "ept", "it", "bx", "ex", "sc", "ec", "sm", "em"}
_TYPE_ATTRIBUTES = ("type", "ctype", "subType", "mtype")
# What a code stands for, as its HTML shows it, or as a type such as lb, x-html-li or xlf:b does.
_BREAK = re.compile(r"(?:</?|(?:^|[-:])(?=\w+$))(?:br|lb|pb|p|div|li|td|th|tr|h[1-6]|seg)\b", re.IGNORECASE)
_FORMAT = re.compile(
    r"(?:</?|(?:^|[-:])(?=\w+$))(?:b|i|u|em|strong|sub|sup|span|font|bold|italic|underlined?)\b",
    re.IGNORECASE,
)
_DELETED = "x-sdl-deleted"  # A tracked change in Trados.
_NEVER_SPACED = regex.compile(rf"[\s。，、]|{UNSPACED.pattern}")
_JOINS_NEXT = regex.compile(r"[\p{Ps}\p{Pi}\p{Pd}'’/]")
_WORD_START = regex.compile(r"[\p{L}\p{N}\p{Ps}\p{Pi}\p{Sc}¿¡]")


class _Code(IntEnum):
    FORMAT = 1
    PLACEHOLDER = 2
    BREAK = 3


def segment_text(segment: etree._Element) -> str:
    """A break, or a placeholder between two words, becomes one space."""
    parts: list[str] = []
    codes: list[_Code] = []
    for part in _parts(segment):
        if isinstance(part, _Code):
            codes.append(part)
            continue
        if codes and parts and parts[-1].endswith(" "):
            part = part.lstrip(" ")
        if part:
            if codes and parts and _separates(max(codes), parts[-1][-1], part[0]):
                parts.append(" ")
            parts.append(part)
            codes.clear()
    return "".join(parts).strip()


def _separates(code: _Code, before: str, after: str) -> bool:
    if code is _Code.FORMAT or _NEVER_SPACED.search(before + after):
        return False
    return code is _Code.BREAK or bool(_WORD_START.match(after) and not _JOINS_NEXT.match(before))


def _parts(element: etree._Element) -> Iterator[str | _Code]:
    """The pieces of text and the codes, in order."""
    yield element.text or ""
    for child in element:
        name = local_name(child)
        is_code = name in _PLACEHOLDERS or name in _PAIRED_CODES
        signs = [child.get(attribute, "") for attribute in _TYPE_ATTRIBUTES]
        if is_code and "<" in (child.text or ""):
            signs.append(child.text or "")
        code = _Code.FORMAT
        if any(map(_BREAK.search, signs)):
            code = _Code.BREAK
        elif name in _PLACEHOLDERS and not any(map(_FORMAT.search, signs)):
            code = _Code.PLACEHOLDER
        yield code
        if not is_code and _DELETED not in signs:
            yield from _parts(child)
            yield code
        yield child.tail or ""
