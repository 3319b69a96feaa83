"""The keys of the commands in `commands.py`."""

from pathlib import Path
from typing import Literal

from pydantic import Field, NonNegativeInt

from umtbench.common.config import Config
from umtbench.runner.metrics.settings import HYP, REF, FileScoring
from umtbench.runtimes.settings import RUNTIME_CHOICES, RuntimeName, RuntimeSettings
from umtbench.settings import Out, ResultFilter, Selection, UserPath, WrittenOut
from umtbench.sources.arguments import FileArgument, FileArguments

_HEADLINE = "The headline metric, which the results must have. Default: the last run's."


class ResultsKeys(ResultFilter):
    out: Out = Path("runs")
    metric: str | None = Field(None, description=_HEADLINE)
    format: Literal["table", "json", "csv", "markdown", "latex"] = Field(
        "table", description="json and csv hold every stage and test."
    )


class ReportKeys(Config):
    out: Out = Path("runs")
    to: UserPath | None = Field(None, description="The folder for index.html. Default: OUT/report.")
    metric: str | None = Field(None, description=_HEADLINE)


class ScoreKeys(FileScoring):
    hyp: FileArguments = Field(description=HYP)
    ref: FileArguments = Field(description=REF)
    format: Literal["table", "json"] = Field("table", description="How to print the scores.")


class TranslateKeys(RuntimeSettings):
    runtime: RuntimeName | None = Field(None, description=f"{RUNTIME_CHOICES}. Default: the job's.")
    gpus: NonNegativeInt | None = Field(None, description="GPUs to use. Default: as many as the job had.")
    job: str = Field(description="A job's id from `bench results`, or the start of it.")
    input: FileArgument | None = Field(
        None,
        description="Text to translate: a path, or keys such as '{file: in.tsv, column: 1}'. "
        "Default: standard input.",
    )
    output: UserPath | None = Field(None, description="Where to write. Default: standard output.")
    stage: str | None = Field(None, description="The stage whose model is used. Default: the last.")
    system: str | None = Field(None, description="The system's folder, if it has moved since the run.")
    out: Out = Path("runs")


class ListKeys(Config):
    suite: str | None = Field(None, description="Show only this suite's cells; a name or a YAML file.")
    tier: str | None = Field(None, description="Which of the suite's data. Default: small.")


class DataKeys(Selection):
    out: WrittenOut = Path("runs")
    fetch: bool = Field(
        False, description="Fetch the corpora, prepare the cells in OUT and give their sizes."
    )
