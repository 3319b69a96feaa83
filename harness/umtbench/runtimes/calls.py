"""One call of a system's command: what any runtime is asked, and what it answers."""

import os
import shlex
import signal
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel

from umtbench.common.units import show_duration, show_memory

FailureStatus = Literal["failed", "timeout", "out-of-memory", "invalid-output"]

_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


class Stopped(Exception):
    """The run was interrupted while this command ran. That is not the job's failure."""


class Image(BaseModel, frozen=True):
    id: str
    """The digest of its configuration and layers."""
    name: str
    repo_digests: list[str]
    """What a registry knows it by, if it came from one."""


class Limits(BaseModel, frozen=True):
    threads: int
    seconds: float
    memory: int | None
    gpus: tuple[str, ...] = ()
    """The UUIDs of the cards that it has to itself."""

    @property
    def device(self) -> str:
        return "cuda" if self.gpus else "cpu"


class Usage(BaseModel, frozen=True):
    seconds: float = 0
    cpu_seconds: float = 0
    peak_memory: int = 0
    """In bytes, over the whole process tree."""

    @classmethod
    def total(cls, steps: Iterable[Self]) -> Self:
        """The cost of steps that ran one after another."""
        steps = list(steps)
        return cls(
            seconds=sum(step.seconds for step in steps),
            cpu_seconds=sum(step.cpu_seconds for step in steps),
            peak_memory=max((step.peak_memory for step in steps), default=0),
        )


@dataclass(frozen=True)
class Call:
    command: Sequence[str]
    values: Mapping[str, object]
    """For every placeholder but {python}. Each Path lies in one of `folders`."""
    folders: Mapping[str, Path]
    writable: frozenset[str]
    """The names of the folders that it may write to."""
    temporary: Path
    """A folder for the runtime's own use, deleted afterwards."""
    output_bytes: int
    """The most that a file in the folder `out` may hold."""
    env: Mapping[str, str]
    secrets: Mapping[str, str] = field(repr=False)
    limits: Limits
    log: Path
    trace: Path | None = None
    """Where a local command notes the outside files that it uses."""
    linked_folders: Sequence[Path] = ()
    """The harness's other folders, to which links in `folders` may lead."""
    locks: Sequence[int] = ()

    @property
    def environment(self) -> dict[str, str]:
        threads = dict.fromkeys(_THREAD_VARIABLES, str(self.limits.threads))
        gpus = {"CUDA_VISIBLE_DEVICES": ",".join(self.limits.gpus)} if self.limits.gpus else {}
        # Unbuffered, so that the log of a killed command ends where the command did.
        return {"PYTHONUNBUFFERED": "1", **self.secrets, **self.env, **threads, **gpus}

    def start_log(self, words: Sequence[str]) -> None:
        self.log.parent.mkdir(parents=True, exist_ok=True)
        self.log.write_bytes(os.fsencode(f"$ {shlex.join(words)}\n"))


class CommandResult(BaseModel):
    """How a command ended."""

    ending: Literal["exited", "timeout", "out-of-memory", "flooded", "stopped", "unstartable"]
    exit_code: int | None = None
    error: str = ""
    usage: Usage = Usage()
    discarded: list[str] = []
    """The files that it wrote in its copy of the system's folder."""

    def fault(self, limits: Limits) -> tuple[FailureStatus, str] | None:
        """The status and cause, unless the command ended well."""
        if self.ending == "timeout":
            return "timeout", f"ran past the limit of {show_duration(limits.seconds)}; raise it with timeout="
        if self.ending == "out-of-memory":
            if limits.memory is None:
                return "out-of-memory", "the machine ran out of memory; lower jobs=, or the system's sizes"
            cap = f"{limits.memory >> 20} MiB" if limits.memory % 2**20 == 0 else show_memory(limits.memory)
            return "out-of-memory", f"needed more than the memory cap of {cap}; raise it with memory="
        if self.ending == "flooded":
            return "invalid-output", self.error
        if self.exit_code is None:
            return "failed", self.error or "was stopped from outside the harness"
        if self.exit_code < 0:
            hint = "; the machine may have run out of memory" * (self.exit_code == -signal.SIGKILL)
            return (
                "failed",
                f"was killed by signal {-self.exit_code} ({signal.strsignal(-self.exit_code)}){hint}",
            )
        return ("failed", f"exited with status {self.exit_code}") if self.exit_code else None


Runner = Callable[[Call], CommandResult]
"""One system in one runtime. It raises Stopped if the run is interrupted."""
