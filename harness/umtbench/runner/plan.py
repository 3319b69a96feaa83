"""Lists the jobs of a run, for the real run and the dry run alike. It reads no corpus and writes nothing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from umtbench.common.errors import InputError
from umtbench.common.names import unknown
from umtbench.results.model import Until
from umtbench.runner.configured_system import ConfiguredSystem, configure_systems
from umtbench.runner.metrics.choice import ChosenMetrics, choose_metrics
from umtbench.runner.settings import RunSettings
from umtbench.runner.weights import check_weights, choose_weights
from umtbench.scoring import check_tokenizer
from umtbench.suite.loader import SuiteFile, load_suite
from umtbench.suite.model import Cell, Suite
from umtbench.suite.sweep import MAX_JOBS, NO_SWEEP, SIZES, Sweep, Values, show_values
from umtbench.suite.texts import DictionaryFiles
from umtbench.system.command import placeholders
from umtbench.system.params import Params
from umtbench.system.weights.source import WeightsSource

MAX_RUN_JOBS = 100_000

# These axes of a sweep affect a supervised system only if its `train` has the placeholder.
_PLACEHOLDER_OF_AXIS = {"lm_lines": "mono_trg", "dev_lines": "dev_src"}


@dataclass(frozen=True)
class SweepRun:
    """One repeat of one point of a sweep."""

    sweep: Sweep
    values: Values
    repeat: int
    seed: int
    params: Params
    """The system's parameters that this point sets."""
    weights: WeightsSource | None
    """The weights that this point sets."""


@dataclass(frozen=True)
class PlannedJob:
    system: ConfiguredSystem
    cell: Cell
    seed: int
    until: Until
    sweep_run: SweepRun | None = None

    @property
    def weights(self) -> WeightsSource | None:
        return (self.sweep_run and self.sweep_run.weights) or self.system.weights


@dataclass(frozen=True)
class Plan:
    settings: RunSettings
    suite: SuiteFile
    cells: list[Cell]
    systems: list[ConfiguredSystem]
    jobs: list[PlannedJob]
    """In the order of the systems, and for each system in the order of the cells."""
    metrics: ChosenMetrics


def plan_run(settings: RunSettings) -> Plan:
    """Make every check that needs no text, so that a mistake costs neither a download nor a training."""
    suite = load_suite(settings.suite, settings.tier)
    settings = settings.model_copy(update={"timeout": settings.timeout or suite.suite.timeout})
    selected = suite.select(settings.cells)
    systems = configure_systems(settings, suite, selected)
    cells = [cell for cell in selected if any(system.runs(cell) for system in systems)]
    for cell in cells:
        if settings.split == "dev" and not suite.suite.dev_names(cell):
            raise InputError(f"split=dev: {cell.id} has no dev set; set its `dev` in {suite.path}")
        check_tokenizer(suite.suite.scoring(cell).tokenize)
    sweeps = _select_sweeps(suite.suite, settings)
    pairings = sum(system.runs(cell) for system in systems for cell in cells)
    _check_job_count(pairings, sweeps, suite.suite, settings)
    jobs: list[PlannedJob] = []
    for system in systems:
        sweep_runs = _runnable_points(system, sweeps, suite, settings)
        for cell in filter(system.runs, cells):
            if sweeps:
                jobs += [PlannedJob(system, cell, run.seed, "end", run) for run in sweep_runs]
            else:
                jobs += _seed_jobs(system, cell, suite.suite, settings)
    systems = [_with_checked_weights(system, jobs, settings) for system in systems]
    return Plan(settings, suite, cells, systems, jobs, choose_metrics(settings, suite))


def _with_checked_weights(
    system: ConfiguredSystem, jobs: Sequence[PlannedJob], settings: RunSettings
) -> ConfiguredSystem:
    if (spec := system.system.manifest.weights) is None:
        return system
    sources = []
    for source in dict.fromkeys(job.weights for job in jobs if job.system is system):
        if source is None:
            raise InputError(
                f"{system.setting.name} needs weights; set system.{spec.param}= to the name of a model on "
                "the hub, or to a folder"
            )
        check_weights(system.system, source, system.runtime, system.private, settings)
        sources.append(source)
    return replace(system, all_weights=tuple(sources))


def _seed_jobs(system: ConfiguredSystem, cell: Cell, suite: Suite, settings: RunSettings) -> list[PlannedJob]:
    """Without `seeds=`, there is one full run. As in the paper, further seeds repeat only the mapping."""
    jobs = [PlannedJob(system, cell, seed, "end") for seed in range(1, (settings.seeds or 1) + 1)]
    dictionary: object = cell.dictionary
    if isinstance(dictionary, DictionaryFiles):
        dictionary = getattr(dictionary, settings.split)
    manifest = system.system.manifest
    lexicon_varies = system.setting.takes_seed and any(map(manifest.takes_seed, ("train", "lexicon")))
    if not settings.seeds and dictionary is not None and manifest.can_stop_at_lexicon and lexicon_varies:
        jobs += [PlannedJob(system, cell, seed, "lexicon") for seed in range(2, suite.lexicon_reruns + 2)]
    return jobs


