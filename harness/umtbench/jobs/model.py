"""What is stored about jobs and their steps."""

from collections.abc import Iterable
from datetime import datetime
from typing import Literal, Self

from pydantic import BaseModel, Field, JsonValue

from umtbench.config import Config
from umtbench.prepare.model import PreparedCell, TestSet, WordList
from umtbench.records import Record
from umtbench.scoring import LexiconScore, Scores
from umtbench.settings import Split
from umtbench.store import Text
from umtbench.suite.protocol import CellOutline
from umtbench.system.manifest import Pretraining, Supervision

Until = Literal["end", "lexicon"]
FailureStatus = Literal["failed", "timeout", "out-of-memory", "invalid-output"]
Stats = dict[str, JsonValue]


class SystemSetting(BaseModel, frozen=True):
    """A system with its parameters chosen."""

    name: str
    label: str | None
    description: str
    supervision: Supervision
    pretraining: Pretraining
    baseline: bool
    preset: str | None
    params: dict[str, JsonValue]
    overridden: list[str] = []
    """The parameters that were set by hand."""
    code: str
    origin: str
    """The bundled name or the folder, for `bench translate`."""
    excluded: list[str]
    """The suite's own files, which `code` leaves out if they lie among the system's."""

    @property
    def title(self) -> str:
        return f"{self.name} ({self.label})" if self.label else self.name

    @property
    def is_floor(self) -> bool:
        """Whether this is `copy` run as a baseline, whose scores only repeat every table's floor."""
        return self.baseline and self.origin == "copy"


class Job(Record):
    """What a job is asked to do."""

    id: str
    setting: str
    """The identity of everything but the seed and `until`: jobs that share it are reruns of each other."""
    training: str
    cache: str
    suite: str
    tier: str
    split: Split
    system: SystemSetting
    cell: CellOutline
    data: PreparedCell
    tokenize: str | None
    floors: dict[str, Scores]
    """By test: the scores of copying the source."""
    seed: int
    until: Until
    runtime: str
    warnings: list[str]
    planned: datetime

    @property
    def tests(self) -> list[TestSet]:
        return self.data.tests[self.split]

    @property
    def dictionary(self) -> WordList | None:
        return self.data.dictionaries.get(self.split)

    @property
    def title(self) -> str:
        return f"{self.system.title} {self.cell.id} seed {self.seed}" + " (lexicon)" * (
            self.until == "lexicon"
        )


class Usage(BaseModel, frozen=True):
    seconds: float = 0
    cpu_seconds: float = 0
    peak_memory: int = 0
    """In bytes, over the whole process tree."""

    @classmethod
    def total(cls, steps: Iterable[Self]) -> Self:
        """The cost of steps that ran one after another."""
        steps = list(steps)
        return cls(
            seconds=sum(step.seconds for step in steps),
            cpu_seconds=sum(step.cpu_seconds for step in steps),
            peak_memory=max((step.peak_memory for step in steps), default=0),
        )


class Stage(Config):
    """An entry of `stages.json`."""

    name: str = Field(min_length=1)
    translate: bool = False
    lexicon: bool = False


class Step(Record):
    """One command that ran to a good end."""

    id: str
    name: str
    usage: Usage = Usage()
    threads: int | None = None
    log: str | None = None
    stats: Stats = Field(default_factory=dict)
    warnings: list[str] = Field(default_factory=list)
    edited: bool = False
    """The system's files changed while it ran, so no later run may take it for finished."""


class Training(Step):
    stages: list[Stage]


class Translation(Step):
    output: Text


class Scored(Record):
    scores: Scores
    warnings: list[str]


class TestResult(BaseModel):
    stage: str
    test: str
    translation: Translation
    scored: Scored


class LexiconResult(BaseModel):
    stage: str
    translation: Translation
    score: LexiconScore


class Failure(BaseModel):
    status: FailureStatus
    step: str
    cause: str
    usage: Usage = Usage()
    log: str | None = None
    log_tail: str = ""


class Outcome(Record):
    """How a job ended. One that failed keeps no score."""

    failure: Failure | None = None
    training: Training | None = None
    tests: list[TestResult] = Field(default_factory=list)
    lexicons: list[LexiconResult] = Field(default_factory=list)

    @property
    def steps(self) -> list[Step]:
        results: list[LexiconResult | TestResult] = [*self.lexicons, *self.tests]
        steps = [*filter(None, [self.training]), *(result.translation for result in results)]
        return list({step.id: step for step in steps}.values())

    @property
    def stands(self) -> bool:
        """Whether the job need not run again."""
        return self.failure is None and not any(step.edited for step in self.steps)

    @property
    def usage(self) -> Usage:
        failed = [self.failure.usage] if self.failure else []
        return Usage.total([step.usage for step in self.steps] + failed)


class StepFailed(Exception):
    def __init__(self, failure: Failure) -> None:
        super().__init__(f"{failure.status} at {failure.step}: {failure.cause}")
        self.failure = failure
