"""Package descriptions, aligned by `Description-md5` and then by paragraph."""

import re
from collections.abc import Iterator
from pathlib import Path

from umtbench.common.errors import InputError
from umtbench.sources.debian.archives import read_stanzas
from umtbench.sources.debian.documents import Segment

_KEY = "Description-md5"
_PARAGRAPH_BREAK = re.compile(r"\n[ \t]+\.[ \t]*(?=\n|$)")
_UNFINISHED = "<trans>"  # Debian's translation server puts this in place of a missing translation.
_NAME_WORDS = 8


def segments(english: Path, translated: Path, locale: str) -> Iterator[Segment]:
    """Align two `Translation-*` files."""
    translations = _read(translated, locale)
    originals = translations if translated == english else _read(english, "en", set(translations))
    for key, original in originals.items():
        translation = translations[key]
        # If a translator merged or split paragraphs, only the one-line synopses are sure to correspond.
        count = len(original) if len(original) == len(translation) else 1
        document = _document_name(original)
        for source, target in zip(original[:count], translation[:count], strict=True):
            if _UNFINISHED not in target:
                yield Segment(document, source, target)


def _read(index: Path, locale: str, keys: set[str] | None = None) -> dict[str, list[str]]:
    """Each description as its synopsis followed by its paragraphs."""
    descriptions = {}
    for stanza in read_stanzas(index, _KEY, keys):
        if description := stanza.get(f"Description-{locale}"):
            synopsis, _, body = description.partition("\n")
            descriptions[stanza[_KEY]] = [synopsis, *filter(str.strip, _PARAGRAPH_BREAK.split(body))]
    if not descriptions:
        raise InputError(f"{index} holds no usable Description-{locale} field; replace it")
    return descriptions


def _document_name(description: list[str]) -> str:
    """The opening words of the longest paragraph, which a project's library, tools and manual share.

    The source package would be a better document, but only the indexes of each architecture record it.
    """
    longest = max(description, key=len)
    return " ".join(re.findall(r"[a-z]+", longest.lower())[:_NAME_WORDS])
