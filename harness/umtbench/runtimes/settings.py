"""The keys that choose a runtime and set the limits of a system's commands."""

from typing import Annotated, Any

from pydantic import AfterValidator, Field, NonNegativeInt, PositiveInt, model_validator

from umtbench.common.config import Config
from umtbench.common.units import Duration, Memory
from umtbench.runtimes.calls import Limits
from umtbench.runtimes.registry import RUNTIMES
from umtbench.settings import Commas, UserPath, UserPaths
from umtbench.system.manifest import Resources

RUNTIME_CHOICES = " or ".join(RUNTIMES)
_DEFAULT_SECONDS = 24 * 3600


def _check_registered(name: str) -> str:
    if name not in RUNTIMES:
        raise ValueError(f"input should be {' or '.join(map(repr, RUNTIMES))}, not {name!r}")
    return name


RuntimeName = Annotated[str, AfterValidator(_check_registered)]


class RuntimeSettings(Config):
    """Where a system's commands run, and within what limits."""

    runtime: RuntimeName | None = Field(
        None, description=f"{RUNTIME_CHOICES}. Default: local, unless the system has an image."
    )
    threads: PositiveInt = Field(1, description="Threads for each job. With 1, results repeat exactly.")
    timeout: Duration | None = Field(
        None, description="Limit for each step, as in 30m. Default: the suite's, the system's or 24h."
    )
    memory: Memory | None = Field(None, description="Cap for each job, as in 4GB. Default: none.")
    gpus: NonNegativeInt | None = Field(None, description="GPUs for each job. Default: the system's, or 0.")
    build: dict[str, str] = Field({}, description="Sets an ARG of the Dockerfiles that are built.")
    images: UserPath | None = Field(
        None, description="The folder that `bench pack` wrote. It implies runtime=apptainer."
    )
    allow: UserPaths = Field(
        (), description="Folders outside a system's own from which its container may be given files."
    )
    allow_env: Commas[str] = Field(
        (), description="Variables of your environment that a system's container may be given."
    )
    allow_network: bool = Field(
        False, description="Give the network to the container of a system whose manifest asks for it."
    )

    @model_validator(mode="before")
    @classmethod
    def _images_choose_apptainer(cls, keys: Any) -> Any:
        if not (isinstance(keys, dict) and keys.get("images")):
            return keys
        if keys.get("runtime") not in (None, "apptainer"):
            raise ValueError(f"images= is for runtime=apptainer, not runtime={keys['runtime']}")
        return keys | {"runtime": "apptainer"}

    def limits(self, resources: Resources, gpus: tuple[str, ...] = ()) -> Limits:
        """Return a command's limits. These settings take priority over the manifest's `resources`."""
        seconds = self.timeout or resources.time or _DEFAULT_SECONDS
        memory = self.memory or resources.memory
        return Limits(threads=self.threads, seconds=seconds, memory=memory, gpus=gpus)
