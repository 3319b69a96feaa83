"""`runtime=local`: runs each command as a process on this machine, under a supervisor."""

import json
import os
import subprocess
import sys
from pathlib import Path

from umtbench.common.folders import temporary_folder
from umtbench.runtimes.calls import Call, CommandResult, Stopped
from umtbench.runtimes.interface import Runtime
from umtbench.runtimes.local.tracers import record_program, traced_command, traced_environment
from umtbench.runtimes.local.working_copy import WorkingCopy
from umtbench.runtimes.settings import RuntimeSettings
from umtbench.system.command import fill
from umtbench.system.environment import machine_variables
from umtbench.system.manifest import Manifest
from umtbench.system.snapshot import Snapshot

_SUPERVISOR = Path(__file__).with_name("supervisor.py")


class LocalRuntime(Runtime):
    def __init__(self, settings: RuntimeSettings, results: Path) -> None:
        super().__init__(settings, results)
        # Every supervisor reads this pipe, and kills its command when the writing end closes.
        self._stop_reader, writer = os.pipe()
        self._stop_writer = os.fdopen(writer, "wb")

    @classmethod
    def is_default_for(cls, manifest: Manifest) -> bool:
        return not manifest.image

    def stop(self) -> None:
        self._stop_writer.close()

    def close(self) -> None:
        os.close(self._stop_reader)

    def run(self, snapshot: Snapshot, call: Call) -> CommandResult:
        python = snapshot.system.python
        words = fill(call.command, {**call.values, "python": python})
        call.start_log(words)
        record_program(words[0], call.trace)
        # The working copy links to much of the disk, so it stays out of the results, which users copy.
        with temporary_folder() as top:
            copy = WorkingCopy(snapshot, top)
            copy.make()
            (top / "tmp").mkdir()
            variables = {"TMPDIR": str(top / "tmp")} | machine_variables() | call.environment
            request = {
                "words": traced_command(words, python),
                "folder": str(copy.folder),
                "cleanup": {"temporary": str(top), "log": str(call.log), "secrets": dict(call.secrets)},
                "env": traced_environment(variables, call, copy),
                "seconds": call.limits.seconds,
                "memory": call.limits.memory,
                "locks": list(call.locks),
            }
            result = self._run_supervisor(json.dumps(request), call)
            return result.model_copy(update={"discarded": copy.written_files()})

    def _run_supervisor(self, request: str, call: Call) -> CommandResult:
        with call.log.open("ab") as stream:
            # In a session of its own, the supervisor survives Ctrl-C and a kill of the harness's group.
            supervisor = subprocess.Popen(
                [sys.executable, "-P", _SUPERVISOR],
                # Any user can read a process's arguments, and the request may hold secrets.
                env=os.environ | {"UMTBENCH_REQUEST": request},
                stdin=self._stop_reader,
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
        result = CommandResult.model_validate_json(report) if report else CommandResult(ending="stopped")
        if result.ending == "stopped" and self._stop_writer.closed:
            raise Stopped
        return result
