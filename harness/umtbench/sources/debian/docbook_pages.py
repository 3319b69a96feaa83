"""DocBook manuals as HTML. Their translations are generated from the English, so the paragraphs agree."""

from collections.abc import Callable, Iterator, Mapping

from lxml import etree

from umtbench.sources.debian.documents import Segment, section_name

_PARSER = etree.HTMLParser(encoding="utf-8", remove_comments=True)
_BLOCKS = ("p", "div", "pre", "table")


def segments(
    manual: str,
    english: Mapping[str, bytes],
    translated: Mapping[str, bytes],
    parse: Callable[[bytes], list[str]],
) -> Iterator[Segment]:
    """Align two sets of pages by the position of each paragraph. Pages that differ in length are skipped.

    `parse` is `paragraphs`, with the caller's cache.
    """
    for name, page in english.items():
        originals, translations = parse(page), parse(translated.get(name, b""))
        if len(originals) == len(translations):
            for position, (text, translation) in enumerate(zip(originals, translations, strict=True)):
                yield Segment(section_name(f"{manual}/{name}", position), text, translation)


def paragraphs(page: bytes) -> list[str]:
    """The text of each paragraph. It is empty for a paragraph that holds a list, a table or a listing."""
    root = etree.fromstring(page, _PARSER) if page.strip() else None
    return [
        "" if list(element.iterdescendants(*_BLOCKS)) else "".join(map(str, element.itertext()))
        for element in ([] if root is None else root.iter("p", "div"))
        if (element.get("class") != "title" if element.tag == "p" else element.get("class") == "para")
    ]
