"""Extracting clean documents from fetched files: a language's pairs with English, or English alone."""

from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from pathlib import Path

from umtbench.common.errors import InputError
from umtbench.sources.debian import descriptions, help_pages, messages
from umtbench.sources.debian.archives import read_members
from umtbench.sources.debian.cleaning import has_words, is_translated, one_line
from umtbench.sources.debian.documents import Documents, Segment, group_rows
from umtbench.sources.debian.recipe import ENGLISH, DebianFile, DebianRecipe, IndexPart, PackagePart
from umtbench.sources.interface import TextRow

FetchedFiles = Mapping[DebianFile, Path]


def files_needed(recipe: DebianRecipe, language: str) -> list[DebianFile]:
    """The files that `extract` reads for this language, and no others."""
    files = []
    for part in recipe.parts:
        for locale in _locales(recipe, part, language):
            files += part.files(locale)
    return list(dict.fromkeys(files))


def extract(recipe: DebianRecipe, language: str, files: FetchedFiles) -> Documents:
    """Documents whose rows are (translation, English), or (English,) if `language` is English."""
    documents = group_rows(_rows(recipe, language, files))
    if not documents:
        raise InputError(f"found no {language} text in {', '.join(map(str, files.values()))}")
    return documents


def _rows(recipe: DebianRecipe, language: str, files: FetchedFiles) -> Iterator[tuple[str, TextRow]]:
    for part in recipe.parts:
        for segment in _segments(part, _locales(recipe, part, language), files):
            english = one_line(segment.english)
            if language != ENGLISH:
                translation = one_line(segment.translation)
                if is_translated(english, translation, recipe.translations[language]):
                    yield segment.document, (translation, english)
            elif has_words(english):
                yield segment.document, (english,)


def _locales(recipe: DebianRecipe, part: PackagePart | IndexPart, language: str) -> list[str]:
    if part.format in ("libreoffice-help", "descriptions"):
        languages = list(dict.fromkeys([ENGLISH, language]))
    else:
        # gettext has no English catalogue. The English messages are the keys of the other catalogues.
        languages = list(recipe.translations) if language == ENGLISH else [language]
    return [recipe.locales.get(language, language) for language in languages]


def _segments(part: PackagePart | IndexPart, locales: list[str], files: FetchedFiles) -> Iterator[Segment]:
    if isinstance(part, IndexPart):
        indexes = [files[part.files(locale)[0]] for locale in locales]
        yield from descriptions.segments(indexes[0], indexes[-1], locales[-1])
    elif part.format == "libreoffice-help":
        pages = [_pages(part, locale, files) for locale in locales]
        yield from help_pages.segments(pages[0], pages[-1])
    else:
        for package in dict.fromkeys(file for locale in locales for file in part.files(locale)):
            patterns = [part.pattern(locale) for locale in locales if package in part.files(locale)]
            yield from _messages(part, files[package], patterns)


def _pages(part: PackagePart, locale: str, files: FetchedFiles) -> dict[str, bytes]:
    pattern = part.pattern(locale)
    folder = pattern.partition("*")[0]
    return {
        name.removeprefix(folder): page
        for package in part.files(locale)
        for name, page in read_members(files[package], [pattern]).items()
    }


def _messages(part: PackagePart, package: Path, patterns: list[str]) -> Iterator[Segment]:
    members = read_members(package, patterns, part.scenarios)
    names = [name for name in members if any(fnmatchcase(name, pattern) for pattern in patterns)]
    catalogues = {name: members.pop(name) for name in names}
    if part.format == "wesnoth-messages":
        return messages.wesnoth(catalogues, scripts=members)
    if part.format == "freeciv-messages":
        return messages.freeciv(catalogues)
    return messages.libreoffice(catalogues)
