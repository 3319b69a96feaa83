"""Which points of a suite's sweeps a system runs, checked before any text is fetched."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from umtbench.common.errors import InputError
from umtbench.common.names import unknown
from umtbench.runner.systems import ConfiguredSystem
from umtbench.settings import RunSettings
from umtbench.suite.model import Cell, Suite
from umtbench.suite.sweep import MAX_JOBS, Sweep, Values
from umtbench.system.command import placeholders
from umtbench.system.params import Params

MAX_RUN_JOBS = 100_000

_READ_THROUGH = {"lm_lines": "mono_trg", "dev_lines": "dev_src"}


@dataclass(frozen=True)
class SweepRun:
    """One repeat of one point."""

    sweep: Sweep
    values: Values
    repeat: int
    params: Params
    """Those that it sets."""

    @property
    def seed(self) -> int:
        return 1 if self.sweep.repeat_by else self.repeat


def check_job_count(
    entrants: Sequence[ConfiguredSystem], cells: Sequence[Cell], suite: Suite, settings: RunSettings
) -> None:
    """Refuse a run that is too large to plan. It only multiplies, so call it before any job is listed."""
    pairings = sum(entrant.runs(cell) for entrant in entrants for cell in cells)
    if suite.sweep:
        each = sum(_job_count(sweep, settings) for sweep in _chosen(suite, settings))
    else:
        each = settings.seeds or 1 + suite.lexicon_reruns
    if pairings * each > MAX_RUN_JOBS:
        raise InputError(
            f"this run has up to {pairings * each:,} jobs ({each:,} for each system on each cell), over the "
            f"limit of {MAX_RUN_JOBS:,}; lower seeds=, or run it in parts with cells=, sweep= or system="
        )


def trials(entrant: ConfiguredSystem, suite: Suite, settings: RunSettings) -> list[SweepRun]:
    """A baseline leaves out a sweep that it cannot run. Any other system is refused."""
    found: list[SweepRun] = []
    for sweep in _chosen(suite, settings):
        try:
            found += list(_trials(entrant, sweep, settings))
        except ValueError as error:
            if not entrant.setting.baseline:
                where = f"the sweep '{sweep.name}' of {suite.name}"
                raise InputError(f"{entrant.setting.name} cannot run {where}: {error}") from None
    return found


def _chosen(suite: Suite, settings: RunSettings) -> list[Sweep]:
    names = [sweep.name for sweep in suite.sweep]
    for name in settings.sweep:
        if name not in names:
            raise InputError(f"sweep=: {unknown('sweep', name, names)}")
    chosen = [sweep for sweep in suite.sweep if not settings.sweep or sweep.name in settings.sweep]
    for sweep in chosen:
        if (jobs := _job_count(sweep, settings)) > MAX_JOBS:
            raise InputError(
                f"seeds={settings.seeds} times the {sweep.point_count:,} points of the sweep '{sweep.name}' "
                f"is {jobs:,} jobs a cell, over the limit of {MAX_JOBS:,}; lower seeds=, or shorten an axis"
            )
    return chosen


def _job_count(sweep: Sweep, settings: RunSettings) -> int:
    return sweep.point_count * (settings.seeds or sweep.repeats)


def _trials(entrant: ConfiguredSystem, sweep: Sweep, settings: RunSettings) -> Iterator[SweepRun]:
    manifest = entrant.system.manifest
    for axis, text in _READ_THROUGH.items():
        if (
            axis in sweep.axes
            and manifest.supervision == "bitext"
            and text not in placeholders(manifest.train)
        ):
            raise ValueError(f"it varies {axis}, and the system's `train` does not read {{{text}}}")
    if manifest.train is None and sweep.axes.keys() & {"lines", *_READ_THROUGH}:
        raise ValueError("it varies the training text, and the system has no `train`")
    for values in sweep.points():
        for repeat in range(1, (settings.seeds or sweep.repeats) + 1):
            params = sweep.params(values, repeat)
            if lacking := [name for name in params if name not in manifest.params]:
                raise ValueError(f"it needs the parameter '{lacking[0]}', which the system's manifest lacks")
            if both := [name for name in params if name in entrant.setting.overridden]:
                raise ValueError(f"it sets '{both[0]}' itself, so leave out system.{both[0]}=")
            yield SweepRun(sweep, values, repeat, manifest.conformed(params))
