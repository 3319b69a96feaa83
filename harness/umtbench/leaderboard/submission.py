"""What `submission.json` and `keeper.json` hold. Nothing in a submission is trusted until it is checked."""

import datetime
import json
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, FiniteFloat, StringConstraints, model_validator

from umtbench.common import digest
from umtbench.common.config import MAX_YAML_BYTES, Config, parse
from umtbench.common.errors import InputError
from umtbench.common.text import read_bounded
from umtbench.prepare.model import PreparedCell
from umtbench.results.model import Cost, SystemDescription
from umtbench.runtimes.calls import FailureStatus
from umtbench.runtimes.machine import Machine

FORMAT = 1
SEEDS = (1, 2, 3)
SUBMISSION, KEEPER = "submission.json", "keeper.json"

Hash = Annotated[str, StringConstraints(pattern=rf"^[0-9a-f]{{{digest.LENGTH}}}$")]


class SubmittedSystem(Config, SystemDescription, frozen=True):
    name: str = Field(min_length=1)
    image: str | None
    """The digest of its image, if it ran in containers."""


class Claim(Config):
    bleu: FiniteFloat
    chrf: FiniteFloat
    ter: FiniteFloat | None
    bli: FiniteFloat | None


class Run(Config):
    """A full run: its last stage on the headline test, and its first lexicon."""

    failure: FailureStatus | None = None
    output: Hash | None = None
    lexicon: Hash | None = None
    scores: Claim | None = None

    @model_validator(mode="after")
    def _failed_or_scored(self) -> Self:
        if [self.output is None, self.scores is None] != [self.failure is not None] * 2:
            raise ValueError("a run has either a `failure`, or an `output` and `scores`")
        return self


class SubmittedCell(Config):
    data: dict[str, Hash]
    runs: dict[Annotated[int, Field(ge=SEEDS[0], le=SEEDS[-1])], Run] = Field(min_length=1)
    """By seed."""


class Submission(Config):
    format: int
    suite: str
    tier: str
    system: SubmittedSystem
    by: str | None
    date: datetime.date
    command: str
    machines: list[Machine]
    cost: Cost
    signatures: list[str]
    statistics: bool
    """Whether its files hold per-sentence and per-word figures in place of text."""
    cells: dict[str, SubmittedCell] = Field(min_length=1)


class Keeper(Config):
    """The submissions that the keeper ran. It lies outside them, so that none can vouch for itself."""

    format: int = FORMAT
    entries: dict[str, Hash] = Field(default_factory=dict)
    """By folder: the hash of what its `submission.json` says."""

    @classmethod
    def of(cls, board: Path) -> Self:
        path = board / KEEPER
        return parse(cls, read_json(path), path) if path.exists() else cls()


def data_hashes(data: PreparedCell) -> dict[str, str]:
    """Of all the text that a run's scores depend on."""
    test, dictionary = data.tests["test"][0], data.dictionaries.get("test")
    texts = data.training | {"test": test.source}
    texts |= {f"reference {number}": text for number, text in enumerate(test.references, 1)}
    if dictionary:
        texts |= {"dictionary words": dictionary.words, "dictionary translations": dictionary.translations}
    return {name: text.id for name, text in texts.items()}


def file_of(name: str, *, statistics: bool) -> str:
    return f"statistics/{name}.tsv.gz" if statistics else f"outputs/{name}.txt.gz"


def plain_file(path: Path) -> Path:
    """A link could lead to the references, and reading a pipe would never end."""
    if path.is_symlink() or path.parent.is_symlink() or not path.is_file():
        raise InputError(f"{path} is missing, or is not a plain file")
    return path


def read_json(path: Path) -> dict[str, Any]:
    try:
        data = json.loads("\n".join(read_bounded(plain_file(path), MAX_YAML_BYTES)))
        json.dumps(data, ensure_ascii=False).encode()  # A lone surrogate could not be written to a page.
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid JSON: {error}") from None
    if not isinstance(data, dict) or not isinstance(data.get("format"), int):
        raise InputError(f"{path} has no whole number for its `format`, so `bench submit` did not write it")
    if (version := data["format"]) > FORMAT:
        raise InputError(f"{path} has format {version}, written by a newer umtbench; upgrade to read it")
    return data
