"""The request to run one command of a system (`Call`), and its result (`CommandResult`)."""

import os
import shlex
import signal
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel

from umtbench.common.units import show_duration, show_memory

FailureStatus = Literal["failed", "timeout", "out-of-memory", "invalid-output"]

THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


class Stopped(Exception):
    """The run was interrupted while this command ran. This does not count as a failure of the job."""


class Image(BaseModel, frozen=True):
    id: str
    """The digest of the image's configuration and layers."""
    name: str
    repo_digests: list[str]
    """The image's names in a registry, if it came from one."""


class Limits(BaseModel, frozen=True):
    threads: int
    seconds: float
    memory: int | None
    gpus: tuple[str, ...] = ()
    """The UUIDs of the GPUs that are reserved for the command."""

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
        """Add up the usage of steps that ran one after another."""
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
    """The value of every placeholder except {python}. Each Path is inside one of `folders`."""
    folders: Mapping[str, Path]
    temporary: Path
    """A folder for the runtime's own use, deleted afterwards."""
    output_bytes: int
    """The size limit for each file in the folder `out`."""
    env: Mapping[str, str]
    secrets: Mapping[str, str] = field(repr=False)
    limits: Limits
    log: Path
    writable: frozenset[str] = frozenset()
    """The names of the `folders` that the command may write to."""
    trace: Path | None = None
    """The file that records which outside files the command uses; see `runner/reuse/traces.py`."""
    linked_folders: Sequence[Path] = ()
    """Other folders of the harness that links in `folders` may point to."""
    linked_files: Mapping[str, Path] = field(default_factory=dict)
    """Large files that `folders` do not hold themselves, by paths such as `weights/model.safetensors`.

    At each path a local command finds a link. A container finds an empty file, over which it is mounted.
    """
    locks: Sequence[int] = ()
    """File descriptors that the command inherits, so that the locks last as long as it does."""
    network: bool = False
    """True if a container gets this machine's network. A local command always has it."""

    @property
    def environment(self) -> dict[str, str]:
        threads = dict.fromkeys(THREAD_VARIABLES, str(self.limits.threads))
        gpus = {"CUDA_VISIBLE_DEVICES": ",".join(self.limits.gpus)} if self.limits.gpus else {}
        # Unbuffered, so that the log of a killed command ends where the command did.
        return {"PYTHONUNBUFFERED": "1", **self.secrets, **self.env, **threads, **gpus}

    def output_too_large(self) -> "CommandResult":
        message = f"it wrote over the limit of {show_memory(self.output_bytes)}"
        return CommandResult(ending="output_too_large", error=message)

    def start_log(self, words: Sequence[str]) -> None:
        self.log.parent.mkdir(parents=True, exist_ok=True)
        self.log.write_bytes(os.fsencode(f"$ {shlex.join(words)}\n"))


class CommandResult(BaseModel):
    """How a command ended."""

    ending: Literal["exited", "timeout", "out-of-memory", "output_too_large", "stopped", "unstartable"]
    exit_code: int | None = None
    error: str = ""
    usage: Usage = Usage()
    discarded: list[str] = []
    """The files that the command wrote in its copy of the system's folder."""

    def failure(self, limits: Limits) -> tuple[FailureStatus, str] | None:
        """Return the status and the cause of the failure, or None if the command succeeded."""
        if self.ending == "timeout":
            return "timeout", f"ran past the limit of {show_duration(limits.seconds)}; raise it with timeout="
        if self.ending == "out-of-memory":
            if limits.memory is None:
                return "out-of-memory", "the machine ran out of memory; lower jobs=, or the system's sizes"
            cap = f"{limits.memory >> 20} MiB" if limits.memory % 2**20 == 0 else show_memory(limits.memory)
            return "out-of-memory", f"needed more than the memory cap of {cap}; raise it with memory="
        if self.ending == "output_too_large":
            return "invalid-output", self.error
        if self.exit_code is None:
            return "failed", self.error or "was stopped from outside the harness"
        if self.exit_code < 0:
            cause = f"was killed by signal {-self.exit_code} ({signal.strsignal(-self.exit_code)})"
            if self.exit_code == -signal.SIGKILL:
                cause += "; the machine may have run out of memory"
            return "failed", cause
        return ("failed", f"exited with status {self.exit_code}") if self.exit_code else None
