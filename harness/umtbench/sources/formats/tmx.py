"""One language of a translation memory in TMX."""

from collections.abc import Iterator
from typing import IO

from lxml import etree

from umtbench.language.codes import subtags
from umtbench.sources.formats.inline_codes import segment_text
from umtbench.sources.formats.languages import LanguageChooser
from umtbench.sources.formats.request import Request
from umtbench.sources.formats.xml_units import XML_LANG, read_units


def read_tmx(stream: IO[bytes], request: Request) -> Iterator[str]:
    """One line for each unit, which is blank if the unit lacks the language."""
    chooser = LanguageChooser(request)
    for unit in read_units(stream, request, "TMX", "tu"):
        variants: dict[str, etree._Element] = {}
        for variant in unit.iterfind("{*}tuv"):
            variants.setdefault(_code(variant.get(XML_LANG) or variant.get("lang")), variant)
        if request.language is None:  # Only a translation can be meant.
            header = unit.getroottree().find("{*}header")
            variants.pop(
                _code(unit.get("srclang") or (None if header is None else header.get("srclang"))), None
            )
        chosen = chooser.choose(variants)
        yield "" if chosen is None else _text(chosen, request)
    chooser.check()


def _code(language: str | None) -> str:
    return "-".join(subtags(language or "?"))


def _text(variant: etree._Element, request: Request) -> str:
    where = f"line {variant.sourceline}"
    if (segment := variant.find("{*}seg")) is not None:
        return request.one_line(segment_text(segment), where)
    if (variant.text or "").strip():
        return request.bad_line(where, "a <tuv> has no <seg> element, in which TMX keeps the text")
    return ""
