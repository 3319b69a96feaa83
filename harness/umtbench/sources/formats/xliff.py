"""The source or the target texts of an XLIFF file, of version 1 or 2."""

from collections.abc import Iterator
from typing import IO

from lxml import etree

from umtbench.sources.formats.inline_codes import segment_text
from umtbench.sources.formats.languages import wants_target
from umtbench.sources.formats.request import Request
from umtbench.sources.formats.xml_units import XML_LANG, read_units

# A target in these states is often a copy of its source.
_UNTRANSLATED = {"new", "needs-translation"}
_GETTEXT_HEADER = "x-gettext-domain-header"


def read_xliff(stream: IO[bytes], request: Request) -> Iterator[str]:
    """One line for each unit of version 1, or each segment of version 2."""
    for unit in read_units(stream, request, "XLIFF", "trans-unit", "segment"):
        source, target = unit.find("{*}source"), unit.find("{*}target")
        if _inherited(unit, "translate") == "no" or unit.get("restype") == _GETTEXT_HEADER:
            continue
        languages = (
            _language(unit, source, "source-language", "srcLang"),
            _language(unit, target, "target-language", "trgLang"),
        )
        if target is not None and target.get("state") in _UNTRANSLATED:
            target = None
        if source is None and target is None:
            yield ""
            continue
        chosen = target if wants_target(request, *languages, ("source", "target")) else source
        yield "" if chosen is None else request.one_line(segment_text(chosen), f"line {unit.sourceline}")


def _language(unit: etree._Element, text: etree._Element | None, *attributes: str) -> str | None:
    return _inherited(unit, *attributes) or (None if text is None else text.get(XML_LANG))


def _inherited(unit: etree._Element, *attributes: str) -> str | None:
    values = (element.get(name) for element in [unit, *unit.iterancestors()] for name in attributes)
    return next(filter(None, values), None)
