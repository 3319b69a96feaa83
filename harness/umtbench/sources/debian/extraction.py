"""Extracting clean documents from fetched files: a language's pairs with English, or English alone."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import Self

from umtbench.common.errors import InputError
from umtbench.common.file_hashes import signature
from umtbench.common.processes import available_cores
from umtbench.sources.debian import descriptions, docbook_pages, help_pages, messages
from umtbench.sources.debian.archives import Unpacked, unpack
from umtbench.sources.debian.cleaning import has_words, is_translated, one_line, without_inner_spaces
from umtbench.sources.debian.documents import Documents, Segment, group_rows
from umtbench.sources.debian.recipe import (
    ENGLISH,
    DebianFile,
    DebianRecipe,
    DocBookPart,
    IndexPart,
    PackagePart,
    ProgramPart,
)
from umtbench.sources.interface import TextRow

FetchedFiles = Mapping[DebianFile, Path]

_MAX_THREADS = 4  # Each holds a whole package in memory.


def files_needed(recipe: DebianRecipe, language: str) -> list[DebianFile]:
    """The files that an Extractor reads for this language, and no others."""
    files = []
    for part, locales in _parts(recipe, language):
        for locale in locales:
            files += part.files(locale)
    return list(dict.fromkeys(files))


class Extractor:
    """Extracts some languages of a recipe, one after another. Use it in a `with` block.

    Other threads unpack the packages, while this one reads those that are ready. A package that several of
    the languages need is unpacked once, and their English pages are parsed once.
    """

    def __init__(self, recipe: DebianRecipe, languages: Sequence[str]) -> None:
        self.recipe = recipe
        self._patterns = defaultdict[DebianFile, list[str]](list)
        for part, locales in (pair for language in languages for pair in _parts(recipe, language)):
            if isinstance(part, PackagePart):
                scenarios = part.scenarios if isinstance(part, ProgramPart) else ()
                for package, patterns in _patterns(part, locales).items():
                    self._patterns[package] += [*patterns, *scenarios]
        self._threads = ThreadPoolExecutor(min(_MAX_THREADS, available_cores()))
        self._unpacking: dict[tuple[DebianFile, Path, str], Future[Unpacked]] = {}
        self._help_paragraphs = cache(help_pages.paragraphs)
        self._docbook_paragraphs = cache(docbook_pages.paragraphs)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    def extract(self, language: str, files: FetchedFiles) -> Documents:
        """Documents whose rows are (translation, English), or (English,) if `language` is English."""
        for file in files_needed(self.recipe, language):
            if file in self._patterns:
                self._unpack(file, files)
        documents = group_rows(self._rows(language, files))
        if not documents:
            raise InputError(f"found no {language} text in {', '.join(map(str, files.values()))}")
        return documents

    def _unpack(self, package: DebianFile, files: FetchedFiles) -> Future[Unpacked]:
        """Start to unpack a package, unless that has begun. Another origin may have replaced its file."""
        key = package, files[package], signature(files[package])
        if key not in self._unpacking:
            patterns = list(dict.fromkeys(self._patterns[package]))
            self._unpacking[key] = self._threads.submit(unpack, files[package], patterns)
        return self._unpacking[key]

    def _rows(self, language: str, files: FetchedFiles) -> Iterator[tuple[str, TextRow]]:
        for part, locales in _parts(self.recipe, language):
            # Pages embed each other's paragraphs, and only the first copy of a row is kept.
            seen = set()
            for document, *sides in self._segments(part, locales, files):
                if tuple(sides) in seen:
                    continue
                seen.add(tuple(sides))
                english = one_line(sides[0])
                if language != ENGLISH:
                    script, translation = self.recipe.script(language), one_line(sides[1])
                    if is_translated(english, translation, script):
                        yield document, (without_inner_spaces(translation, script), english)
                elif has_words(english):
                    yield document, (english,)

    def _segments(
        self, part: PackagePart | IndexPart, locales: list[str], files: FetchedFiles
    ) -> Iterator[Segment]:
        if isinstance(part, IndexPart):
            indexes = [files[part.files(locale)[0]] for locale in locales]
            yield from descriptions.segments(indexes[0], indexes[-1], locales[-1])
        elif part.format == "libreoffice-help":
            pages = self._pages(part, locales, files)
            yield from help_pages.segments(pages[0], pages[-1], self._help_paragraphs)
        elif isinstance(part, DocBookPart):
            pages = self._pages(part, locales, files)
            yield from docbook_pages.segments(part.packages[0], pages[0], pages[-1], self._docbook_paragraphs)
        elif isinstance(part, ProgramPart):
            for package, patterns in _patterns(part, locales).items():
                yield from _messages(part, self._unpack(package, files).result(), patterns)

    def _pages(self, part: PackagePart, locales: list[str], files: FetchedFiles) -> list[dict[str, bytes]]:
        """The pages of each locale, by their path below that locale's folder."""
        pages: dict[str, dict[str, bytes]] = {part.pattern(locale): {} for locale in locales}
        for package, patterns in _patterns(part, locales).items():
            for name, page in self._unpack(package, files).result().select(patterns).items():
                for pattern in patterns:
                    if fnmatchcase(name, pattern):
                        pages[pattern][name.removeprefix(pattern.partition("*")[0])] = page
        return list(pages.values())


def _parts(recipe: DebianRecipe, language: str) -> Iterator[tuple[PackagePart | IndexPart, list[str]]]:
    """Each part that has the language, with the locales to read from it."""
    for number, part in enumerate(recipe.parts):
        if not part.format.endswith("-messages"):
            languages = list(dict.fromkeys([ENGLISH, language]))
        else:
            # gettext has no English catalogue. The English messages are the keys of the other catalogues.
            languages = list(recipe.translations) if language == ENGLISH else [language]
        locales = [locale for code in languages if (locale := recipe.locale(number, code))]
        if len(locales) == len(languages):
            yield part, locales


def _patterns(part: PackagePart, locales: list[str]) -> dict[DebianFile, list[str]]:
    """What to read from each package, which may have several locales."""
    patterns: dict[DebianFile, list[str]] = {}
    for locale in locales:
        for package in part.files(locale):
            patterns.setdefault(package, []).append(part.pattern(locale))
    return patterns


def _messages(part: ProgramPart, package: Unpacked, patterns: list[str]) -> Iterator[Segment]:
    members = package.select(patterns, part.scenarios)
    names = [name for name in members if any(fnmatchcase(name, pattern) for pattern in patterns)]
    catalogues = {name: members.pop(name) for name in names}
    if part.format == "wesnoth-messages":
        return messages.wesnoth(catalogues, scripts=members)
    if part.format == "freeciv-messages":
        return messages.freeciv(catalogues)
    return messages.libreoffice(catalogues)
