"""A system's own check of its settings and surroundings, before any text is fetched or anything trains."""

import json
import tempfile
from collections.abc import Sequence
from pathlib import Path

from umtbench.common.errors import InputError
from umtbench.common.folders import fresh_folder, remove_folder
from umtbench.results.folder import ResultsFolder
from umtbench.results.outputs import log_tail, output_limit
from umtbench.runner.ready import ReadySystem
from umtbench.runtimes.calls import Call
from umtbench.runtimes.registry import Runtimes, limits_of
from umtbench.settings import RuntimeSettings
from umtbench.system.environment import secrets


def preflight(
    ready: ReadySystem, settings: RuntimeSettings, gpus: Sequence[str], folder: ResultsFolder
) -> None:
    """Raises InputError, with the end of the command's output, unless it ends well."""
    entrant, manifest = ready.entrant, ready.entrant.system.manifest
    if manifest.preflight is None or ready.build_error:
        return
    limits = limits_of(settings, manifest.resources, tuple(gpus[: entrant.setting.gpus]))
    # In the results folder, which an engine is known to see.
    place = Path(tempfile.mkdtemp(prefix=".preflight-", dir=folder.root))
    try:
        folders = {name: fresh_folder(place / name) for name in ("in", "out")}
        params = folders["in"] / "params.json"
        params.write_text(json.dumps(entrant.setting.params))
        call = Call(
            command=manifest.preflight,
            values={"params": params, "device": limits.device, "threads": limits.threads},
            folders=folders,
            writable=frozenset(),
            temporary=fresh_folder(place / "temporary"),
            output_bytes=output_limit(0),
            env=ready.snapshot.environment(),
            secrets=secrets(manifest),
            limits=limits,
            log=place / "log",
        )
        with Runtimes() as runtimes:
            fault = runtimes.runner(ready.snapshot, ready.sandbox)(call).fault(limits)
        if fault:
            said = [line for line in log_tail(call.log).splitlines() if not line.startswith("$ ")]
            cause = (
                said[0].removeprefix("error: ")
                if len(said) == 1
                else "\n    | ".join([f"its preflight {fault[1]}", *said])
            )
            raise InputError(f"{manifest.name} cannot run: {cause}")
    finally:
        remove_folder(place)
