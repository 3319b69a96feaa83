"""Predicts a job's time from the size of its text, and from the times of its system's finished jobs."""

from collections import defaultdict
from collections.abc import Sequence
from math import log
from statistics import fmean
from typing import NamedTuple, Self

from umtbench.results.model import Job

_LEXICON_SHARE = 0.25  # A guess at a lexicon rerun's time relative to a full run's, until one has ended.
# Tuning and translating take as long after a small text as after a large one. So until the times show
# otherwise, time is taken to grow as the square root of the size.
_FIRST_EXPONENT = 0.5
_WEIGHT_OF_FIRST_EXPONENT = 0.5  # As much as two jobs count whose sizes differ by a factor of e.
_SHORTEST_SECONDS = 0.01
_OVERDUE_SHARE = 0.1  # A running job is expected to need at least this share of its time so far.


def _tokens(job: Job) -> int:
    return max(1, job.data.training["src"].tokens + job.data.training["trg"].tokens)


class _PowerLaw(NamedTuple):
    """seconds = scale * tokens ^ exponent"""

    scale: float
    exponent: float
    fewest_tokens: int

    @classmethod
    def fit(cls, timed: Sequence[tuple[int, float]]) -> Self:
        """Ridge regression on the logarithms of (tokens, seconds) pairs. The scale keeps their total time."""
        xs = [log(tokens) for tokens, _ in timed]
        ys = [log(max(seconds, _SHORTEST_SECONDS)) for _, seconds in timed]
        mean = fmean(xs)
        covariation = sum((x - mean) * y for x, y in zip(xs, ys, strict=True))
        variation = sum((x - mean) ** 2 for x in xs)
        weight = _WEIGHT_OF_FIRST_EXPONENT
        exponent = min(1.0, max(0.0, (covariation + weight * _FIRST_EXPONENT) / (variation + weight)))
        scale = sum(seconds for _, seconds in timed) / sum(tokens**exponent for tokens, _ in timed)
        return cls(scale, exponent, min(tokens for tokens, _ in timed))


class Durations:
    def __init__(self) -> None:
        self._timed: dict[tuple[str, str], list[tuple[int, float]]] = defaultdict(list)
        self._laws: dict[tuple[str, str], _PowerLaw] = {}

    def learn(self, job: Job, seconds: float) -> None:
        key = job.system.title, job.until
        self._timed[key].append((_tokens(job), seconds))
        self._laws.pop(key, None)

    def predict(self, job: Job, *, cautious: bool = False) -> float | None:
        """With `cautious`, a job that is smaller than all the timed ones counts as the smallest of them."""
        share = {"end": 1.0, "lexicon": _LEXICON_SHARE}
        for until in (job.until, *share):
            if (key := (job.system.title, until)) in self._timed:
                if key not in self._laws:
                    self._laws[key] = _PowerLaw.fit(self._timed[key])
                scale, exponent, fewest_tokens = self._laws[key]
                tokens = max(_tokens(job), fewest_tokens if cautious else 0)
                return float(scale * tokens**exponent * share[job.until] / share[until])
        return None

    def remaining(self, job: Job, elapsed: float) -> float | None:
        seconds = self.predict(job)
        return None if seconds is None else max(seconds - elapsed, _OVERDUE_SHARE * elapsed)

    def rank(self, job: Job) -> tuple[bool, bool, float, int]:
        """A sort key that puts the longest job first, and before it the jobs of systems not yet timed.

        A job that starts too early costs nothing, but one that starts too late leaves the other cores idle.
        """
        seconds = self.predict(job, cautious=True)
        if seconds is None:
            return False, job.until == "lexicon", 0.0, -_tokens(job)
        return True, False, -seconds, -_tokens(job)
