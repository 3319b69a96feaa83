"""The generated blocks of the docs. Each stands between `<!-- measured: NAME -->` and `<!-- end -->`."""

import fcntl
import os
import re
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from benchmarks.common.workspace import MEASURED_CODE, git
from umtbench.common.atomic import write_text

_OPENING = re.compile(r"^<!-- measured: (\S+) -->$", re.MULTILINE)
_CLOSING = "<!-- end -->"
_CPU_INFO = Path("/proc/cpuinfo")


def find_blocks(root: Path) -> list[tuple[str, Path]]:
    """The name and the page of every block."""
    pages = sorted([*root.glob("*.md"), *root.glob("docs/*.md")])
    return [(name, page) for page in pages for name in _OPENING.findall(page.read_text("utf-8"))]


def write_block(root: Path, name: str, text: str) -> None:
    """Replace one block's content. Other processes may be writing other blocks of the same page."""
    # A write replaces the page's file, so the lock is on the folder.
    lock = os.open(root, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        pages = [page for found, page in find_blocks(root) if found == name]
        if len(pages) != 1:
            raise ValueError(f"the docs need one block named {name}, and have {len(pages)}")
        before, opening, rest = pages[0].read_text("utf-8").partition(f"<!-- measured: {name} -->\n")
        earlier, closing, after = rest.partition(_CLOSING)
        if not closing or _OPENING.search(earlier):
            raise ValueError(f"the block {name} in {pages[0]} lacks its {_CLOSING}")
        write_text(pages[0], f"{before}{opening}\n{text}\n\n{closing}{after}")
    finally:
        os.close(lock)


def provenance(gpu_uuids: Sequence[str] = ()) -> str:
    """The line below a block: any GPU, the processor, its cores, the date and the commit."""
    from umtbench.runtimes.machine import this_machine

    machine = this_machine(gpu_uuids)
    flags = _CPU_INFO.read_text().split() if _CPU_INFO.exists() else []
    vectors = " with AVX-512" if "avx512f" in flags else " with AVX2" if "avx2" in flags else ""
    commit = git("rev-parse", "--short", "HEAD")
    changes = " with uncommitted changes" if git("status", "--porcelain", "--", *MEASURED_CODE) else ""
    today = datetime.now(UTC).date()
    cards = "".join(f"{name}, torch {machine.versions['torch']}, " for name in machine.gpus)
    return f"*{cards}{machine.processor}{vectors}, {machine.cores} cores, {today}, commit {commit}{changes}.*"
