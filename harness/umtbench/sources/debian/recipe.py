"""The value of a corpus's `debian` key: the files that hold its text, and the hash of that text."""

from dataclasses import dataclass
from typing import Annotated, Literal

import regex
from pydantic import BaseModel, ConfigDict, Field, StringConstraints, field_validator

ENGLISH = "en"

_Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9{][A-Za-z0-9{}.+_-]*$")]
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
    """Text inside packages. `{locale}` is replaced in `members`, and in lower case in `packages`."""

    format: str
    packages: tuple[_Name, ...] = Field(min_length=1)
    version: str
    members: str

    def files(self, locale: str) -> list[DebianFile]:
        return [Package(name.replace("{locale}", locale.lower()), self.version) for name in self.packages]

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


class DebianRecipe(_RecipeKeys):
    """English text and its translations, as one Debian release ships them."""

    release: _Name
    translations: dict[_Name, str] = Field(min_length=1)
    """Each language but English, with the Unicode script that it is written in."""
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
        for script in translations.values():
            try:
                regex.compile(rf"\p{{Script={script}}}")
            except regex.error:
                raise ValueError(f"{script!r} is not a Unicode script, such as Latin or Cyrillic") from None
        return translations
