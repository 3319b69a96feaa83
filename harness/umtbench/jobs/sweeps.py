"""Which points of a suite's sweeps a system runs, checked before any text is fetched."""

from collections.abc import Iterator
from dataclasses import dataclass

from umtbench.errors import InputError
from umtbench.jobs.entrants import Entrant
from umtbench.names import unknown
from umtbench.settings import RunSettings
from umtbench.suite.model import Suite
from umtbench.suite.sweep import Sweep, Values
from umtbench.system.command import placeholders
from umtbench.system.params import Params

_READ_THROUGH = {"lm_lines": "mono_trg", "dev_lines": "dev_src"}


@dataclass(frozen=True)
class Trial:
    """One repeat of one point."""

    sweep: Sweep
    values: Values
    repeat: int
    params: Params
    """Those that it sets."""

    @property
    def seed(self) -> int:
        return 1 if self.sweep.repeat_by else self.repeat


def trials(entrant: Entrant, suite: Suite, settings: RunSettings) -> list[Trial]:
    """A baseline leaves out a sweep that it cannot run. Any other system is refused."""
    names = [sweep.name for sweep in suite.sweep]
    for name in settings.sweep:
        if name not in names:
            raise InputError(f"sweep=: {unknown('sweep', name, names)}")
    found: list[Trial] = []
    for sweep in suite.sweep:
        if sweep.name in (settings.sweep or names):
            try:
                found += list(_trials(entrant, sweep, settings))
            except ValueError as error:
                if not entrant.setting.baseline:
                    where = f"the sweep '{sweep.name}' of {suite.name}"
                    raise InputError(f"{entrant.setting.name} cannot run {where}: {error}") from None
    return found


def _trials(entrant: Entrant, sweep: Sweep, settings: RunSettings) -> Iterator[Trial]:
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
            yield Trial(sweep, values, repeat, manifest.conformed(params))
