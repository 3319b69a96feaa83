"""The harness's side of the supervisors: starts one for each command, and stops them all."""

import json
import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO

from umtbench.runtimes.calls import Call, CommandResult, Stopped

_PROGRAM = Path(__file__).with_name("program.py")


class Supervisors:
    def __init__(self) -> None:
        # Every supervisor reads this pipe, and kills its command when the writing end closes.
        self._stop_reader, writer = os.pipe()
        self._stop_writer = os.fdopen(writer, "wb")

    def stop(self) -> None:
        self._stop_writer.close()

    def close(self) -> None:
        os.close(self._stop_reader)

    def run(
        self,
        call: Call,
        words: Sequence[str],
        *,
        folder: Path,
        env: Mapping[str, str],
        log: IO[bytes],
        temporary: Path | None = None,
        is_container: bool = False,
    ) -> CommandResult:
        """Run `words` in `folder`, within the call's limits. Raise Stopped after `stop`.

        If the harness is killed, the supervisor deletes the folder `temporary`.
        With `is_container`, the words start a container, whose first process starts the command.
        """
        container = {"out": str(call.folders["out"]), "output_bytes": call.output_bytes}
        request = {
            "words": list(words),
            "folder": str(folder),
            "env": dict(env),
            "seconds": call.limits.seconds,
            "memory": call.limits.memory,
            "locks": list(call.locks),
            "container": container if is_container else None,
            "cleanup": {
                "temporary": str(temporary or ""),
                "log": str(call.log),
                "secrets": dict(call.secrets),
            },
        }
        # In a session of its own, the supervisor survives Ctrl-C and a kill of the harness's group.
        supervisor = subprocess.Popen(
            [sys.executable, "-P", _PROGRAM],
            # Any user can read a process's arguments, and the request may hold secrets.
            env=os.environ | {"UMTBENCH_REQUEST": json.dumps(request)},
            stdin=self._stop_reader,
            stdout=subprocess.PIPE,
            stderr=log,
            pass_fds=call.locks,
            start_new_session=True,
        )
        try:
            report, _ = supervisor.communicate()
        except BaseException:
            self.stop()
            supervisor.wait()
            raise
        result = CommandResult.model_validate_json(report) if report else CommandResult(ending="stopped")
        if result.ending == "stopped" and self._stop_writer.closed:
            raise Stopped
        if result.ending == "output_too_large":
            return call.output_too_large().model_copy(update={"usage": result.usage})
        return result
