"""LibreOffice's help, aligned by page and by element id."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from lxml import etree

from umtbench.sources.debian.documents import Segment, section_name

_PARSER = etree.HTMLParser(encoding="utf-8", remove_comments=True)


class _Paragraph(NamedTuple):
    text: str
    embedded: bool


def segments(english: Mapping[str, bytes], translated: Mapping[str, bytes]) -> list[Segment]:
    """Align two sets of pages, each keyed by its path below the language's folder."""
    own: list[Segment] = []
    borrowed: list[Segment] = []
    for name, page in english.items():
        if name not in translated:
            continue
        originals = _paragraphs(page)
        translations = originals if translated[name] is page else _paragraphs(translated[name])
        for position, (key, (text, embedded)) in enumerate(originals.items()):
            if key in translations:
                segment = Segment(section_name(name, position), text, translations[key].text)
                (borrowed if embedded else own).append(segment)
    # Pages embed each other's paragraphs. The first copy is kept, which should be the one at home.
    return own + borrowed


def _paragraphs(page: bytes) -> dict[tuple[str, int, int], _Paragraph]:
    """Keyed by (id, which of that id's elements, out of how many): embedding repeats ids in a page."""
    root = etree.fromstring(page, _PARSER) if page.strip() else None
    if root is None:
        return {}
    elements = [e for e in root.iterfind(".//*[@id]") if e.get("id", "").startswith(("par_", "hd_"))]
    totals = Counter(element.get("id", "") for element in elements)
    seen: Counter[str] = Counter()
    found = {}
    for element in elements:
        key = element.get("id", "")
        seen[key] += 1
        embedded = any(div.get("class") == "embedded" for div in element.iterancestors("div"))
        found[key, seen[key], totals[key]] = _Paragraph("".join(_text(element)), embedded)
    return found


def _text(element: etree._Element) -> Iterator[str]:
    if element.tag in ("br", "img"):
        yield " "
    elif element.get("class") == "switchinline":
        yield _shown_case(element)
    else:
        yield element.text or ""
        for child in element:
            yield from _text(child)
            yield child.tail or ""


def _shown_case(switch: etree._Element) -> str:
    """A script shows one case of a switch, by platform or application. All of them read "CommandCtrl"."""
    cases = [case for case in switch if case.get("class") != "MAC"]
    cases.sort(key=lambda case: not case.get("id", "").startswith("default"))
    texts = ("".join(_text(case)) for case in cases)
    return next((text for text in texts if text.strip()), "")
