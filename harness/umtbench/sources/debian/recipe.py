"""The value of a corpus's `debian` key: the files that hold its text, and the hash of that text."""

from dataclasses import dataclass
from typing import Annotated, Literal, Self

import regex
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    field_validator,
    model_validator,
)

from umtbench.sources.debian.cleaning import script_pattern

ENGLISH = "en"


def _check_script(script: str) -> str:
    try:
        script_pattern(script)
    except regex.error:
        raise ValueError(f"{script!r} is not a Unicode script, such as Latin or Cyrillic") from None
    return script


_Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9{][A-Za-z0-9{}.+_@-]*$")]
_Script = Annotated[str, AfterValidator(_check_script)]
_Sha256 = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]


@dataclass(frozen=True)
class Package:
    """A binary package, in any version. `version` is the one that was pinned."""

    name: str
    version: str

    def __str__(self) -> str:
        return f"{self.name}_{self.version}_all.deb"


@dataclass(frozen=True)
class Index:
    """An index file of the archive, by its path under `dists/RELEASE/` without a compression suffix."""

    path: str

    def __str__(self) -> str:
        return self.path.rpartition("/")[2]


DebianFile = Package | Index


class _RecipeKeys(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class PackagePart(_RecipeKeys):
    """Text inside packages. `{locale}` is replaced in `members` and in `packages`."""

    format: str
    packages: tuple[_Name, ...] = Field(min_length=1)
    version: str
    members: str

    def files(self, locale: str) -> list[DebianFile]:
        # The locale pt_BR is in a package named pt-br, and sr@latin is in the package of sr.
        suffix = locale.partition("@")[0].lower().replace("_", "-")
        return [Package(name.replace("{locale}", suffix), self.version) for name in self.packages]

    def pattern(self, locale: str) -> str:
        return self.members.replace("{locale}", locale)


class ProgramPart(PackagePart):
    """The help pages or the messages of a program."""

    format: Literal["libreoffice-help", "libreoffice-messages", "wesnoth-messages", "freeciv-messages"]
    scenarios: tuple[str, ...] = ()
    """Patterns of the Wesnoth scripts that tell which scenario a message belongs to."""


class DocBookPart(PackagePart):
    """A manual whose translations are generated from its English pages."""

    format: Literal["docbook-html"]
    locales: dict[str, _Name] = {}
    """This part's name for a language, where it differs from the recipe's."""


class IndexPart(_RecipeKeys):
    """Package descriptions, from the archive's own translation indexes."""

    format: Literal["descriptions"]
    index: str

    def files(self, locale: str) -> list[DebianFile]:
        return [Index(self.index.replace("{locale}", locale))]


_Part = Annotated[ProgramPart | DocBookPart | IndexPart, Field(discriminator="format")]


class Translation(_RecipeKeys):
    """A language that only some parts may have. Listing it changes no other language's text."""

    script: _Script
    locales: tuple[_Name | None, ...]
    """Each part's name for the language, or None if the part lacks it."""
    sha256: _Sha256 | None = None


class DebianRecipe(_RecipeKeys):
    """English text and its translations, as one Debian release ships them."""

    release: _Name
    translations: dict[_Name, _Script] = Field(min_length=1)
    """Languages that every part has, with their scripts. Their gettext catalogues give the English text."""
    more_translations: dict[_Name, Translation] = {}
    locales: dict[str, _Name] = {}
    """The packages' name for a language, where it is not the language's code."""
    parts: tuple[_Part, ...] = Field(min_length=1)
    snapshot: str | None = None
    """The address of an archive that never changes. It is tried last."""
    sha256: dict[str, _Sha256] = {}
    """The hash of each language's extracted text: of its pairs with English, and of English alone."""

    @field_validator("translations")
    @classmethod
    def _check_translations(cls, translations: dict[str, str]) -> dict[str, str]:
        if ENGLISH in translations:
            raise ValueError("English is the original; list only the languages it is translated into")
        return translations

    @model_validator(mode="after")
    def _check_more_translations(self) -> Self:
        for language, translation in self.more_translations.items():
            if language in (ENGLISH, *self.translations):
                raise ValueError(f"more_translations: the corpus already has '{language}'")
            if len(translation.locales) != len(self.parts):
                raise ValueError(f"more_translations.{language}: give one locale, or null, for each part")
            if not any(translation.locales):
                raise ValueError(f"more_translations.{language}: no part has this language")
        return self

    def script(self, language: str) -> str:
        translation = self.more_translations.get(language)
        return translation.script if translation else self.translations[language]

    def pin(self, language: str) -> str | None:
        translation = self.more_translations.get(language)
        return translation.sha256 if translation else self.sha256.get(language)

    def locale(self, part_number: int, language: str) -> str | None:
        """A part's name for the language, or None if the part lacks it."""
        if translation := self.more_translations.get(language):
            return translation.locales[part_number]
        part = self.parts[part_number]
        names = self.locales | (part.locales if isinstance(part, DocBookPart) else {})
        return names.get(language, language)
