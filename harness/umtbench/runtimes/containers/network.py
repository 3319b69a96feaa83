"""What a container with the network gets of this machine's proxies and certificates."""

import os
import shutil
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from umtbench.runtimes.calls import Call
from umtbench.runtimes.containers.command import JOB
from umtbench.system.environment import CERTIFICATES, NO_PROXY, PROXIES

_FOLDER = "certificates"


def with_network_variables(call: Call, allowed: Collection[str]) -> Call:
    """Add the variables that `allow_env=` names. They are part of no identity, as for a local command."""

    def given(names: Collection[str]) -> dict[str, str]:
        return {name: os.environ[name] for name in names if name in allowed and os.environ.get(name)}

    env, folder = given(NO_PROXY), call.temporary / _FOLDER
    folder.mkdir()
    # These variables hold paths of this machine, so the container gets a copy of what they name.
    for name, path in given(CERTIFICATES).items():
        if Path(path).is_dir():
            (folder / name).mkdir()
            for file in filter(Path.is_file, Path(path).iterdir()):
                shutil.copyfile(file, folder / name / file.name)
        else:
            shutil.copyfile(path, folder / name)
        env[name] = f"{JOB}/{_FOLDER}/{name}"
    return replace(
        call,
        env={**env, **call.env},
        secrets={**given(PROXIES), **call.secrets},  # The address of a proxy can hold a password.
        folders={**call.folders, _FOLDER: folder},
    )
