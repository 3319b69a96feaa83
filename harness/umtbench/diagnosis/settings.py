"""The keys of `bench diagnose`."""

import os
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, Field, field_validator

from umtbench.common.config import Config, load_yaml
from umtbench.common.errors import InputError
from umtbench.sources.interface import LanguageCode
from umtbench.sources.textfile import TextFile


def _parse_file(value: object) -> object:
    """Accept what a suite accepts: a path, an address, or a mapping of keys."""
    if not isinstance(value, str | Path) or "://" in str(value).partition(" ")[0]:
        return value
    # Unlike Path.is_file, this gives False for text that is too long to be a path.
    if os.path.isfile(Path(value).expanduser()):  # noqa: PTH113
        return value
    if not str(value).startswith("{"):
        cause = "is not a regular file" if Path(value).expanduser().exists() else "does not exist"
        raise ValueError(f"{value} {cause}; name a file with a sentence on each line")
    try:
        return load_yaml(str(value), "the mapping")
    except InputError as error:
        raise ValueError(
            f"write a path, or a mapping such as '{{file: pairs.tsv, column: 1}}' ({error})"
        ) from None


CorpusFile = Annotated[TextFile, BeforeValidator(_parse_file)]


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
