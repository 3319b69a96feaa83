"""Logs a run's progress as plain lines, with an estimate of the time left."""

import logging
import textwrap
import time
from collections.abc import Mapping, Sequence

from umtbench.common.units import counted, show_duration
from umtbench.results.folder import ResultsFolder
from umtbench.results.model import Job, Outcome
from umtbench.runner.durations import Durations

log = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 60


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
        predictions = [
            self.durations.remaining(job, now - self._started.get(job.id, now)) for job in self._left.values()
        ]
        remaining = [seconds for seconds in predictions if seconds is not None]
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
