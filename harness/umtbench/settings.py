"""What a run is asked to do: the keys of `bench run`."""

import json
import re
import shlex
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

from umtbench.config import Config
from umtbench.units import Duration, Memory

MAX_SEEDS = 1000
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


def _path_as_text(value: object) -> object:
    return str(value) if isinstance(value, Path) else value


Commas = Annotated[tuple[_Item, ...], BeforeValidator(_split_commas)]
UserPath = Annotated[Path, AfterValidator(Path.expanduser)]
NameOrPath = Annotated[str, BeforeValidator(_path_as_text)]
Out = Annotated[UserPath, Field(description="The folder of results.")]


class Selection(Config):
    """Some cells of a suite."""

    suite: NameOrPath = Field(description="A bundled suite's name, or a YAML file.")
    tier: str | None = Field(None, description="Which of the suite's data. Default: small.")
    cells: Commas[str] = Field((), description="Only cells that match one of these globs, as in 'fr-en/*'.")
    out: Out = Path("runs")


class ExportSettings(Selection):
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
    allow: Commas[UserPath] = Field(
        (), description="Folders outside a system's own from which its container may be given files."
    )
    allow_env: Commas[str] = Field(
        (), description="Variables of your environment that a system's container may be given."
    )


class RunSettings(RuntimeSettings, Selection):
    """Which systems run on a selection of cells."""

    system: Commas[NameOrPath] = Field(min_length=1, description="Bundled names or folders, with commas.")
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
