"""What a run is asked to do: the keys of `bench run`."""

import json
import os
import re
import shlex
from functools import partial
from pathlib import Path
from typing import Annotated, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    JsonValue,
    NonNegativeInt,
    PositiveInt,
    TypeAdapter,
    model_validator,
)

from umtbench.common.config import Config
from umtbench.common.text import check_utf8
from umtbench.common.units import Duration, Memory

MAX_SEEDS = 1000
_MOST_PARTS_OF_A_PATH = 10
_OWN_OPTIONS = {
    "array",
    "cpus-per-task",
    "error",
    "job-name",
    "nodes",
    "ntasks",
    "ntasks-per-node",
    "output",
    "signal",
    "wait",
    "wrap",
}

Split = Literal["test", "dev"]
Runtime = Literal["local", "docker"]
_Item = TypeVar("_Item")


def _split_commas(value: object) -> object:
    if isinstance(value, str):
        return [part.strip() for part in value.split(",") if part.strip()] or None
    return [value] if isinstance(value, Path) else value


def _split_paths(value: object, *, names: bool = False) -> object:
    """A comma belongs to a path if the path exists with it, unless all the parts exist on their own.

    Where there may be `names` too, such a path needs a slash: a folder `copy,cooc` must not hide two systems.
    """
    if not isinstance(value, str):
        return _split_commas(value)
    parts, paths = value.split(","), []
    if all(_exists(part) for part in parts if part.strip()):
        return _split_commas(value)
    while parts:
        starts = [",".join(parts[:count]) for count in range(min(len(parts), _MOST_PARTS_OF_A_PATH), 1, -1)]
        path = next((s for s in starts if _exists(s) and ("/" in s or not names)), parts[0])
        paths.append(path.strip())
        del parts[: path.count(",") + 1]
    return [path for path in paths if path]


def _exists(path: str) -> bool:
    # Unlike Path's methods, these raise nothing for a long name or an unknown user.
    return os.path.exists(os.path.expanduser(path.strip()))  # noqa: PTH110, PTH111


def _in_home(path: Path) -> Path:
    try:
        return path.expanduser()
    except RuntimeError:
        raise ValueError(
            f"there is no home folder {path.parts[0]}; write ./{path} if that is a name"
        ) from None


def _recordable(path: Path) -> Path:
    check_utf8(os.path.realpath(path))
    return path


def _recordable_name(name: str) -> str:
    check_utf8(os.path.realpath(name) if os.path.exists(name) else name)  # noqa: PTH110
    return name


def _path_as_text(value: object) -> object:
    return str(value) if isinstance(value, Path) else value


Commas = Annotated[tuple[_Item, ...], BeforeValidator(_split_commas)]
UserPath = Annotated[Path, AfterValidator(_in_home)]
UserPaths = Annotated[tuple[UserPath, ...], BeforeValidator(_split_paths)]
NameOrPath = Annotated[str, BeforeValidator(_path_as_text), AfterValidator(_recordable_name)]
NamesOrPaths = Annotated[tuple[NameOrPath, ...], BeforeValidator(partial(_split_paths, names=True))]
Out = Annotated[UserPath, Field(description="The folder of results.")]
WrittenOut = Annotated[Out, AfterValidator(_recordable), Field(validate_default=True)]
"""For a command that prepares text there."""


class Selection(Config):
    """Some cells of a suite."""

    suite: NameOrPath = Field(description="A bundled suite's name, or a YAML file.")
    tier: str | None = Field(None, description="Which of the suite's data. Default: small.")
    cells: Commas[str] = Field((), description="Only cells that match one of these globs, as in 'fr-en/*'.")
    out: Out = Path("runs")


class ExportSettings(Selection):
    out: WrittenOut = Path("runs")
    to: UserPath = Field(description="Each cell gets the folder TO/PAIR/CONDITION/CORPUS.")


