"""Extracting clean documents from fetched files: a language's pairs with English, or English alone."""

from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from pathlib import Path

from umtbench.common.errors import InputError
from umtbench.sources.debian import descriptions, docbook_pages, help_pages, messages
from umtbench.sources.debian.archives import read_members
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


def files_needed(recipe: DebianRecipe, language: str) -> list[DebianFile]:
    """The files that `extract` reads for this language, and no others."""
    files = []
    for part, locales in _parts(recipe, language):
        for locale in locales:
            files += part.files(locale)
    return list(dict.fromkeys(files))


def extract(recipe: DebianRecipe, language: str, files: FetchedFiles) -> Documents:
    """Documents whose rows are (translation, English), or (English,) if `language` is English."""
    documents = group_rows(_rows(recipe, language, files))
    if not documents:
        raise InputError(f"found no {language} text in {', '.join(map(str, files.values()))}")
    return documents


def _rows(recipe: DebianRecipe, language: str, files: FetchedFiles) -> Iterator[tuple[str, TextRow]]:
    for part, locales in _parts(recipe, language):
        for segment in _segments(part, locales, files):
            english = one_line(segment.english)
            if language != ENGLISH:
                script = recipe.script(language)
                translation = one_line(segment.translation)
                if is_translated(english, translation, script):
                    yield segment.document, (without_inner_spaces(translation, script), english)
            elif has_words(english):
                yield segment.document, (english,)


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


def _segments(part: PackagePart | IndexPart, locales: list[str], files: FetchedFiles) -> Iterator[Segment]:
    if isinstance(part, IndexPart):
        indexes = [files[part.files(locale)[0]] for locale in locales]
        yield from descriptions.segments(indexes[0], indexes[-1], locales[-1])
    elif part.format == "libreoffice-help":
        pages = _pages(part, locales, files)
        yield from help_pages.segments(pages[0], pages[-1])
    elif isinstance(part, DocBookPart):
        pages = _pages(part, locales, files)
        yield from docbook_pages.segments(part.packages[0], pages[0], pages[-1])
    elif isinstance(part, ProgramPart):
        for package, patterns in _patterns(part, locales).items():
            yield from _messages(part, files[package], patterns)


def _pages(part: PackagePart, locales: list[str], files: FetchedFiles) -> list[dict[str, bytes]]:
    """The pages of each locale, by their path below that locale's folder."""
    pages: dict[str, dict[str, bytes]] = {part.pattern(locale): {} for locale in locales}
    for package, patterns in _patterns(part, locales).items():
        for name, page in read_members(files[package], patterns).items():
            for pattern in patterns:
                if fnmatchcase(name, pattern):
                    pages[pattern][name.removeprefix(pattern.partition("*")[0])] = page
    return list(pages.values())


def _patterns(part: PackagePart, locales: list[str]) -> dict[DebianFile, list[str]]:
    """What to read from each package, so that a package with several locales is unpacked once."""
    patterns: dict[DebianFile, list[str]] = {}
    for locale in locales:
        for package in part.files(locale):
            patterns.setdefault(package, []).append(part.pattern(locale))
    return patterns


def _messages(part: ProgramPart, package: Path, patterns: list[str]) -> Iterator[Segment]:
    members = read_members(package, patterns, part.scenarios)
    names = [name for name in members if any(fnmatchcase(name, pattern) for pattern in patterns)]
    catalogues = {name: members.pop(name) for name in names}
    if part.format == "wesnoth-messages":
        return messages.wesnoth(catalogues, scripts=members)
    if part.format == "freeciv-messages":
        return messages.freeciv(catalogues)
    return messages.libreoffice(catalogues)
