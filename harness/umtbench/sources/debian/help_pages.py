"""LibreOffice's help, aligned by page and by element id."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from lxml import etree

from umtbench.sources.debian.documents import Segment, section_name

_PARSER = etree.HTMLParser(encoding="utf-8", remove_comments=True)


class _Paragraph(NamedTuple):
    text: str
    is_embedded: bool


_Paragraphs = dict[tuple[str, int, int], _Paragraph]


def segments(
    english: Mapping[str, bytes], translated: Mapping[str, bytes], parse: Callable[[bytes], _Paragraphs]
) -> list[Segment]:
    """Align two sets of pages, each keyed by its path below the language's folder.

    `parse` is `paragraphs`, with the caller's cache.
    """
    original: list[Segment] = []
    copies: list[Segment] = []
    for name, page in english.items():
        if name not in translated:
            continue
        originals, translations = parse(page), parse(translated[name])
        for position, (key, (text, is_embedded)) in enumerate(originals.items()):
            if key in translations:
                segment = Segment(section_name(name, position), text, translations[key].text)
                destination = copies if is_embedded else original
                destination.append(segment)
    # Pages embed each other's paragraphs. Only the first copy is kept, so the originals go first.
    return original + copies


def paragraphs(page: bytes) -> _Paragraphs:
    """A page's paragraphs, by (id, occurrence of the id, total occurrences). Embedding repeats ids."""
    root = etree.fromstring(page, _PARSER) if page.strip() else None
    if root is None:
        return {}
    ids = ((element.get("id", ""), element) for element in root.iterdescendants("*"))
    elements = [(key, element) for key, element in ids if key.startswith(("par_", "hd_"))]
    totals = Counter(key for key, _ in elements)
    embedded = {
        e for div in root.iter("div") if div.get("class") == "embedded" for e in div.iterdescendants()
    }
    seen = dict.fromkeys(totals, 0)
    found = {}
    for key, element in elements:
        seen[key] += 1
        found[key, seen[key], totals[key]] = _Paragraph("".join(_text(element)), element in embedded)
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
    """The one case of a switch that a browser shows. All cases together would read "CommandCtrl"."""
    cases = [case for case in switch if case.get("class") != "MAC"]
    cases.sort(key=lambda case: not case.get("id", "").startswith("default"))
    texts = ("".join(_text(case)) for case in cases)
    return next((text for text in texts if text.strip()), "")
