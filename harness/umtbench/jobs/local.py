"""`runtime=local`: commands as processes on this machine, each under a supervisor."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Self

from umtbench.calls import Call, Stopped, Verdict
from umtbench.system.command import fill
from umtbench.system.loader import System

_SUPERVISOR = Path(__file__).with_name("supervisor.py")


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

    def run(self, system: System, call: Call) -> Verdict:
        if self._lifeline.closed:
            raise Stopped
        words = fill(call.command, {**call.values, "python": system.python})
        request = {
            "words": words,
            "folder": str(system.folder),
            "env": call.environment,
            "seconds": call.limits.seconds,
            "memory": call.limits.memory,
            "locks": list(call.locks),
        }
        call.start_log(words)
        with call.log.open("ab") as stream:
            # Its own session keeps the terminal's Ctrl-C, and a kill of the harness's group, away from it.
            supervisor = subprocess.Popen(
                [sys.executable, "-P", _SUPERVISOR, json.dumps(request)],
                stdin=self._watched,
                stdout=subprocess.PIPE,
                stderr=stream,
                pass_fds=call.locks,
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
