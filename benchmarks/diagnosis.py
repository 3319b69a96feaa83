"""The cost of `bench diagnose`."""

from benchmarks.common.costs import BENCH, command_cost
from benchmarks.common.measurement import Blocks
from benchmarks.common.tables import gigabytes
from benchmarks.common.workspace import Workspace
from umtbench.common.text import read_lines


def measure(space: Workspace) -> Blocks:
    source, target = (space.data / f"europarl/train.{code}.xz" for code in ("fr", "en"))
    cost = command_cost(*BENCH, "diagnose", f"src={source}", f"trg={target}", "pair=fr-en")
    words = sum(len(line.split()) for line in read_lines(target))
    size = f"With {words / 1e6:.1f} million words of English"
    yield "diagnose", f"{size}, it takes {cost.cpu_seconds:.0f} CPU seconds and {gigabytes(cost.memory)}."
