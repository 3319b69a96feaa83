"""The systems of a run, each with its preset and parameters, checked before any text is fetched."""

from dataclasses import dataclass, replace
from pathlib import Path

from umtbench import digest
from umtbench.containers.images import build_arguments
from umtbench.containers.sandbox import Sandbox
from umtbench.containers.sharing import Shared, shared_files
from umtbench.containers.workshop import Workshop
from umtbench.errors import InputError
from umtbench.jobs.folder import ResultsFolder
from umtbench.jobs.model import SystemSetting
from umtbench.names import unknown
from umtbench.settings import RunSettings
from umtbench.suite.loader import SuiteFile
from umtbench.suite.model import Cell
from umtbench.system.command import placeholders
from umtbench.system.loader import System, bundled_systems, load_system


@dataclass(frozen=True)
class Entrant:
    system: System
    setting: SystemSetting
    files: dict[str, str]
    """The hashes behind `setting.code`."""
    shared: Shared | None
    """What its containers are given, if it runs in containers."""
    sandbox: Sandbox | None = None

    def runs(self, cell: Cell) -> bool:
        return (cell.condition == "supervised") == (self.setting.supervision == "bitext")

    def changed_files(self) -> list[str]:
        """The files that differ from when the run began."""
        now = self.system.file_digests([Path(path) for path in self.setting.excluded])
        return sorted({name for name, _ in now.items() ^ self.files.items()})


def choose_entrants(settings: RunSettings, suite: SuiteFile, cells: list[Cell]) -> list[Entrant]:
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

    entrants = [_enter(system, settings, suite, baseline=False) for system in systems]
    for entrant in entrants:
        if not any(map(entrant.runs, cells)):
            kind = "supervised" if entrant.setting.supervision == "bitext" else "unsupervised"
            raise InputError(
                f"{entrant.setting.name} has `supervision: {entrant.setting.supervision}`, so it runs "
                f"{kind} cells, and none is selected from {suite.suite.name}"
            )
    for name in suite.suite.baselines if settings.baselines else ():
        system = load_system(name, suite.path.parent)
        if system.manifest.name not in [entrant.setting.name for entrant in entrants]:
            entrants.append(_enter(system, settings, suite, baseline=True))
    entrants = [entrant for entrant in entrants if any(map(entrant.runs, cells))]
    for entrant in entrants:
        if entrant.shared is None:
            entrant.system.check_commands()
    _check_build_arguments(settings, entrants)
    return entrants


def containerise(entrants: list[Entrant], settings: RunSettings, folder: ResultsFolder) -> list[Entrant]:
    """Get the images of those that run in containers. An image's digest is part of its system's identity."""
    if not any(entrant.shared for entrant in entrants):
        return entrants
    workshop = Workshop(settings, folder.systems)

    def housed(entrant: Entrant) -> Entrant:
        if entrant.shared is None:
            return entrant
        sandbox = workshop.sandbox(entrant.system, entrant.shared, entrant.setting.gpus)
        if sandbox.stale:
            raise InputError(
                f"{entrant.setting.name}: {sandbox.stale[0]} differs between {entrant.system.folder} and the "
                f"image {sandbox.image.name}, whose copy would run; rebuild the image, or remove the folder's"
            )
        return replace(
            entrant, sandbox=sandbox, setting=entrant.setting.model_copy(update={"image": sandbox.image})
        )

    return list(map(housed, entrants))


def _check_build_arguments(settings: RunSettings, entrants: list[Entrant]) -> None:
    built = [entrant.shared for entrant in entrants if entrant.shared and not entrant.system.manifest.image]
    declared = {name for shared in built for name in build_arguments(shared)}
    for name in settings.build.keys() - declared:
        cause = unknown("ARG", name, declared) if built else "no Dockerfile is built without runtime=docker"
        raise InputError(f"build.{name}: {cause}")


def _enter(system: System, settings: RunSettings, suite: SuiteFile, *, baseline: bool) -> Entrant:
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

    # A suite kept beside the code is data: editing it, or adding a test, must not retrain anything.
    excluded = sorted(path.resolve() for path in (suite.path, *suite.suite.files()))
    # Before the hashing, which would follow a stranger's link across the whole disk.
    contained = settings.runtime == "docker" or (settings.runtime is None and manifest.image)
    shared = shared_files(system, [settings.out.resolve(), *excluded], settings.allow) if contained else None
    system.check_line_ends()
    files = system.file_digests(excluded)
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
        code=digest.of_values(files),
        origin=bundled[0] if bundled else str(system.folder),
        excluded=[str(path) for path in excluded],
        gpus=manifest.resources.gpus if settings.gpus is None or spared else settings.gpus,
    )
    return Entrant(system, setting, files, shared)
