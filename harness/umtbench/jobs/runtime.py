"""`runtime=local`: commands as processes on this machine, each under a supervisor."""

import json
import os
import shlex
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel

from umtbench.jobs.model import FailureStatus, Usage
from umtbench.units import show_duration, show_memory

DEFAULT_SECONDS = 24 * 3600

_SUPERVISOR = Path(__file__).with_name("supervisor.py")
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


class Stopped(Exception):
    """The run was interrupted while this command ran. That is not the job's failure."""


@dataclass(frozen=True)
class Limits:
    threads: int
    seconds: float
    memory: int | None


class Verdict(BaseModel):
    """What the supervisor saw."""

    ending: Literal["exited", "timeout", "out-of-memory", "stopped", "unstartable"]
    exit_code: int | None = None
    error: str = ""
    usage: Usage = Usage()

    def fault(self, limits: Limits) -> tuple[FailureStatus, str] | None:
        """The status and cause, unless the command ended well."""
        if self.ending == "timeout":
            return "timeout", f"ran past the limit of {show_duration(limits.seconds)}; raise it with timeout="
        if self.ending == "out-of-memory" and limits.memory:
            cap = (
                f"{limits.memory // 2**20} MiB" if limits.memory % 2**20 == 0 else show_memory(limits.memory)
            )
            used = show_memory(self.usage.peak_memory)
            return "out-of-memory", f"used {used}, over the memory cap of {cap}; raise it with memory="
        if self.exit_code is None:
            return "failed", self.error or "was stopped from outside the harness"
        if self.exit_code < 0:
            hint = "; the machine may have run out of memory" * (self.exit_code == -signal.SIGKILL)
            return (
                "failed",
                f"was killed by signal {-self.exit_code} ({signal.strsignal(-self.exit_code)}){hint}",
            )
        return ("failed", f"exited with status {self.exit_code}") if self.exit_code else None


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


class LocalRuntime:
    """Runs commands from any thread. They all end when it is stopped, or when this process dies."""

    def __init__(self) -> None:
        self._watched, held = os.pipe()
        self._lifeline = os.fdopen(held, "wb")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        os.close(self._watched)

    def stop(self) -> None:
        self._lifeline.close()

    def run(
        self,
        words: list[str],
        folder: Path,
        env: Mapping[str, str],
        limits: Limits,
        log: Path,
        locks: Sequence[int],
    ) -> Verdict:
        if self._lifeline.closed:
            raise Stopped
        threads = dict.fromkeys(_THREAD_VARIABLES, str(limits.threads))
        request = {
            "words": words,
            "folder": str(folder),
            # Unbuffered, so that the log of a killed command ends where the command did.
            "env": {"PYTHONUNBUFFERED": "1", **env, **threads},
            "seconds": limits.seconds,
            "memory": limits.memory,
            "locks": list(locks),
        }
        log.parent.mkdir(parents=True, exist_ok=True)
        log.write_bytes(os.fsencode(f"$ {shlex.join(words)}\n"))
        with log.open("ab") as stream:
            # Its own session keeps the terminal's Ctrl-C, and a kill of the harness's group, away from it.
            supervisor = subprocess.Popen(
                [sys.executable, "-P", _SUPERVISOR, json.dumps(request)],
                stdin=self._watched,
                stdout=subprocess.PIPE,
                stderr=stream,
                pass_fds=locks,
                start_new_session=True,
            )
        try:
            report, _ = supervisor.communicate()
        except BaseException:
            self.stop()
            supervisor.wait()
            raise
        verdict = Verdict.model_validate_json(report) if report else Verdict(ending="stopped")
        if verdict.ending == "stopped" and self._lifeline.closed:
            raise Stopped
        return verdict
