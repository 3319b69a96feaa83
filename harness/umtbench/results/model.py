"""The stored records of jobs and their steps."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, JsonValue

from umtbench.common import digest
from umtbench.common.config import Config
from umtbench.common.records import Record
from umtbench.common.store import Text
from umtbench.prepare.model import PreparedCell, TestSet, WordList
from umtbench.results.system_records import SystemSetting
from umtbench.runtimes.calls import FailureStatus, Limits, Usage
from umtbench.runtimes.machine import Machine
from umtbench.scoring import LexiconScore, Scores
from umtbench.scoring.metrics import Metric, Scoring
from umtbench.scoring.metrics.external import ExternalMetric, MetricDescription
from umtbench.scoring.metrics.registry import built_in_metric
from umtbench.scoring.normalizing import NORMALIZED
from umtbench.scoring.subsets import Subset
from umtbench.settings import Split
from umtbench.suite.model import Suite
from umtbench.suite.protocol import CellOutline
from umtbench.suite.sweep import Sweep

Until = Literal["end", "lexicon"]
Stats = dict[str, JsonValue]

# The counts in a command's {stats} that the harness adds up, with their titles.
TOKEN_COUNTS = {"requests": "Requests", "input_tokens": "Input tokens", "output_tokens": "Output tokens"}
REPLY_COUNTS = {
    "replies_with_preamble": "With a preamble",
    "replies_with_several_lines": "Several lines",
    "replies_empty": "Empty",
    "replies_cut_off": "Cut off",
}
_MAX_COUNT = 2**63


class Point(BaseModel, frozen=True):
    """A job's position in a sweep."""

    sweep: Sweep
    values: dict[str, JsonValue]
    repeat: int
    pool: dict[str, Text]
    """The cell's training text, from which the job's was drawn."""
    base: dict[str, JsonValue]
    """The system's parameters before the sweep set any."""
    unknown: dict[str, float]
    """By test: the percentage of its source's words that the job's source side lacks."""

    @property
    def title(self) -> str:
        return self.sweep.title(self.values)

    @property
    def key(self) -> list[object]:
        return [self.sweep.name, self.values, self.repeat]


class SuiteOutline(Record):
    """Every cell and sweep of a suite's tier, whether it was run or not."""

    cells: list[CellOutline] = Field(default_factory=list)
    sweeps: list[Sweep] = Field(default_factory=list)
    metric: str = "bleu"
    """The name of the headline metric."""

    @classmethod
    def of(cls, suite: Suite, metric: str = "bleu") -> Self:
        cells = [CellOutline.of(cell, suite) for cell in suite.cells]
        return cls(cells=cells, sweeps=list(suite.sweep), metric=metric)


class FileHashes(Record):
    """The hashes behind a system's `code`, by which a later run can name the file that changed."""

    files: dict[str, str]


