"""Logs a run's progress as plain lines, with an estimate of the time left."""

import logging
import textwrap
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean, linear_regression

from umtbench.common.units import counted, show_duration
from umtbench.results.folder import ResultsFolder
from umtbench.results.model import Job, Outcome

log = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 60
_LEXICON_SHARE = 0.25  # A guess at a lexicon rerun's time relative to a full run's, until one has ended.


def _tokens(job: Job) -> int:
    return max(1, job.data.training["src"].tokens + job.data.training["trg"].tokens)


def _fit_line(timed: Sequence[tuple[int, float]]) -> tuple[float, float]:
    """Fit seconds = fixed + rate * tokens to (tokens, seconds) pairs. Return fixed and rate, both >= 0."""
    tokens, seconds = zip(*timed, strict=True)
    if len(set(tokens)) > 1:
        rate, fixed = linear_regression(tokens, seconds)
        if rate <= 0:
            return fmean(seconds), 0.0
        if fixed > 0:
            return fixed, rate
    return 0.0, sum(seconds) / sum(tokens)


class Durations:
    """Predicts a job's time from the size of its text, and from the times of its system's finished jobs."""

    def __init__(self) -> None:
        self._timed: dict[tuple[str, str], list[tuple[int, float]]] = defaultdict(list)
        self._lines: dict[tuple[str, str], tuple[float, float]] = {}

    def learn(self, job: Job, seconds: float) -> None:
        key = job.system.title, job.until
        self._timed[key].append((_tokens(job), seconds))
        self._lines.pop(key, None)

    def predict(self, job: Job) -> float | None:
        share = {"end": 1.0, "lexicon": _LEXICON_SHARE}
        for until in (job.until, *share):
            if (key := (job.system.title, until)) in self._timed:
                if key not in self._lines:
                    self._lines[key] = _fit_line(self._timed[key])
                fixed, rate = self._lines[key]
                return (fixed + rate * _tokens(job)) * share[job.until] / share[until]
        return None

    def rank(self, job: Job) -> tuple[bool, bool, float, int]:
        """A sort key that puts the longest job first, and before it the jobs of systems not yet timed."""
        seconds = self.predict(job)
        if seconds is None:
            return False, job.until == "lexicon", 0.0, -_tokens(job)
        return True, False, -seconds, -_tokens(job)


class Progress:
    def __init__(
        self, jobs: Sequence[Job], finished: Mapping[str, Outcome], workers: int | None, folder: ResultsFolder
    ) -> None:
        """`workers` is None on a cluster, where the number of jobs that run at once is unknown."""
        self.durations = Durations()
        self._folder = folder
        self._workers = workers
        self._left = {job.id: job for job in jobs if job.id not in finished}
        self._total = len(self._left)
        self._started: dict[str, float] = {}
        self._last_line = time.monotonic()
        log.info("%s: %d finished already, %d to run", counted(len(jobs), "job"), len(finished), self._total)
        for job in jobs:
            if job.id in finished:
                self.durations.learn(job, finished[job.id].usage.seconds)

    def started(self, job: Job) -> None:
        if job.id not in self._started:
            self._started[job.id] = time.monotonic()
            self._log(f"started {job.title}")

    def ended(self, job: Job, outcome: Outcome) -> None:
        del self._left[job.id]
        start = self._started.pop(job.id, None)
        if failure := outcome.failure:
            self._log(f"{failure.status.upper()}: {job.title}, at {failure.step}: {failure.cause}")
            if failure.log:
                tail = f"{failure.log_tail}\n({self._folder.root / failure.log})"
                log.info("%s", textwrap.indent(tail, "    | "))
            return
        took = ", by another run"
        if self._workers is None:
            took = f" in {show_duration(outcome.usage.seconds)}"
        elif start is not None:
            self.durations.learn(job, time.monotonic() - start)
            took = f" in {show_duration(time.monotonic() - start)}"
        headline = [result for result in outcome.tests if result.test == job.tests[0].name]
        figures = [f"BLEU {result.scored.scores.bleu:.1f}" for result in headline[-1:]]
        figures += [f"BLI {result.score.bli:.1f}%" for result in outcome.lexicons[:1]]
        self._log(f"finished {job.title}{took}: {', '.join(figures)}{self._time_left()}")

    def heartbeat(self, idle_message: str) -> None:
        if time.monotonic() - self._last_line >= HEARTBEAT_SECONDS:
            running = [
                f"{self._left[job_id].title} ({show_duration(time.monotonic() - start)})"
                for job_id, start in self._started.items()
            ]
            doing = f"running {', '.join(running)}" if running else idle_message
            self._log(doing + self._time_left())

    def _time_left(self) -> str:
        if not (self._left and self._workers):
            return ""
        now = time.monotonic()
        predictions = {job_id: self.durations.predict(job) for job_id, job in self._left.items()}
        remaining = [
            max(0.0, seconds - (now - self._started.get(job_id, now)))
            for job_id, seconds in predictions.items()
            if seconds is not None
        ]
        seconds = max(sum(remaining) / self._workers, *remaining, 1)
        if len(remaining) == len(predictions):
            return f"; about {show_duration(round(seconds))} left"
        # Some jobs cannot be predicted, so this is a lower bound. A small one would read as "nearly done".
        if seconds < HEARTBEAT_SECONDS:
            return "; time left is not known yet"
        return f"; over {show_duration(round(seconds))} left"

    def _log(self, message: str) -> None:
        self._last_line = time.monotonic()
        log.info("[%d/%d] %s", self._total - len(self._left), self._total, message)
