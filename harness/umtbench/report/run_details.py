"""The details of a run that the report lists: parameters, warnings, notes, commands and machines."""

import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

from umtbench.analysis.runs import SystemRuns
from umtbench.common.units import counted
from umtbench.results.rows import JobResult

PlacesByMessage = dict[str, list[str]]
"""For each message, the systems and cells whose jobs gave it."""


def parameters(runs: SystemRuns) -> list[str]:
    """Return the system's parameters, without the values that a sweep sets."""
    point = runs.results[0].job.point
    params = point.base if point else runs.system.params
    return [f"{name} = {json.dumps(value, ensure_ascii=False)}" for name, value in params.items()]


def describe_seeds(runs: SystemRuns) -> str:
    cells = [cell for cell in runs.cells.values() if not cell.is_fixed]
    if not cells:
        return "Its results do not depend on the seed, so all seeds count as one run"
    full = sorted({len(cell.full_runs) for cell in cells})
    text = f"{full[0]} to {full[-1]} seeds" if full[1:] else counted(full[0], "seed")
    text = f"It ran with {text} in each cell"
    if reruns := max(len(cell.results) - len(cell.full_runs) for cell in cells):
        text += f", and {reruns} more as far as the lexicon"
    if fixed := len(runs.cells) - len(cells):
        text += f", except for {counted(fixed, 'cell')} in which all seeds are one run"
    return f"{text}. With one seed, an interval leaves out the luck of training" if full[0] == 1 else text


def warnings(results: Sequence[JobResult]) -> PlacesByMessage:
    return _group_messages(results, lambda result: [*result.job_warnings, *result.outcome_warnings])


def notes(results: Sequence[JobResult]) -> PlacesByMessage:
    return _group_messages(results, lambda result: result.notes)


def _group_messages(results: Sequence[JobResult], get: Callable[[JobResult], list[str]]) -> PlacesByMessage:
    """Group equal messages. The message with the most systems and cells comes first."""
    places: dict[str, dict[str, None]] = defaultdict(dict)
    for result in results:
        for message in get(result):
            places[message][f"{result.job.system.title} {result.job.cell.id}"] = None
    return {message: list(places[message]) for message in sorted(places, key=lambda m: -len(places[m]))}


@dataclass(frozen=True)
class Provenance:
    commands: list[str]
    hardware: list[str]
    software: list[str]
    weights: list[str]

    @classmethod
    def of(cls, results: Sequence[JobResult]) -> Self:
        machines = [step.machine for r in results if r.outcome for step in r.outcome.steps if step.machine]
        jobs = sorted((result.job for result in results), key=lambda job: job.planned)
        return cls(
            list(dict.fromkeys(job.command for job in jobs if job.command)),
            list(dict.fromkeys(machine.hardware for machine in machines)),
            list(dict.fromkeys(machine.software for machine in machines)),
            list(dict.fromkeys(job.system.weights.citation for job in jobs if job.system.weights)),
        )
