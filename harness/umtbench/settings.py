"""What a run is asked to do: the keys of `bench run`."""

from pathlib import Path
from typing import Annotated, Literal, TypeVar

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    JsonValue,
    NonNegativeInt,
    PositiveInt,
    field_validator,
)

from umtbench.config import Config
from umtbench.units import Duration, Memory

MAX_SEEDS = 1000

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


class RuntimeSettings(Config):
    """Where a system's commands run, and within what limits."""

    runtime: Runtime | None = Field(
        None, description="local or docker. Default: docker for a system with an image, else local."
    )
    threads: PositiveInt = Field(1, description="Threads for each job. With 1, results repeat exactly.")
    timeout: Duration | None = Field(None, description="Limit for each step, as in 30m. Default: 24h.")
    memory: Memory | None = Field(None, description="Cap for each job, as in 4GB. Default: none.")
    gpus: NonNegativeInt | None = Field(None, description="GPUs for each job. Default: the system's, or 0.")
    build: dict[str, str] = Field({}, description="Sets an ARG of the Dockerfiles that are built.")
    allow: Commas[UserPath] = Field(
        (), description="Folders outside a system's own from which its container may be given files."
    )


class RunSettings(RuntimeSettings, Selection):
    """Which systems run on a selection of cells."""

    system: Commas[NameOrPath] = Field(min_length=1, description="Bundled names or folders, with commas.")
    preset: str | None = Field(None, description="The systems' named settings. Default: the tier's name.")
    params: dict[str, JsonValue] = Field({}, description="Sets a parameter of the systems in system=.")
    label: str | None = Field(None, description="Keeps these settings apart from a system's others.")
    seeds: PositiveInt | None = Field(
        None, le=MAX_SEEDS, description="Full runs with seeds 1 to N. Default: one, and two lexicon reruns."
    )
    split: Split = Field("test", description="dev scores on dev text, for choosing settings.")
    baselines: bool = Field(True, description="Also run the suite's baselines.")
    executor: Literal["local", "slurm"] = Field("local", description="This version has only local.")
    jobs: PositiveInt | None = Field(None, description="Jobs side by side. Default: cores / threads.")
    dry_run: bool = Field(False, description="List the jobs; download and train nothing.")

    @field_validator("executor")
    @classmethod
    def _only_local(cls, value: str | None) -> str | None:
        if value not in (None, "local"):
            raise ValueError(f"this version lacks {value}; only local is available")
        return value
