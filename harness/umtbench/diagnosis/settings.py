"""The keys of `bench diagnose`."""

import os
from typing import Annotated

from pydantic import AfterValidator, Field, field_validator

from umtbench.common.config import Config
from umtbench.sources.arguments import FileArgument
from umtbench.sources.interface import LanguageCode
from umtbench.sources.textfile import TextFile


def _check_regular(file: TextFile) -> TextFile:
    """A corpus is read several times, so it cannot be a pipe."""
    # Unlike Path's methods, these give False for text that is too long to be a path.
    if file.file and not os.path.isfile(file.file):  # noqa: PTH113
        cause = "is not a regular file" if os.path.exists(file.file) else "does not exist"  # noqa: PTH110
        raise ValueError(f"{file.file} {cause}; name a file with a sentence on each line")
    return file


CorpusFile = Annotated[FileArgument, AfterValidator(_check_regular)]


class DiagnoseSettings(Config):
    """Two monolingual corpora."""

    src: CorpusFile = Field(description="The source language's text, one sentence a line.")
    trg: CorpusFile = Field(description="The target language's text.")
    pair: tuple[LanguageCode, LanguageCode] = Field(description="Their languages, as fr-en or pt-BR,en.")

    @field_validator("pair", mode="before")
    @classmethod
    def _split_pair(cls, pair: object) -> object:
        codes = pair.split("," if "," in pair else "-") if isinstance(pair, str) else pair
        if not isinstance(codes, list | tuple) or len(codes) != 2 or codes[0] == codes[1] or not all(codes):
            raise ValueError("write two different languages as fr-en, or as pt-BR,en if one has a hyphen")
        return codes
