"""The text of a TMX or XLIFF segment, without the codes that stand for its document's markup."""

import re
from collections.abc import Iterator

import regex
from lxml import etree

from umtbench.language.segmentation import UNSPACED
from umtbench.sources.formats.xml_units import local_name

# These stand for something between the words, such as a line break, a picture or a variable.
_PLACEHOLDERS = {"ph", "ut", "x"}
# These begin or end a format, such as bold, which may change inside a word.
_PAIRED_CODES = {"bpt", "ept", "it", "bx", "ex", "sc", "ec", "sm", "em"}
_BLOCK_TAG = re.compile(r"</?(?:br|p|div|li|td|th|tr|h[1-6])\b", re.IGNORECASE)
_FORMAT_TAG = re.compile(r"</?(?:b|i|u|em|strong|sub|sup|span|font)\b[^<>]*>", re.IGNORECASE)
_NO_SPACE_AFTER = regex.compile(rf"[\s\p{{Ps}}\p{{Pi}}\p{{Pd}}'’/。，、]|{UNSPACED.pattern}")
_WORD_START = regex.compile(rf"(?!{UNSPACED.pattern})[\p{{L}}\p{{N}}¿¡]")


def segment_text(segment: etree._Element) -> str:
    """A placeholder between two words becomes one space."""
    parts: list[str] = []
    is_after_code = is_after_gap = False
    for part in _parts(segment):
        if isinstance(part, bool):
            is_after_code, is_after_gap = True, is_after_gap or part
            continue
        if is_after_code and parts and parts[-1].endswith(" "):
            part = part.lstrip(" ")
        if is_after_gap and parts and _WORD_START.match(part) and not _NO_SPACE_AFTER.match(parts[-1][-1]):
            parts.append(" ")
        if part:
            parts.append(part)
            is_after_code = is_after_gap = False
    return "".join(parts).strip()


def _parts(element: etree._Element) -> Iterator[str | bool]:
    """The pieces of text in order. A code gives True if it separates words, and False if it does not."""
    yield element.text or ""
    for child in element:
        name, code = local_name(child), child.text or ""
        if name in _PLACEHOLDERS:
            yield not _FORMAT_TAG.fullmatch(code)
        elif name in _PAIRED_CODES:
            yield bool(_BLOCK_TAG.search(code))
        elif name == "cp":  # In XLIFF 2, a character that XML does not allow, such as a control code.
            yield True
        else:
            yield from _parts(child)
        yield child.tail or ""
