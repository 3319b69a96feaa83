"""Results as flat rows: one for each job, stage and test set."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from pydantic import BaseModel, JsonValue

from umtbench.common import digest
from umtbench.common.store import Text
from umtbench.prepare.model import TestSet
from umtbench.results.model import (
    TOKEN_COUNTS,
    Job,
    LexiconResult,
    Outcome,
    Stats,
    Step,
    SuiteOutline,
    TestResult,
    Until,
    add_counts,
)
from umtbench.runtimes.calls import FailureStatus
from umtbench.scoring.metrics import Metric
from umtbench.stats.bootstrap import ANY_SEED, ROUNDING

COLLAPSED_BLI = 5.0

JobStatus = Literal["ok", "pending"] | FailureStatus


class Row(BaseModel, frozen=True):
    """An object of `bench results format=json`. A figure that does not exist is None."""

    job: str
    suite: str
    tier: str
    split: str
    system: str
    label: str | None
    track: str
    supervision: str
    pretraining: str
    preset: str | None
    params: dict[str, JsonValue]
    cell: str
    pair: str
    condition: str
    seed: int
    until: Until
    sweep: str | None = None
    point: dict[str, JsonValue] = {}
    repeat: int
    lines: dict[str, int]
    stage: str | None = None
    final: bool = False
    test: str | None = None
    headline: bool = False
    status: JobStatus
    bleu: float | None = None
    chrf: float | None = None
    ter: float | None = None
    floor_bleu: float | None = None
    below_floor: bool | None = None
    bli: float | None = None
    coverage: float | None = None
    lexicon_collapsed: bool | None = None
    stage_bli: float | None = None
    seconds: float | None = None
    cpu_seconds: float | None = None
    peak_memory: int | None = None
    threads: int | None = None
    time_limit: float | None = None
    memory_limit: int | None = None
    gpus: int
    bleu_signature: str | None = None
    chrf_signature: str | None = None
    ter_signature: str | None = None
    data: str
    test_data: str | None = None
    pinned: bool
    earlier_data: bool = False
    runtime: str
    image: str | None
    output: str | None = None
    stats: Stats = {}
    warnings: list[str] = []
    failed_step: str | None = None
    error: str | None = None
    log: str | None = None
    log_tail: str | None = None
    metrics: dict[str, float | None] = {}
    metric_signatures: dict[str, str] = {}
    untranslated: float | None = None
    teachable: float | None = None
    source: str | None = None
    references: list[str] = []
    imported: bool = False
    weights: str | None = None
    weights_revision: str | None = None
    weights_hash: str | None = None
    network: bool = False
    same_run_as: str | None = None
    requests: int | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None


def is_collapsed(bli: float) -> bool:
    return bli < COLLAPSED_BLI


def is_below_floor(bleu: float, floor: float) -> bool:
    """True if the score is no better than copying the source, allowing for rounding in either figure."""
    return bleu <= floor + ROUNDING


def test_digest(test: TestSet) -> str:
    return digest.of_values(test.source, test.references)


@dataclass(frozen=True)
class JobResult:
    job: Job
    outcome: Outcome | None
    in_suite: bool = True
    """True if the suite, as last run, has this cell with the same budgets and scoring, and this point."""
    suite: SuiteOutline = field(default_factory=SuiteOutline)
    """The suite as it was last run."""
    folder_warnings: tuple[str, ...] = ()
    """Warnings that concern other jobs of the folder, such as results that this job hides."""
    same_run: tuple["JobResult", ...] = ()
    """The jobs of other seeds that only repeat this one. `distinct_runs` sets this and `is_fixed`."""
    is_fixed: bool = False
    """True if the result does not depend on the seed."""

    @property
    def with_same_run(self) -> list["JobResult"]:
        return [self, *self.same_run]

    @property
    def sample(self) -> int:
        """The seed under which this result enters intervals and tests."""
        return ANY_SEED if self.is_fixed else self.job.repeat

    @property
    def job_warnings(self) -> list[str]:
        return [*self.job.warnings, *self.folder_warnings]

    @property
    def status(self) -> JobStatus:
        if self.outcome is None:
            return "pending"
        return self.outcome.failure.status if self.outcome.failure else "ok"

    @property
    def lexicon(self) -> LexiconResult | None:
        """BLI is taken just after mapping, which is the first stage that gives a lexicon."""
        return self.outcome.lexicons[0] if self.outcome and self.outcome.lexicons else None

    def final(self, test: str) -> TestResult | None:
        results = [result for result in self.outcome.tests if result.test == test] if self.outcome else []
        return results[-1] if results else None

    def at(self, test: str, stage: str) -> TestResult | None:
        results = self.outcome.tests if self.outcome else []
        return next((result for result in results if (result.stage, result.test) == (stage, test)), None)

    @property
    def headline(self) -> TestResult | None:
        return self.final(self.job.tests[0].name)

    @property
    def failed(self) -> bool:
        return self.status not in ("ok", "pending")

    def below_floor(self, result: TestResult) -> bool:
        return is_below_floor(result.bleu, self.job.floors[result.test].bleu)

    def floor(self, metric: Metric, test: str) -> float | None:
        """The score of copying the source. TER has one only if `metrics=` named it."""
        if (final := self.final(test)) and (added := final.added_score(metric)):
            return added.floor
        floors = self.job.floors[test]
        return {"bleu": floors.bleu, "chrf": floors.chrf}.get(metric.name)

    @property
    def outcome_warnings(self) -> list[str]:
        if self.outcome is None:
            return []
        warnings = [warning for step in self.outcome.steps for warning in step.warnings]
        for result in self.outcome.tests:
            warnings += [f"stage {result.stage}, test {result.test}: {w}" for w in result.warnings]
        return warnings

    @property
    def notes(self) -> list[str]:
        """The notes that the system wrote in its statistics files."""
        steps = self.outcome.steps if self.outcome else []
        return list(dict.fromkeys(note for step in steps for note in _notes(step)))

    def rows(self, counted: dict[str, str] | None = None) -> list[Row]:
        """`counted` has the job in whose rows each step was counted, by the step's id. This adds to it."""
        job, outcome, counted = self.job, self.outcome, {} if counted is None else counted
        base = self._job_row()
        if outcome is None or outcome.training is None or outcome.failure:
            if job.until == "lexicon":
                return [base]
            # Marked final, so that a script which keeps only final rows still sees the failure.
            return [base.model_copy(update=self._test_fields(test) | {"final": True}) for test in job.tests]
        tests = {test.name: test for test in job.tests}
        lexicons = {result.stage: result for result in outcome.lexicons}
        rows = []
        for stage in outcome.training.stages:
            lexicon = lexicons.get(stage.name)
            fields = {"stage": stage.name, "stage_bli": lexicon.score.bli if lexicon else None}
            results = [result for result in outcome.tests if result.stage == stage.name]
            steps: list[Step] = [outcome.training, *([lexicon.translation] if lexicon else [])]
            for result in results:
                scores = self._test_fields(tests[result.test]) | dict(result.scored.scores)
                scores["final"] = stage.name == outcome.tests[-1].stage
                scores["below_floor"] = self.below_floor(result)
                scores["untranslated"] = result.scored.untranslated
                if result.measured:
                    scores |= result.measured.model_dump(include={"ter", "ter_signature"})
                scores["metrics"] = {name: added.score for name, added in result.added.items()}
                scores["metric_signatures"] = {name: added.signature for name, added in result.added.items()}
                scores |= self._step_fields(outcome.training, result, result.warnings)
                scores |= self._count_once([*steps, result.translation], counted)
                rows.append(base.model_copy(update=fields | scores))
            if lexicon and not results:
                of_steps = self._step_fields(outcome.training, lexicon, []) | self._count_once(steps, counted)
                rows.append(base.model_copy(update=fields | of_steps))
        return rows

    def _count_once(self, steps: Sequence[Step], counted: dict[str, str]) -> dict[str, object]:
        """The last of the steps gave the row's output. A step adds its tokens to one row only."""
        fields: dict[str, object] = {"same_run_as": counted.get(steps[-1].id)}
        new = [step for step in steps if step.id not in counted]
        counted |= {step.id: self.job.id for step in new}
        counts = add_counts(new)
        return fields | {name: counts.get(name, 0) for name in add_counts(steps) if name in TOKEN_COUNTS}

    def _job_row(self) -> Row:
        job, outcome = self.job, self.outcome
        failure, weights = outcome.failure if outcome else None, job.system.weights
        score = self.lexicon.score if self.lexicon else None
        usage = outcome.usage if outcome and not job.system.imported else None
        limits = outcome.limits if outcome else None
        # A container that ends before its first sample leaves no figures, which is not a cost of zero.
        sampled = usage if usage and usage.peak_memory else None
        return Row(
            job=job.id,
            **job.model_dump(include={"suite", "tier", "split", "seed", "until", "runtime"}),
            system=job.system.name,
            track=job.system.track,
            **job.system.model_dump(include={"label", "supervision", "pretraining", "preset", "params"}),
            imported=job.system.imported,
            network=job.system.network,
            weights=weights.name if weights else None,
            weights_revision=weights.revision if weights else None,
            weights_hash=weights.hash if weights else None,
            cell=job.cell.id,
            pair=job.cell.pair,
            condition=job.cell.condition,
            sweep=job.point.sweep.name if job.point else None,
            point=job.point.values if job.point else {},
            repeat=job.repeat,
            lines={name: text.lines for name, text in job.data.training.items()},
            status=self.status,
            bli=score.bli if score else None,
            coverage=score.coverage if score else None,
            teachable=job.teachable,
            lexicon_collapsed=is_collapsed(score.bli) if score else None,
            seconds=usage.seconds if usage else None,
            cpu_seconds=sampled.cpu_seconds if sampled else None,
            peak_memory=sampled.peak_memory if sampled else None,
            threads=limits.threads if limits else None,
            time_limit=limits.seconds if limits else None,
            memory_limit=limits.memory if limits else None,
            gpus=job.system.gpus,
            data=digest.of_values(job.data.training),
            pinned=all(corpus.pinned for corpus in job.data.corpora),
            image=job.system.image.id if job.system.image else None,
            warnings=self.job_warnings,
            failed_step=failure.step if failure else None,
            error=failure.cause if failure else None,
            log=failure.log if failure else None,
            log_tail=failure.log_tail if failure else None,
        )

    def _test_fields(self, test: TestSet) -> dict[str, object]:
        return {
            "test": test.name,
            "headline": test == self.job.tests[0],
            "test_data": test_digest(test),
            "source": _stored_file(test.source),
            "references": list(map(_stored_file, test.references)),
            "floor_bleu": self.job.floors[test.name].bleu,
        }

    def _step_fields(
        self, training: Step, result: TestResult | LexiconResult, warnings: list[str]
    ) -> dict[str, object]:
        step = result.translation
        notes = _notes(training) + _notes(step)
        return {
            "output": _stored_file(step.output),
            "log": step.log,
            "stats": training.stats | step.stats | ({"notes": notes} if notes else {}),
            "warnings": [*self.job_warnings, *training.warnings, *step.warnings, *warnings],
        }


def _stored_file(text: Text) -> str:
    return f"text/{text.id}.txt"


def _notes(step: Step) -> list[str]:
    notes = step.stats.get("notes") or []
    return [str(note) for note in (notes if isinstance(notes, list) else [notes])]


def all_rows(results: Sequence[JobResult]) -> list[Row]:
    counted: dict[str, str] = {}
    return [row for result in results for row in result.rows(counted)]


def scored_jobs(results: Sequence[JobResult]) -> list[tuple[JobResult, TestResult]]:
    """Pair each job with its last stage on the headline test. Failed jobs and lexicon reruns are left out."""
    return [(result, final) for result in results if (final := result.headline)]


def signatures(results: Sequence[JobResult]) -> list[str]:
    floors = [floor for result in results for floor in result.job.floors.values()]
    texts = {f"BLEU {f.bleu_signature}" for f in floors} | {f"chrF {f.chrf_signature}" for f in floors}
    for _, final in scored_jobs(results):
        if final.measured:
            texts.add(f"TER {final.measured.ter_signature}")
        for added in final.added.values():
            if added.signature and added.metric:
                texts.add(f"{added.metric.title} {added.signature}")
    return sorted(texts)
