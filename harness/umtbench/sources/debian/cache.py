"""The cache of extracted text. It holds each language's pairs with English, and English alone."""

import logging
from collections.abc import Iterator
from pathlib import Path

from umtbench.common import locations, locks
from umtbench.common.atomic import replacing
from umtbench.common.errors import InputError
from umtbench.sources.debian.documents import (
    Document,
    Extraction,
    Row,
    assemble,
    deserialise,
    digest,
    serialise,
)
from umtbench.sources.debian.fetching import obtain
from umtbench.sources.debian.recipe import ENGLISH, DebianSource

# Raise this with any change to the extraction rules, and pin the bundled corpora again.
_RULES_VERSION = 1

_log = logging.getLogger(__name__)


def load(source: DebianSource, languages: tuple[str, ...]) -> Extraction:
    """The corpus in one language or two, each row in the order of `languages`. Fetches it if need be."""
    stored = {language: _stored(source, language) for language in _stored_as(source, languages)}
    documents = assemble(_select({language: text.documents for language, text in stored.items()}, languages))
    if not documents:
        raise InputError(f"this Debian corpus has no text that is in both {' and '.join(languages)}")
    return Extraction(documents, digest(serialise(documents)), all(text.pinned for text in stored.values()))


def fingerprint(source: DebianSource, languages: tuple[str, ...]) -> list[str | None]:
    """Changes whenever `load` would give something else, and is much quicker."""
    stored = _stored_as(source, languages)
    return [part for code in stored for part in (digest(_bytes(source, code)), source.sha256.get(code))]


def is_cached(source: DebianSource, languages: tuple[str, ...]) -> bool:
    """Whether `load` has no need to fetch or extract."""
    return all(_path(source, language).is_file() for language in _stored_as(source, languages))


def _stored_as(source: DebianSource, languages: tuple[str, ...]) -> list[str]:
    asked = set(languages)
    if len(languages) not in (1, 2) or len(asked) != len(languages) or not asked <= set(source.languages):
        raise InputError(
            f"this Debian corpus has {', '.join(source.languages)}; "
            f"ask for one or two of those, not {', '.join(languages) or 'none'}"
        )
    return sorted(asked - {ENGLISH}) or [ENGLISH]


def _select(stored: dict[str, list[Document]], languages: tuple[str, ...]) -> Iterator[tuple[str, Row]]:
    """Rows in the languages asked for. Two translations are paired through the English that they share."""
    (first, documents), *others = stored.items()
    by_english = {
        language: {(d.name, row[-1]): row[0] for d in other for row in d.rows} for language, other in others
    }
    for document in documents:
        for row in document.rows:
            sides = {first: row[0], ENGLISH: row[-1]}
            sides |= {code: texts.get((document.name, row[-1]), "") for code, texts in by_english.items()}
            if all(sides.values()):
                yield document.name, tuple(sides[language] for language in languages)


def _bytes(source: DebianSource, language: str) -> bytes:
    path = _path(source, language)
    try:
        if not path.is_file():
            _fill(source, language, path)
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot use the data cache: {error}; BENCH_CACHE moves it") from error


def _stored(source: DebianSource, language: str) -> Extraction:
    path, text = _path(source, language), _bytes(source, language)
    try:
        documents = deserialise(text)
    except (ValueError, TypeError) as error:
        raise InputError(f"{path} is damaged; delete it, and it will be extracted again") from error
    sha256, pin = digest(text), source.sha256.get(language)
    if sha256 != pin:
        _log.warning(
            "The %s text in %s is not pinned (its hash is %s, the pin %s), so its scores cannot be ranked "
            "with those on pinned text. Delete that file to try the sources again.",
            *(language, path, sha256, pin or "is missing"),
        )
    return Extraction(documents, sha256, pinned=sha256 == pin)


def _fill(source: DebianSource, language: str, path: Path) -> None:
    # One lock for all corpora, as they share apt's lists and the downloads.
    with locks.acquire(path.parent / ".lock"):
        if not path.is_file():
            text = obtain(source, language, path.parent)
            with replacing(path) as stream:
                stream.write(text)


def _path(source: DebianSource, language: str) -> Path:
    recipe = source.model_dump_json(exclude={"snapshot", "sha256"})
    identity = digest(f"{_RULES_VERSION} {recipe} {source.sha256.get(language)}".encode())
    return locations.data_cache() / "debian" / f"{source.parts[0].format}.{language}.{identity[:16]}.jsonl"