def _select_sweeps(suite: Suite, settings: RunSettings) -> list[Sweep]:
    names = [sweep.name for sweep in suite.sweep]
    for name in settings.sweep:
        if name not in names and settings.sweep != (NO_SWEEP,):
            raise InputError(f"sweep=: {unknown('sweep', name, names)}")
    sweeps = [sweep for sweep in suite.sweep if not settings.sweep or sweep.name in settings.sweep]
    points = [show_values(values) for sweep in sweeps for values in sweep.points()] if settings.point else []
    if settings.point and settings.point not in points:
        raise InputError(f"point=: {unknown('point', settings.point, points)}")
    return sweeps


def _check_job_count(pairings: int, sweeps: Sequence[Sweep], suite: Suite, settings: RunSettings) -> None:
    """Refuse a run that is too large to list. `pairings` counts the pairs of a system and a cell."""
    counts = [sweep.point_count * (settings.seeds or sweep.repeats) for sweep in sweeps]
    for sweep, count in zip(sweeps, counts, strict=True):
        if count > MAX_JOBS:
            raise InputError(
                f"seeds={settings.seeds} times the {sweep.point_count:,} points of the sweep '{sweep.name}' "
                f"is {count:,} jobs a cell, over the limit of {MAX_JOBS:,}; lower seeds=, or shorten an axis"
            )
    count = sum(counts) if sweeps else settings.seeds or 1 + suite.lexicon_reruns
    if pairings * count > MAX_RUN_JOBS:
        raise InputError(
            f"this run has up to {pairings * count:,} jobs ({count:,} for each system on each cell), over "
            f"the limit of {MAX_RUN_JOBS:,}; lower seeds=, or run it in parts with cells=, sweep= or system="
        )


def _runnable_points(
    system: ConfiguredSystem, sweeps: Sequence[Sweep], suite: SuiteFile, settings: RunSettings
) -> list[SweepRun]:
    """A baseline skips a sweep that it cannot run. For any other system, that is an error."""
    runs: list[SweepRun] = []
    for sweep in sweeps:
        try:
            points = list(_sweep_runs(system, sweep, suite, settings))
            _check_text_is_read(system, sweep, points)
            runs += points
        except ValueError as error:
            if not system.setting.baseline:
                where = f"the sweep '{sweep.name}' of {suite.suite.name}"
                raise InputError(f"{system.setting.name} cannot run {where}: {error}") from None
    return runs


def _check_text_is_read(system: ConfiguredSystem, sweep: Sweep, runs: Sequence[SweepRun]) -> None:
    """A sweep may itself turn the `text_params` on, at a point that `point=` leaves out."""
    switches = system.system.manifest.text_params
    is_swept = any(name in run.params for run in runs for name in switches)
    if runs and switches and sweep.axes.keys() & set(SIZES) and not (is_swept or system.setting.reads_text):
        names = " or ".join(f"system.{name}" for name in switches)
        raise ValueError(f"it varies the training text, which the system reads only if {names} is set")


def _sweep_runs(
    system: ConfiguredSystem, sweep: Sweep, suite: SuiteFile, settings: RunSettings
) -> Iterator[SweepRun]:
    manifest = system.system.manifest
    for axis, name in _PLACEHOLDER_OF_AXIS.items():
        is_unread = manifest.supervision == "bitext" and name not in placeholders(manifest.train)
        if axis in sweep.axes and is_unread:
            raise ValueError(f"it varies {axis}, and the system's `train` does not read {{{name}}}")
    if manifest.train is None and sweep.axes.keys() & {"lines", *_PLACEHOLDER_OF_AXIS}:
        raise ValueError("it varies the training text, and the system has no `train`")
    for values in (point for point in sweep.points() if settings.point in (None, show_values(point))):
        for repeat in range(1, (settings.seeds or sweep.repeats) + 1):
            params = sweep.params(values, repeat)
            if missing := [name for name in params if name not in manifest.params]:
                raise ValueError(f"it needs the parameter '{missing[0]}', which the system's manifest lacks")
            if set_twice := [name for name in params if name in system.setting.overridden]:
                raise ValueError(f"it sets '{set_twice[0]}' itself, so leave out system.{set_twice[0]}=")
            seed = 1 if sweep.repeat_by else repeat
            params = manifest.conformed(params)
            weights = choose_weights(system.system, params, suite.path.parent)
            yield SweepRun(sweep, values, repeat, seed, params, weights)
