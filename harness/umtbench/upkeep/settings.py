"""The keys of the commands that look after a results folder."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, PositiveInt

from umtbench.common.config import Config
from umtbench.settings import Commas, Out, ResultFilter, UserPaths, WrittenOut

_JobId = Annotated[str, Field(min_length=1)]
_DRY_RUN = "Only say what would be deleted."


class StatusSettings(ResultFilter):
    out: Out = Path("runs")


class LogSettings(Config):
    job: _JobId = Field(description="A job's id from `bench status` or `bench results`, or the start of it.")
    step: Literal["train", "lexicon", "translate", "slurm"] | None = Field(
        None, description="Only this step's logs. Default: those of every command of the system."
    )
    lines: PositiveInt | None = Field(None, description="Only the last lines of each log.")
    out: Out = Path("runs")


class RemoveSettings(ResultFilter):
    job: Commas[_JobId] = Field((), description="Only these jobs: ids, or the starts of ids, with commas.")
    superseded: bool = Field(False, description="Also remove the earlier jobs that would be shown again.")
    dry_run: bool = Field(False, description=_DRY_RUN)
    out: Out = Path("runs")


class MergeSettings(Config):
    sources: UserPaths = Field(min_length=1, description="The results folders to copy from, with commas.")
    models: bool = Field(
        True, description="Copy the models too. Only `bench translate` and new work need them."
    )
    mix_versions: bool = Field(
        False, description="Also copy jobs whose system used other versions of its outside files."
    )
    out: WrittenOut = Path("runs")


class CleanSettings(Config):
    superseded: bool = Field(
        False, description="Also delete the jobs of earlier settings, with their models."
    )
    models: bool = Field(False, description="Also delete the models of finished jobs. Their scores stay.")
    caches: bool = Field(False, description="Also delete the {cache} folders of finished jobs.")
    dry_run: bool = Field(False, description=_DRY_RUN)
    out: Out = Path("runs")
