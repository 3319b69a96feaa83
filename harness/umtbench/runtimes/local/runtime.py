"""`runtime=local`: runs each command as a process on this machine, under a supervisor."""

from pathlib import Path

from umtbench.common.folders import temporary_folder
from umtbench.runtimes.calls import Call, CommandResult
from umtbench.runtimes.interface import Runtime
from umtbench.runtimes.local.tracers import record_program, traced_command, traced_environment
from umtbench.runtimes.local.working_copy import WorkingCopy
from umtbench.runtimes.settings import RuntimeSettings
from umtbench.runtimes.supervisor.client import Supervisors
from umtbench.system.command import fill
from umtbench.system.environment import machine_variables
from umtbench.system.manifest import Manifest
from umtbench.system.snapshot import Snapshot


class LocalRuntime(Runtime):
    def __init__(self, settings: RuntimeSettings, results: Path) -> None:
        super().__init__(settings, results)
        self._supervisors = Supervisors()

    @classmethod
    def is_default_for(cls, manifest: Manifest) -> bool:
        return not manifest.image

    def stop(self) -> None:
        self._supervisors.stop()

    def close(self) -> None:
        self._supervisors.close()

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
            words, env = traced_command(words, python), traced_environment(variables, call, copy)
            with call.log.open("ab") as log:
                result = self._supervisors.run(
                    call, words, folder=copy.folder, env=env, log=log, temporary=top
                )
            return result.model_copy(update={"discarded": copy.written_files()})