class Job(Record):
    """The description of one job: a system, a cell and a seed."""

    id: str
    setting: str
    """The identity of everything but the seed and `until`: jobs that share it are reruns of each other."""
    training: str
    cache: str
    translate_cache: str = ""
    """The cache in which jobs with the same model find each other's outputs. Earlier releases had none."""
    suite: str
    tier: str
    split: Split
    system: SystemSetting
    cell: CellOutline
    data: PreparedCell
    tokenize: str | None
    lowercase: bool = False
    normalize: bool = False
    """Release 0.1.0 did not normalise."""
    floors: dict[str, Scores]
    """By test: the scores of copying the source."""
    seed: int
    until: Until
    runtime: str
    warnings: list[str]
    planned: datetime
    """The time of the last run that included this job."""
    asked: datetime | None = None
    """For a job that last ran as a baseline: when a run last named its system in `system=`."""
    suite_file: str = ""
    command: str = ""
    """The last `bench run` that asked for this job, without `out=`."""
    point: Point | None = None

    @property
    def last_asked(self) -> datetime | None:
        return self.asked if self.system.baseline else self.planned

    @property
    def given_seed(self) -> int:
        """The value of `{seed}`. If the system does not use the seed, every job has that of the first."""
        return self.seed if self.system.takes_seed else 1

    @property
    def caches(self) -> list[str]:
        return [name for name in (self.cache, self.translate_cache) if name]

    @property
    def slot(self) -> str:
        """Of the jobs that share a slot, only the newest setting is shown in the results."""
        point = self.point.key if self.point else []
        name, label = self.system.name, self.system.label
        return digest.of_values(self.suite, self.tier, self.split, name, label, self.cell.id, point)

    @property
    def tests(self) -> list[TestSet]:
        return self.data.tests[self.split]

    def test(self, name: str) -> TestSet:
        return next(test for test in self.tests if test.name == name)

    @property
    def floor(self) -> Scores:
        """The scores of copying the source on the headline test."""
        return self.floors[self.tests[0].name]

    @property
    def dictionary(self) -> WordList | None:
        return self.data.dictionaries.get(self.split)

    @property
    def teachable(self) -> float | None:
        """The percentage of the dictionary's entries that the training text could have taught."""
        return self.data.teachable.get(self.split)

    @property
    def title(self) -> str:
        which = f"repeat {self.point.repeat}" if self.point else f"seed {self.seed}"
        title = f"{self.system.title} {self.place} {which}"
        return f"{title} (lexicon)" if self.until == "lexicon" else title

    @property
    def place(self) -> str:
        return f"{self.cell.id} {self.point.title}" if self.point else self.cell.id

    @property
    def repeat(self) -> int:
        return self.point.repeat if self.point else self.seed

    @property
    def scoring(self) -> Scoring:
        return Scoring(self.tokenize, self.lowercase, self.normalize, self.cell.languages[1])


class Stage(Config):
    """An entry of `stages.json`."""

    name: str = Field(min_length=1)
    translate: bool = False
    lexicon: bool = False


class Step(Record):
    """One command that succeeded."""

    id: str
    name: str
    usage: Usage = Usage()
    limits: Limits | None = None
    machine: Machine | None = None
    log: str | None = None
    stats: Stats = Field(default_factory=dict)
    warnings: list[str] = Field(default_factory=list)
    discarded: list[str] = Field(default_factory=list)
    """The files that the command wrote where the contract does not allow it."""
    edited: bool = False
    """True if the system's files changed while it ran. Only release 0.1.0, with no snapshots, sets this."""


def add_counts(steps: Iterable[Step]) -> dict[str, int]:
    """Add up each count that any of the steps reported as a whole number."""
    totals: dict[str, int] = {}
    for step in steps:
        for name in TOKEN_COUNTS | REPLY_COUNTS:
            if type(count := step.stats.get(name)) is int and 0 <= count < _MAX_COUNT:
                totals[name] = totals.get(name, 0) + count
    return totals


class Training(Step):
    stages: list[Stage]


class Translation(Step):
    output: Text
    given: str = ""
    """The hash of the model's content and of all else that the command got. Earlier releases had none."""


class Scored(Record):
    scores: Scores
    warnings: list[str]
    untranslated: float | None = None
    """The percentage of the output's words that are only copied. Release 0.1.0 did not store it."""
    in_target_script: bool | None = None


class HeadlineScores(Record):
    """The scores that are computed only at the last stage on the headline test, since some are slow."""

    id: str
    """The name of the file of per-sentence statistics."""
    ter: float | None
    ter_signature: str
    warnings: list[str] = Field(default_factory=list)
    """The reasons why any metric is left out."""


class AddedScore(Record):
    """One output's score by a metric of `metrics=`."""

    id: str
    """The hash of the metric's version and of the texts. It is empty if the metric's command failed."""
    name: str
    external: MetricDescription | None = None
    """None for a built-in metric."""
    score: float | None = None
    floor: float | None = None
    """The score of copying the source."""
    signature: str = ""
    statistics: Text | None = None
    """A line of numbers for each sentence, with tabs between them."""
    warnings: list[str] = Field(default_factory=list)

    @property
    def metric(self) -> Metric | None:
        """None for a built-in metric that this version lacks."""
        if self.external is None:
            return built_in_metric(self.name)
        # The signature may name a model or a library that differs between two merged folders.
        reported = self.signature.partition("|")[2].removesuffix(f"|{NORMALIZED}")
        version = digest.of_values(self.external.version, reported)
        return ExternalMetric(self.external.model_copy(update={"version": version}))


