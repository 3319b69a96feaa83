"""What one command sees in its container. It is the same in every runtime, and hides this machine's paths."""

import signal
from pathlib import Path

from umtbench.runtimes.calls import Call
from umtbench.runtimes.containers.layout import Bind, Layout
from umtbench.system.command import fill

JOB = "/job"
HOME = f"{JOB}/home"


def command_words(layout: Layout, call: Call) -> list[str]:
    """Fill in the command, with paths inside the container."""

    def inside(path: Path) -> Path:
        [name] = [name for name, folder in call.folders.items() if path.is_relative_to(folder)]
        return Path(JOB, name, path.relative_to(call.folders[name]))

    values = {key: inside(value) if isinstance(value, Path) else value for key, value in call.values.items()}
    return fill(call.command, values | {"python": layout.python})


def command_binds(call: Call) -> list[Bind]:
    """Return the contract's folders, with a new home folder and a new /tmp."""
    binds = [Bind(folder, f"{JOB}/{name}", name in call.writable) for name, folder in call.folders.items()]
    binds += [Bind(path, f"{JOB}/{name}") for name, path in call.linked_files.items()]
    # These are on disk, because a tmpfs would count toward the memory cap.
    for name, target in (("home", HOME), ("tmp", "/tmp")):
        (call.temporary / name).mkdir()
        binds.append(Bind(call.temporary / name, target, writable=True))
    return binds


def command_environment(call: Call) -> dict[str, str]:
    # An image may have no entry for the caller's uid, and libraries that want a user's name look here first.
    environment = {"HOME": HOME, "USER": "bench", **call.environment}
    # CUDA images set this to `all`, which NVIDIA's tools for containers would honour.
    return environment | {"NVIDIA_VISIBLE_DEVICES": ",".join(call.limits.gpus) or "void"}


def exit_code(status: int) -> int:
    """A container's first process reports death by signal N as status 128 + N, like a shell. Return -N."""
    return 128 - status if 128 < status < 128 + signal.SIGSYS else status
