"""The keys of `bench export`."""

from pathlib import Path

from pydantic import Field, NonNegativeInt

from umtbench.runtimes.settings import RUNTIME_CHOICES, RuntimeName, RuntimeSettings
from umtbench.settings import Out, UserPath


class ModelExportSettings(RuntimeSettings):
    job: str = Field(description="A job's id from `bench results`, or the start of it.")
    to: UserPath = Field(description="The folder for the files.")
    stage: str | None = Field(
        None, description="Export the model as it was at this stage. Default: the last."
    )
    system: str | None = Field(None, description="The system's folder, if it has moved since the run.")
    out: Out = Path("runs")
    runtime: RuntimeName | None = Field(None, description=f"{RUNTIME_CHOICES}. Default: the job's.")
    gpus: NonNegativeInt | None = Field(None, description="GPUs to use. Default: none.")
