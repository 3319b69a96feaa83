"""The memory of this process: its limit, and giving back what is free."""

import ctypes
import os
from collections.abc import Iterator
from pathlib import Path

_OWN_GROUPS = Path("/proc/self/cgroup")
_CGROUPS = Path("/sys/fs/cgroup")
# A controller's name in /proc/self/cgroup (empty in version 2) -> its mount, and the file with its limit.
_LIMIT_FILES = {"": ("", "memory.max"), "memory": ("memory", "memory.limit_in_bytes")}


def memory_limit() -> int:
    """The machine's memory in bytes, or the limit of a container or a Slurm job if that is lower."""
    return min([os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), *_cgroup_limits()])


def give_back_free_memory() -> None:
    """glibc keeps freed memory, which then adds to the peak of a later step that needs larger blocks."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(ctypes.c_size_t(0))


def _cgroup_limits() -> Iterator[int]:
    for line in _read(_OWN_GROUPS).splitlines():
        _, controller, group = line.split(":", 2)
        if controller in _LIMIT_FILES:
            mount, name = _LIMIT_FILES[controller]
            group_path = Path(group.lstrip("/"))
            # A limit also applies to the groups below it, and a container sees its own group as the root.
            for folder in (group_path, *group_path.parents):
                limit = _read(_CGROUPS / mount / folder / name).strip()
                if limit.isdigit():
                    yield int(limit)


def _read(path: Path) -> str:
    try:
        return path.read_text(errors="replace")
    except OSError:
        return ""
