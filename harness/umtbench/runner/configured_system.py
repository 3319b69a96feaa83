"""Chooses the systems of a run, with their presets, parameters and runtimes. Nothing is written."""

from dataclasses import dataclass
from pathlib import Path

from umtbench.common import locations
from umtbench.common.errors import InputError
from umtbench.common.names import escaped, unknown
from umtbench.results import identity
from umtbench.results.system_records import SystemSetting
from umtbench.runner.settings import RunSettings
from umtbench.runner.weights import choose_weights
from umtbench.runtimes.gpus import gpus_wanted
from umtbench.runtimes.manager import default_runtime, runtime_class
from umtbench.suite.loader import SuiteFile
from umtbench.suite.model import Cell
from umtbench.suite.protocol import runs_cell
from umtbench.system.command import placeholders
from umtbench.system.files import SystemFiles
from umtbench.system.loader import System, bundled_systems, load_system
from umtbench.system.manifest import Manifest
from umtbench.system.params import Params
from umtbench.system.weights.source import ModelFolder, WeightsSource, folders_inside


@dataclass(frozen=True)
class ConfiguredSystem:
    system: System
    setting: SystemSetting
    """The record that jobs store. `prepare_systems` fills in its code, weights, image and so on."""
    runtime: str
    files: SystemFiles
    private: list[Path]
    """The resolved paths that no job may get."""
    weights: WeightsSource | None
    all_weights: tuple[WeightsSource, ...]
    """The weights that its jobs use. `plan_run` replaces them if a sweep varies them."""

    def runs(self, cell: Cell) -> bool:
        return _runs(self.system.manifest, self.setting.params, cell)


def _runs(manifest: Manifest, params: Params, cell: Cell) -> bool:
    if cell.condition == "test-only":
        return not manifest.needs_text(params)
    return runs_cell(manifest.supervision, cell.condition)


def configure_systems(settings: RunSettings, suite: SuiteFile, cells: list[Cell]) -> list[ConfiguredSystem]:
    """Return the systems in `system=`, and then the suite's baselines that run one of the cells."""
    systems = list({system.folder: system for system in map(load_system, settings.system)}.values())
    names = [system.manifest.name for system in systems]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(
            f"two systems are named '{repeated[0]}'; rename one, or run them with different label="
        )
    declared = {name for system in systems for name in system.manifest.params}
    for name in settings.params:
        if name not in declared:
            raise InputError(f"system.{name}: {unknown('parameter', name, declared)}")
    if settings.preset not in (None, suite.tier) and not any(system.manifest.presets for system in systems):
        raise InputError(f"preset={settings.preset}: there are no presets in {', '.join(names)}")

    # The suite's files may be in a system's folder. No job gets them, and editing them retrains nothing.
    suite_files = sorted(suite.files())
    configured = [_configure(system, settings, suite, suite_files, baseline=False) for system in systems]
    for candidate in configured:
        if not any(map(candidate.runs, cells)):
            name, supervision = candidate.setting.name, candidate.setting.supervision
            if suite.suite.is_test_only and (switches := candidate.system.manifest.text_params):
                raise InputError(
                    f"{name} needs training text unless {' and '.join(switches)} are off, "
                    f"and {suite.suite.name} holds tests alone"
                )
            if suite.suite.is_test_only:
                raise InputError(
                    f"{name} needs training text, and {suite.suite.name} holds tests alone; "
                    "`bench import` files outputs that were made elsewhere"
                )
            kind = "supervised" if supervision == "bitext" else "unsupervised"
            raise InputError(
                f"{name} has `supervision: {supervision}`, so it runs {kind} cells, "
                f"and none is selected from {suite.suite.name}"
            )
    for name in suite.suite.baselines if settings.baselines else ():
        system = load_system(name, suite.path.parent)
        is_new = all(system.manifest.name != other.setting.name for other in configured)
        if is_new and any(_runs(system.manifest, system.manifest.params, cell) for cell in cells):
            configured.append(_configure(system, settings, suite, suite_files, baseline=True))
    _check_build_arguments(settings, configured)
    return configured


def _check_build_arguments(settings: RunSettings, systems: list[ConfiguredSystem]) -> None:
    arguments = [runtime_class(one.runtime).build_arguments(one.system, one.files) for one in systems]
    declared = {name for names in arguments for name in names or ()}
    for name in settings.build.keys() - declared:
        if all(names is None for names in arguments):
            raise InputError(
                f"build.{name}: no Dockerfile is built without runtime=docker or runtime=apptainer"
            )
        raise InputError(f"build.{name}: {unknown('ARG', name, declared)}")


def _configure(
    system: System, settings: RunSettings, suite: SuiteFile, suite_files: list[Path], *, baseline: bool
) -> ConfiguredSystem:
    manifest = system.manifest
    if settings.out.resolve() == system.folder:
        raise InputError(f"out= is the folder of {manifest.name} itself; name a folder inside or outside it")
    requested = None if baseline else settings.preset
    if requested and manifest.presets and requested not in manifest.presets:
        raise InputError(f"{manifest.name}: {unknown('preset', requested, manifest.presets)}")
    preset = next((name for name in (requested, suite.tier) if name and name in manifest.presets), None)
    overrides = {} if baseline else {k: v for k, v in settings.params.items() if k in manifest.params}
    try:
        suite_params = manifest.conformed(suite.suite.params.get(manifest.name, {}))
    except ValueError as error:
        raise InputError(f"{suite.path}: params.{manifest.name}: {error}") from None
    try:
        params = manifest.conformed((manifest.presets[preset] if preset else {}) | suite_params | overrides)
    except ValueError as error:
        raise InputError(f"{manifest.name}: system.{error}") from None

    params = manifest.params | params
    departures, weights = manifest.departures_with(params), None
    if manifest.weights:
        name = manifest.weights.param
        start = Path.cwd() if name in overrides else suite.path.parent if name in suite_params else None
        weights = choose_weights(system, params, start) if params[name] else None
        if name in overrides and isinstance(weights, ModelFolder):
            params[name] = escaped(str(weights.path))  # The gate repeats the run, from any working folder.

    runtime = settings.runtime or default_runtime(manifest)
    private = [settings.out.resolve(), *suite_files, locations.data_cache()]
    apart = folders_inside(system, weights)
    files = runtime_class(runtime).find_files(system, [*private, *apart], settings)
    system.check_line_ends()
    bundled = [name for name, folder in bundled_systems().items() if folder.resolve() == system.folder]
    gpus = settings.gpus
    # A baseline whose `train` does not take {device} would leave the GPUs of gpus= idle.
    if gpus is None or (gpus and baseline and "device" not in placeholders(manifest.train)):
        # The cards of a cluster's login node say nothing about those of its other nodes.
        is_unknown = manifest.resources.gpus == "auto" and settings.executor == "slurm"
        gpus = 0 if is_unknown else gpus_wanted(manifest.resources.gpus)
    setting = SystemSetting(
        name=manifest.name,
        label=None if baseline else settings.label,
        description=manifest.description,
        supervision=manifest.supervision,
        pretraining=manifest.pretraining,
        baseline=baseline,
        preset=preset,
        params=params,
        overridden=sorted(overrides),
        departures=departures,
        code="",
        manifest=identity.of_manifest(manifest),
        origin=bundled[0] if bundled else str(system.folder),
        excluded=[str(path) for path in (*suite_files, *apart)],
        gpus=gpus,
        network=manifest.network,
        reads_text=manifest.needs_text(params),
        takes_seed=manifest.needs_seed(params),
    )
    return ConfiguredSystem(system, setting, runtime, files, private, weights, (weights,) if weights else ())