class Subsets(Record):
    """Scores on random subsets of the headline test."""

    scores: list[Subset]
    variants: str


class TestResult(BaseModel):
    stage: str
    test: str
    translation: Translation
    scored: Scored
    measured: HeadlineScores | None = None
    subsets: Subsets | None = None
    added: dict[str, AddedScore] = Field(default_factory=dict)
    """By the metric's name. These are no part of the job's identity, so a finished job can get more."""

    @property
    def bleu(self) -> float:
        return self.scored.scores.bleu

    @property
    def warnings(self) -> list[str]:
        records: list[Scored | HeadlineScores | AddedScore | None] = [self.scored, self.measured]
        records += self.added.values()
        return list(dict.fromkeys(warning for record in records if record for warning in record.warnings))

    def added_score(self, metric: Metric) -> AddedScore | None:
        added = self.added.get(metric.name)
        return added if added and added.metric == metric else None

    def score(self, metric: Metric) -> float | None:
        if added := self.added_score(metric):
            return added.score
        ter = self.measured.ter if self.measured else None
        return {"bleu": self.bleu, "chrf": self.scored.scores.chrf, "ter": ter}.get(metric.name)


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
    disk_full: bool = False


class Outcome(Record):
    """How a job ended. A failed job has no scores."""

    failure: Failure | None = None
    training: Training | None = None
    tests: list[TestResult] = Field(default_factory=list)
    lexicons: list[LexiconResult] = Field(default_factory=list)

    @property
    def steps(self) -> list[Step]:
        results: list[LexiconResult | TestResult] = [*self.lexicons, *self.tests]
        steps: list[Step] = [self.training] if self.training else []
        steps += [result.translation for result in results]
        return list({step.id: step for step in steps}.values())

    @property
    def is_reusable(self) -> bool:
        """True if the job need not run again."""
        return self.failure is None and not any(step.edited for step in self.steps)

    @property
    def limits(self) -> Limits | None:
        """The limits of the failed step, or of the first command if no step failed."""
        steps: Sequence[Step | Failure] = [self.failure, *self.steps] if self.failure else self.steps
        return next((step.limits for step in steps if step.limits), None)

    @property
    def lacks_added_score(self) -> bool:
        """True if the command of a metric failed on one of its outputs."""
        return any(not added.id for result in self.tests for added in result.added.values())

    @property
    def usage(self) -> Usage:
        failed = [self.failure.usage] if self.failure else []
        return Usage.total([step.usage for step in self.steps] + failed)


class Cost(Usage, frozen=True):
    gpu_seconds: float = 0
    """The time for which GPUs were reserved, summed over the GPUs."""
    counts: dict[str, Annotated[int, Field(ge=0, lt=_MAX_COUNT**2)]] = Field(default_factory=dict)
    """The requests, tokens and irregular replies that the system reported."""

    @classmethod
    def of(cls, outcomes: Sequence[Outcome]) -> Self:
        """Jobs can share a training or a translation, which is counted once."""
        done = {step.id: step for outcome in outcomes for step in outcome.steps}
        steps: list[Step | Failure] = [*done.values(), *(o.failure for o in outcomes if o.failure)]
        gpu_seconds = sum(step.usage.seconds * len(step.limits.gpus) for step in steps if step.limits)
        usage = Usage.total(step.usage for step in steps)
        return cls(**dict(usage), gpu_seconds=gpu_seconds, counts=add_counts(done.values()))


class StepFailed(Exception):
    def __init__(self, failure: Failure) -> None:
        super().__init__(f"{failure.status} at {failure.step}: {failure.cause}")
        self.failure = failure
