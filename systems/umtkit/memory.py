"""How much memory this process may take."""

import os
from collections.abc import Iterator
from pathlib import Path

_OWN_GROUPS = Path("/proc/self/cgroup")
_CGROUPS = Path("/sys/fs/cgroup")
# By the controller's name in /proc/self/cgroup, which in version 2 is empty: its mount, and its cap's file.
_CAP_FILES = {"": ("", "memory.max"), "memory": ("memory", "memory.limit_in_bytes")}


def memory_limit() -> int:
    """In bytes: the machine's memory, or the cap of a container or a Slurm job if that is less."""
    return min([os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), *_cgroup_caps()])


def _cgroup_caps() -> Iterator[int]:
    for line in _read(_OWN_GROUPS).splitlines():
        _, controller, group = line.split(":", 2)
        if controller in _CAP_FILES:
            mount, name = _CAP_FILES[controller]
            own = Path(group.lstrip("/"))
            # A cap binds the groups below it; and a container sees its own group as the root.
            caps = (_read(_CGROUPS / mount / folder / name).strip() for folder in (own, *own.parents))
            yield from (int(cap) for cap in caps if cap.isdigit())


def _read(path: Path) -> str:
    try:
        return path.read_text(errors="replace")
    except OSError:
        return ""
