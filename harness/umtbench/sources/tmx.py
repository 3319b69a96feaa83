"""One language of a translation memory in TMX."""

import re
from collections.abc import Iterator
from typing import IO

from lxml import etree

from umtbench.common.errors import InputError

_XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
# These elements hold the original document's markup, not its text.
_MARKUP_ELEMENTS = [f"{{*}}{name}" for name in ("bpt", "ept", "it", "ph", "ut")]
_LINE_BREAK = re.compile(r"\s*[\r\n]\s*")


def tmx_lines(stream: IO[bytes], name: str, language: str) -> Iterator[str]:
    """One line a unit, blank if it lacks the language. `fr` matches `fr-FR` if that is the only variant."""
    wanted, seen, matched = _tag(language), set[str](), set[str]()
    try:
        for _, unit in etree.iterparse(stream, tag="{*}tu", resolve_entities="internal", no_network=True):
            line = None
            for variant in unit.iterfind("{*}tuv"):
                seen.add(tag := _tag(variant.get(_XML_LANG) or variant.get("lang") or ""))
                if f"{tag}-".startswith(f"{wanted}-"):
                    matched.add(tag)
                    line = line or _text(variant)
            if len(matched - {wanted}) > 1:
                raise InputError(f"{name} has {' and '.join(sorted(matched))}; choose one as `language`")
            yield line or ""
            unit.clear()
            while unit.getprevious() is not None:
                del unit.getparent()[0]
    except etree.XMLSyntaxError as error:
        raise InputError(f"{name} is not valid TMX: {error.msg}") from None
    if not matched:
        advice = f"it has {', '.join(sorted(seen))}; choose one as `language`" if seen else "it has no units"
        raise InputError(f"{name} has no '{language}' text: {advice}")


def _tag(code: str) -> str:
    return code.lower().replace("_", "-")


def _text(variant: etree._Element) -> str:
    if (segment := variant.find("{*}seg")) is None:
        return ""
    etree.strip_elements(segment, *_MARKUP_ELEMENTS, with_tail=False)
    return _LINE_BREAK.sub(" ", etree.tostring(segment, method="text", encoding=str, with_tail=False)).strip()
