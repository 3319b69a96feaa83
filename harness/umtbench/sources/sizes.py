"""Rough sizes of text and of downloads, for a dry run."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from umtbench.language.writing_systems import usual_script
from umtbench.sources.remote import Remote, last_name

# Bytes of UTF-8 in a word and its space, by script. Most other scripts take three bytes a letter.
_BYTES_PER_TOKEN = {"Latn": 6.5, "Cyrl": 14.0, "Grek": 13.0, "Arab": 11.0, "Hebr": 11.0}
_OTHER_BYTES_PER_TOKEN = 18.0


def estimate_bytes(tokens: int, language: str) -> int:
    return round(tokens * _BYTES_PER_TOKEN.get(usual_script(language) or "Latn", _OTHER_BYTES_PER_TOKEN))


@dataclass(frozen=True)
class Download:
    """A download that has not been made yet. Sizes are in bytes, and mostly estimates."""

    name: str
    """The corpus, test or dictionary that needs the download."""
    origin: str
    size: int | None
    urls: tuple[str, ...] = ()
    by_hand: tuple[str, ...] = ()
    """The names of the files that the user may have to fetch, because their server refuses programs."""
    extracted_size: int = 0
    """The size of the text that the cache keeps in addition to the download."""

    @classmethod
    def of_files(cls, name: str, files: Sequence[Remote], size: int | None, extracted_size: int = 0) -> Self:
        urls = tuple(url for file in files for url in file.urls)
        origin = f"{urls[0]} and {len(urls) - 1} more, to {last_name(urls[-1])}" if urls[1:] else urls[0]
        by_hand = tuple(copy for file in files if file.by_hand for copy in file.names)
        return cls(name, origin, size, urls, by_hand, extracted_size)
