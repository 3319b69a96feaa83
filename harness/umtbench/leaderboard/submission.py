"""The formats of `submission.json` and `keeper.json`. Nothing in a submission is trusted until checked."""

import datetime
import json
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, FiniteFloat, StringConstraints, model_validator

from umtbench.common import digest
from umtbench.common.config import MAX_YAML_BYTES, Config, parse
from umtbench.common.errors import InputError
from umtbench.common.text import read_bounded
from umtbench.common.written import KEEPER
from umtbench.prepare.model import PreparedCell
from umtbench.results.model import Cost
from umtbench.results.system_records import SystemDescription
from umtbench.runtimes.calls import FailureStatus
from umtbench.runtimes.machine import Machine

FORMAT = 1
SEEDS = (1, 2, 3)

Hash = Annotated[str, StringConstraints(pattern=rf"^[0-9a-f]{{{digest.LENGTH}}}$")]


class SubmittedSystem(Config, SystemDescription, frozen=True):
    name: str = Field(min_length=1)
    image: str | None
    """The digest of the system's image, if the system ran in containers."""


class ClaimedScores(Config):
    bleu: FiniteFloat
    chrf: FiniteFloat
    ter: FiniteFloat | None
    bli: FiniteFloat | None


class SubmittedRun(Config):
    """One seed of one cell: the last stage's output on the headline test, and the first lexicon."""

    failure: FailureStatus | None = None
    output: Hash | None = None
    lexicon: Hash | None = None
    scores: ClaimedScores | None = None

    @model_validator(mode="after")
    def _failed_or_scored(self) -> Self:
        has_failed = self.failure is not None
        if (self.output is None) != has_failed or (self.scores is None) != has_failed:
            raise ValueError("a run has either a `failure`, or an `output` and `scores`")
        return self


class SubmittedCell(Config):
    data: dict[str, Hash]
    runs: dict[Annotated[int, Field(ge=SEEDS[0], le=SEEDS[-1])], SubmittedRun] = Field(min_length=1)
    """The key is the seed."""
    same_for_any_seed: bool = False

    @model_validator(mode="after")
    def _is_one_run(self) -> Self:
        if self.same_for_any_seed and len(self.runs) > 1:
            raise ValueError("a cell with `same_for_any_seed` has one run")
        return self

    @property
    def seeds(self) -> int:
        """The number of the board's seeds that its runs stand for."""
        return len(SEEDS) if self.same_for_any_seed else len(self.runs)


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
    """True if the packed files hold numbers for each sentence or word, instead of text."""
    cells: dict[str, SubmittedCell] = Field(min_length=1)
    preparation: int = 1
    """The version of the rules that prepared the text."""


class KeeperList(Config):
    """The submissions that the board's keeper ran. This is a separate file, so none can add itself."""

    format: int = FORMAT
    entries: dict[str, Hash] = Field(default_factory=dict)
    """The hash of the data in each `submission.json`, by the name of the submission's folder."""

    @classmethod
    def read(cls, board: Path) -> Self:
        path = board / KEEPER
        return parse(cls, read_json(path), path) if path.exists() else cls()


def describe_origin(submission: Submission, *, by_keeper: bool) -> str:
    if submission.system.imported:
        return f"Imported outputs, {'filed by the keeper' if by_keeper else 'self-reported'}"
    container = f"{'in' if submission.system.image else 'without'} a container"
    origin = f"Rerun by the keeper, {container}" if by_keeper else "Self-reported"
    return f"{origin}, with the network" if submission.system.network else origin


def data_hashes(data: PreparedCell) -> dict[str, str]:
    """Return the hash of each text that a run's scores depend on."""
    test, dictionary = data.tests["test"][0], data.dictionaries.get("test")
    texts = data.training | {"test": test.source}
    texts |= {f"reference {number}": text for number, text in enumerate(test.references, 1)}
    if dictionary:
        texts |= {"dictionary words": dictionary.words, "dictionary translations": dictionary.translations}
    return {name: text.id for name, text in texts.items()}


def packed_file(name: str, *, statistics: bool) -> str:
    return f"statistics/{name}.tsv.gz" if statistics else f"outputs/{name}.txt.gz"


def check_plain_file(path: Path) -> Path:
    """Refuse a link, which could point to the references, and a pipe, which could block for ever."""
    if path.is_symlink() or path.parent.is_symlink() or not path.is_file():
        raise InputError(f"{path} is missing, or is not a plain file")
    return path


def read_json(path: Path) -> dict[str, Any]:
    try:
        data = json.loads("\n".join(read_bounded(check_plain_file(path), MAX_YAML_BYTES)))
        json.dumps(data, ensure_ascii=False).encode()  # A lone surrogate could not be written to a page.
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid JSON: {error}") from None
    if not isinstance(data, dict) or not isinstance(data.get("format"), int):
        raise InputError(f"{path} has no whole number for its `format`, so `bench submit` did not write it")
    if (version := data["format"]) > FORMAT:
        raise InputError(f"{path} has format {version}, written by a newer umtbench; upgrade to read it")
    return data
