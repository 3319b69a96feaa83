"""The corpus source `debian`. Its cache holds each language's pairs with English, and English alone."""

import logging
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from umtbench.common import locations, locks
from umtbench.common.atomic import replacing
from umtbench.common.errors import InputError
from umtbench.sources.debian.documents import Documents, deserialise, group_rows
from umtbench.sources.debian.extraction import Extractor
from umtbench.sources.debian.fetching import fetch_text
from umtbench.sources.debian.recipe import ENGLISH, DebianRecipe
from umtbench.sources.interface import CorpusSource, CorpusText, LanguageCode, TextRow
from umtbench.sources.sizes import Download

# Raise this with any change to the extraction rules, and pin the bundled corpora again.
_RULES_VERSION = 1

_log = logging.getLogger(__name__)


class DebianSource(CorpusSource):
    debian: DebianRecipe
    codes: dict[LanguageCode, str] = Field(default_factory=dict)
    """The recipe's name for a language that the suite writes in another way, as in `{deu: de}`."""

    @model_validator(mode="after")
    def _check_codes(self) -> Self:
        if absent := set(self.codes.values()) - set(self._own_languages):
            raise ValueError(f"codes: the corpus has no '{min(absent)}' text")
        return self

    @property
    def languages(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*self._own_languages, *self.codes]))

    @property
    def _own_languages(self) -> tuple[str, ...]:
        return (ENGLISH, *self.debian.translations, *self.debian.more_translations)

    def read(self, languages: tuple[str, ...]) -> CorpusText:
        cached, is_pinned = {}, True
        for language, content in self._cached_bytes(languages).items():
            path = self.cache_path(language)
            try:
                cached[language] = deserialise(content)
            except (ValueError, TypeError) as error:
                raise InputError(f"{path} is damaged; delete it, and it will be extracted again") from error
            actual, pin = sha256(content).hexdigest(), self.debian.pin(language)
            if actual != pin:
                is_pinned = False
                _log.warning(
                    f"The {language} text in {path} is not pinned (its hash is {actual}, the pin "
                    f"{pin or 'is missing'}), so its scores cannot be ranked with those on pinned text. "
                    "Delete that file to try the sources again."
                )
        documents = group_rows(_select_rows(cached, self._own_names(languages)))
        if not documents:
            raise InputError(f"this Debian corpus has no text that is in both {' and '.join(languages)}")
        rows = [(number, row) for number, document in enumerate(documents.values()) for row in document]
        return CorpusText(rows, list(documents), is_pinned)

    def fingerprint(self, languages: tuple[str, ...]) -> object:
        return [
            (sha256(content).hexdigest(), self.debian.pin(language))
            for language, content in self._cached_bytes(languages).items()
        ]

    def describe(self, languages: tuple[str, ...]) -> str:
        names = self._own_names(languages)
        return "Debian" if names == languages else f"Debian ({' '.join(names)})"

    def is_remote(self, languages: tuple[str, ...]) -> bool:
        return True

    def missing_downloads(self, name: str, languages: tuple[str, ...]) -> list[Download]:
        if all(self.cache_path(language).is_file() for language in self._cached_languages(languages)):
            return []
        return [Download(name, "Debian's archive", self.about.download)]

    def cache_path(self, language: str) -> Path:
        recipe = self.debian.model_dump_json(exclude={"snapshot", "sha256", "more_translations"})
        if translation := self.debian.more_translations.get(language):
            recipe += translation.model_dump_json()
        key = sha256(f"{_RULES_VERSION} {recipe} {self.debian.pin(language)}".encode()).hexdigest()
        name = f"{self.debian.parts[0].format}.{language}.{key[:16]}.jsonl"
        return locations.data_cache() / "debian" / name

    def _own_names(self, languages: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(self.codes.get(language, language) for language in languages)

    def _cached_languages(self, languages: tuple[str, ...]) -> list[str]:
        """The languages whose cache files hold the text of `languages`."""
        return sorted(set(self._own_names(languages)) - {ENGLISH}) or [ENGLISH]

    def _cached_bytes(self, languages: tuple[str, ...]) -> dict[str, bytes]:
        """The content of each of the `_cached_languages`' files. A missing one is fetched and extracted."""
        paths = {language: self.cache_path(language) for language in self._cached_languages(languages)}
        try:
            if missing := [language for language, path in paths.items() if not path.is_file()]:
                folder = paths[missing[0]].parent
                # All corpora take one lock, because they share apt's lists and the downloads.
                with locks.acquire(folder / ".lock"), Extractor(self.debian, missing) as extractor:
                    for language in missing:
                        if not paths[language].is_file():
                            content = fetch_text(extractor, language, folder)
                            with replacing(paths[language]) as stream:
                                stream.write(content)
            return {language: path.read_bytes() for language, path in paths.items()}
        except OSError as error:
            raise InputError(f"cannot use the data cache: {error}; BENCH_CACHE moves it") from error


def _select_rows(cached: dict[str, Documents], languages: tuple[str, ...]) -> Iterator[tuple[str, TextRow]]:
    """Rows in `languages`, each with its document. Two translations are paired by their English line."""
    first, *others = cached
    by_english = {
        language: {(name, row[-1]): row[0] for name, rows in cached[language].items() for row in rows}
        for language in others
    }
    for name, rows in cached[first].items():
        for row in rows:
            lines = {first: row[0], ENGLISH: row[-1]}
            lines |= {language: by_english[language].get((name, row[-1]), "") for language in others}
            if all(lines.values()):
                yield name, tuple(lines[language] for language in languages)
