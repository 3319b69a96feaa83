"""The keys of `bench run`."""

import re
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, JsonValue, PositiveInt, TypeAdapter, model_validator

from umtbench.common.text import check_utf8
from umtbench.common.units import Duration
from umtbench.runtimes.settings import RuntimeSettings
from umtbench.settings import (
    MAX_SEEDS,
    Commas,
    MetricChoice,
    NamesOrPaths,
    Selection,
    Split,
    WrittenOut,
    run_command,
)

_RESERVED_SBATCH_OPTIONS = {
    *("array", "cpus-per-task", "error", "job-name", "nodes", "ntasks", "ntasks-per-node"),
    *("output", "signal", "wait", "wrap"),
}


class RunSettings(MetricChoice, RuntimeSettings, Selection):
    """Which systems run on a selection of cells."""

    out: WrittenOut = Path("runs")
    system: NamesOrPaths = Field(min_length=1, description="Bundled names or folders, with commas.")
    preset: str | None = Field(None, description="The systems' named settings. Default: the tier's name.")
    params: dict[str, JsonValue] = Field({}, description="Sets a parameter of the systems in system=.")
    label: str | None = Field(None, description="A name that keeps this run's results separate.")
    seeds: PositiveInt | None = Field(
        None,
        le=MAX_SEEDS,
        description="Full runs with seeds 1 to N. Default: one, with lexicon reruns; or a sweep's repeats.",
    )
    sweep: Commas[str] = Field(
        (), description="Only these of the suite's sweeps, by name. none runs no sweep."
    )
    point: str | None = Field(None, description="Only this point of a sweep, as in 'lines=1000 beam=12'.")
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
        """Return the `bench run` command for these settings, without the keys that do not affect results."""
        left_out = {"out", "jobs", "executor", "slurm", "rerun", "params", "build"}
        keys = self.model_dump(mode="json", exclude_defaults=True, exclude=left_out)
        return run_command({"suite": keys["suite"], "system": keys["system"]} | keys, self.params, self.build)

    @property
    def slurm_seconds(self) -> float:
        return TypeAdapter[float](Duration).validate_python(self.slurm.get("time", "24h"))

    @model_validator(mode="after")
    def _check_keys_are_utf8(self) -> Self:
        dotted_keys = [*self.params.items(), *self.build.items(), *self.slurm.items()]
        words = [self.label, self.preset, *self.cells, *self.allow, *self.allow_env]
        for text in [*words, *(f"{name}={value}" for name, value in dotted_keys)]:
            check_utf8(str(text))
        return self

    @model_validator(mode="after")
    def _check_slurm_keys(self) -> Self:
        for name, value in self.slurm.items():
            if self.executor != "slurm":
                raise ValueError(f"slurm.{name} needs executor=slurm")
            if name.replace("_", "-") in _RESERVED_SBATCH_OPTIONS:
                raise ValueError(f"slurm.{name}: umtbench sets this option itself")
            if not (re.fullmatch(r"[a-z][a-z_-]*", name) and value.isprintable()):
                raise ValueError(
                    f"slurm.{name}: expected one of sbatch's long options, with its value on one line"
                )
        has_unit = re.fullmatch(r"[\d.]+ *(m|min|h|d)", self.slurm.get("time", "24h"))
        if not has_unit or self.slurm_seconds < 180:
            raise ValueError("slurm.time: write it as 30m, 12h or 2d, and as 3 minutes or more")
        return self
