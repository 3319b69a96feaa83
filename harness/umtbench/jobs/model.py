"""What is stored about jobs and their steps."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field, JsonValue

from umtbench.calls import FailureStatus, Limits, Usage
from umtbench.config import Config
from umtbench.containers.images import Image
from umtbench.prepare.model import PreparedCell, TestSet, WordList
from umtbench.records import Record
from umtbench.scoring import LexiconScore, Scores
from umtbench.settings import Runtime, Split
from umtbench.store import Text
from umtbench.suite.protocol import CellOutline
from umtbench.system.manifest import Pretraining, Supervision

Until = Literal["end", "lexicon"]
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
    image: Image | None = None
    gpus: int = 0

    @property
    def track(self) -> str:
        """Systems are ranked only within a track."""
        supervision = "supervised" if self.supervision == "bitext" else "unsupervised"
        text = self.pretraining.replace("-", " ")
        return supervision if text == "none" else f"{supervision}, pretrained on {text} text"

    @property
    def version(self) -> list[object]:
        """What runs, and on what kind of device."""
        return [self.code, self.image and self.image.id, self.gpus]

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
    runtime: Runtime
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
    limits: Limits | None = None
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
    limits: Limits | None = None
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
    def limits(self) -> Limits | None:
        """Those of the step that failed, or else of the first command."""
        steps: list[Step | Failure] = [*filter(None, [self.failure]), *self.steps]
        return next((step.limits for step in steps if step.limits), None)

    @property
    def usage(self) -> Usage:
        failed = [self.failure.usage] if self.failure else []
        return Usage.total([step.usage for step in self.steps] + failed)


class StepFailed(Exception):
    def __init__(self, failure: Failure) -> None:
        super().__init__(f"{failure.status} at {failure.step}: {failure.cause}")
        self.failure = failure
