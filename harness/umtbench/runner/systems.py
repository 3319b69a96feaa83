"""The systems of a run, each with its preset and parameters, checked before any text is fetched."""

from dataclasses import dataclass
from pathlib import Path

from umtbench.common import locations
from umtbench.common.errors import InputError
from umtbench.common.names import unknown
from umtbench.results import identity
from umtbench.results.model import SystemSetting
from umtbench.runtimes.docker.images import build_arguments
from umtbench.runtimes.docker.sharing import Shared, shared_files
from umtbench.settings import RunSettings, Runtime, RuntimeSettings
from umtbench.suite.loader import SuiteFile
from umtbench.suite.model import Cell
from umtbench.suite.protocol import runs_cell
from umtbench.system.command import placeholders
from umtbench.system.files import SystemFiles, find_files
from umtbench.system.loader import System, bundled_systems, load_system


@dataclass(frozen=True)
class ConfiguredSystem:
    system: System
    setting: SystemSetting
    """Its code, variables, image and revision are filled in when its snapshot is taken."""
    files: SystemFiles
    shared: Shared | None
    """What its containers are given, if it runs in containers."""

    @property
    def runtime(self) -> Runtime:
        return "docker" if self.shared else "local"

    def runs(self, cell: Cell) -> bool:
        return _runs(self.system, cell)


def _runs(system: System, cell: Cell) -> bool:
    return runs_cell(system.manifest.supervision, cell.condition)


def files_of(
    system: System, private: list[Path], settings: RuntimeSettings, *, in_container: bool
) -> tuple[SystemFiles, Shared | None]:
    """`private` holds the resolved paths of the results and of the suite's files."""
    private = [*private, locations.data_cache()]
    if in_container:
        shared = shared_files(system, private, settings)
        return shared.files, shared
    system.check_commands()
    return find_files(system, private), None


def choose_entrants(settings: RunSettings, suite: SuiteFile, cells: list[Cell]) -> list[ConfiguredSystem]:
    """The systems asked for, then those of the suite's baselines that have a cell to run."""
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

    # A suite kept beside the code is data: no job is given it, and editing it retrains nothing.
    data = sorted(suite.files())
    entrants = [_enter(system, settings, suite, data, baseline=False) for system in systems]
    for entrant in entrants:
        if not any(map(entrant.runs, cells)):
            kind = "supervised" if entrant.setting.supervision == "bitext" else "unsupervised"
            raise InputError(
                f"{entrant.setting.name} has `supervision: {entrant.setting.supervision}`, so it runs "
                f"{kind} cells, and none is selected from {suite.suite.name}"
            )
    for name in suite.suite.baselines if settings.baselines else ():
        system = load_system(name, suite.path.parent)
        named = system.manifest.name in [entrant.setting.name for entrant in entrants]
        if not named and any(_runs(system, cell) for cell in cells):
            entrants.append(_enter(system, settings, suite, data, baseline=True))
    _check_build_arguments(settings, entrants)
    return entrants


def _check_build_arguments(settings: RunSettings, entrants: list[ConfiguredSystem]) -> None:
    built = [entrant.shared for entrant in entrants if entrant.shared and not entrant.system.manifest.image]
    declared = {name for shared in built for name in build_arguments(shared)}
    for name in settings.build.keys() - declared:
        cause = unknown("ARG", name, declared) if built else "no Dockerfile is built without runtime=docker"
        raise InputError(f"build.{name}: {cause}")


def _enter(
    system: System, settings: RunSettings, suite: SuiteFile, data: list[Path], *, baseline: bool
) -> ConfiguredSystem:
    manifest = system.manifest
    if settings.out.resolve() == system.folder:
        raise InputError(f"out= is the folder of {manifest.name} itself; name a folder inside or outside it")
    asked = None if baseline else settings.preset
    if asked and manifest.presets and asked not in manifest.presets:
        raise InputError(f"{manifest.name}: {unknown('preset', asked, manifest.presets)}")
    preset = next((name for name in (asked, suite.tier) if name and name in manifest.presets), None)
    overrides = {} if baseline else {k: v for k, v in settings.params.items() if k in manifest.params}
    try:
        studied = manifest.conformed(suite.suite.params.get(manifest.name, {}))
    except ValueError as error:
        raise InputError(f"{suite.path}: params.{manifest.name}: {error}") from None
    try:
        chosen = manifest.conformed((manifest.presets[preset] if preset else {}) | studied | overrides)
    except ValueError as error:
        raise InputError(f"{manifest.name}: system.{error}") from None

    contained = settings.runtime == "docker" or (settings.runtime is None and bool(manifest.image))
    files, shared = files_of(system, [settings.out.resolve(), *data], settings, in_container=contained)
    system.check_line_ends()
    bundled = [name for name, folder in bundled_systems().items() if folder.resolve() == system.folder]
    # A baseline that is never told of a device would hold its GPUs idle.
    spared = baseline and settings.gpus and "device" not in placeholders(manifest.train)
    setting = SystemSetting(
        name=manifest.name,
        label=None if baseline else settings.label,
        description=manifest.description,
        supervision=manifest.supervision,
        pretraining=manifest.pretraining,
        baseline=baseline,
        preset=preset,
        params=manifest.params | chosen,
        overridden=sorted(overrides),
        code="",
        manifest=identity.of_manifest(manifest),
        origin=bundled[0] if bundled else str(system.folder),
        excluded=[str(path) for path in data],
        gpus=manifest.resources.gpus if settings.gpus is None or spared else settings.gpus,
    )
    return ConfiguredSystem(system, setting, files, shared)