class RuntimeSettings(Config):
    """Where a system's commands run, and within what limits."""

    runtime: Runtime | None = Field(
        None, description="local or docker. Default: docker for a system with an image, else local."
    )
    threads: PositiveInt = Field(1, description="Threads for each job. With 1, results repeat exactly.")
    timeout: Duration | None = Field(
        None, description="Limit for each step, as in 30m. Default: the suite's, the system's or 24h."
    )
    memory: Memory | None = Field(None, description="Cap for each job, as in 4GB. Default: none.")
    gpus: NonNegativeInt | None = Field(None, description="GPUs for each job. Default: the system's, or 0.")
    build: dict[str, str] = Field({}, description="Sets an ARG of the Dockerfiles that are built.")
    allow: UserPaths = Field(
        (), description="Folders outside a system's own from which its container may be given files."
    )
    allow_env: Commas[str] = Field(
        (), description="Variables of your environment that a system's container may be given."
    )


class RunSettings(RuntimeSettings, Selection):
    """Which systems run on a selection of cells."""

    out: WrittenOut = Path("runs")
    system: NamesOrPaths = Field(min_length=1, description="Bundled names or folders, with commas.")
    preset: str | None = Field(None, description="The systems' named settings. Default: the tier's name.")
    params: dict[str, JsonValue] = Field({}, description="Sets a parameter of the systems in system=.")
    label: str | None = Field(None, description="Keeps these settings apart from a system's others.")
    seeds: PositiveInt | None = Field(
        None,
        le=MAX_SEEDS,
        description="Full runs with seeds 1 to N. Default: one, with lexicon reruns; or a sweep's repeats.",
    )
    sweep: Commas[str] = Field((), description="Only these of the suite's sweeps, by name.")
    split: Split = Field("test", description="dev scores on dev text, for choosing settings.")
    baselines: bool = Field(True, description="Also run the suite's baselines.")
    executor: Literal["local", "slurm"] = Field("local", description="slurm submits job arrays.")
    slurm: dict[str, str] = Field(
        {}, description="Sets an option of sbatch, as in slurm.partition=gpu or slurm.time=2d."
    )
    jobs: PositiveInt | None = Field(
        None, description="Jobs side by side. Default: cores / threads; on Slurm, all."
    )
    rerun: bool = Field(False, description="Run finished jobs again, from an empty model and cache.")
    dry_run: bool = Field(False, description="List the jobs, downloads and disk needed; change nothing.")

    def command(self) -> str:
        """The `bench run` that has these settings, less those that say only where it runs."""
        given = self.model_dump(
            mode="json",
            exclude_defaults=True,
            exclude={"out", "jobs", "executor", "slurm", "rerun", "params", "build"},
        )
        keys = {"suite": given.pop("suite"), "system": given.pop("system")} | given
        keys = {key: ",".join(value) if isinstance(value, list) else value for key, value in keys.items()}
        keys |= {f"system.{name}": value for name, value in self.params.items()}
        keys |= {f"build.{name}": value for name, value in self.build.items()}
        words = (
            f"{key}={value if isinstance(value, str) else json.dumps(value)}" for key, value in keys.items()
        )
        return shlex.join(["bench", "run", *words])

    @property
    def slurm_seconds(self) -> float:
        return TypeAdapter[float](Duration).validate_python(self.slurm.get("time", "24h"))

    @model_validator(mode="after")
    def _keys_can_be_recorded(self) -> Self:
        families = [*self.params.items(), *self.build.items(), *self.slurm.items()]
        words = [self.label, self.preset, *self.cells, *self.allow, *self.allow_env]
        for text in [*words, *(f"{name}={value}" for name, value in families)]:
            check_utf8(str(text))
        return self

    @model_validator(mode="after")
    def _slurm_keys_are_usable(self) -> Self:
        for name, value in self.slurm.items():
            if self.executor != "slurm":
                raise ValueError(f"slurm.{name} needs executor=slurm")
            if name.replace("_", "-") in _OWN_OPTIONS:
                raise ValueError(f"slurm.{name}: umtbench sets this option itself")
            if not (re.fullmatch(r"[a-z][a-z_-]*", name) and value.isprintable()):
                raise ValueError(
                    f"slurm.{name}: expected one of sbatch's long options, with its value on one line"
                )
        if (
            not re.fullmatch(r"[\d.]+ *(m|min|h|d)", self.slurm.get("time", "24h"))
            or self.slurm_seconds < 180
        ):
            raise ValueError("slurm.time: write it as 30m, 12h or 2d, and as 3 minutes or more")
        return self
