"""How the time and memory of `artetxe`'s SMT stages grow with the text."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import psutil

from benchmarks.common.corpora import europarl_suite
from benchmarks.common.costs import BENCH, command_cost, disk_bytes
from benchmarks.common.measurement import Blocks
from benchmarks.common.runs import checked, final
from benchmarks.common.tables import gigabytes, paragraphs, table
from benchmarks.common.workspace import Workspace, code_hash, kept
from benchmarks.stress_test import training_texts
from umtbench.api import load_results
from umtbench.common.folders import remove_folder

SIZES: dict[str, dict[str, object]] = {"small": {"max_tokens": 300_000}, "large": {}}
# Each stage, by the lines with which the training's log announces it.
STAGES = {
    "Text": "^$",
    "Embeddings": ".*_embeddings",
    "Mapping": "mapping",
    "Language models": ".*_lm",
    "Induction": "induction",
    "Tuning": "tuning",
    "Refinement": r"(refinement|reverse)_\d+",
}


def current_stage(log: str) -> str:
    names = reversed(["", *re.findall(r"^\S+ (\w+)$", log, re.MULTILINE)])
    return next(stage for name in names for stage, pattern in STAGES.items() if re.fullmatch(pattern, name))


@dataclass
class StageCosts:
    """Samples the training process, and gives its CPU time and memory to the stage that the log names."""

    out: Path
    seconds: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    peaks: dict[str, int] = field(default_factory=lambda: defaultdict(int))

    def sample(self, processes: list[psutil.Process]) -> None:
        log = next(self.out.glob("trainings/*/logs/train.log"), None)
        trainer = next((process for process in processes if "artetxe.py" in process.cmdline()), None)
        if log and trainer:
            stage = current_stage(log.read_text("utf-8", "replace"))
            self.seconds[stage] += max(0, sum(trainer.cpu_times()[:4]) - sum(self.seconds.values()))
            self.peaks[stage] = max(self.peaks[stage], trainer.memory_info().rss)


def _run(suite: Path, out: Path) -> dict[str, tuple[float, int]]:
    """The CPU seconds and the peak bytes of each stage, and of the whole command."""
    remove_folder(out)
    costs = StageCosts(out)
    whole = command_cost(
        *BENCH, "run", f"suite={suite}", "system=artetxe", "seeds=1", f"out={out}", watch=costs.sample
    )
    sampled = {stage: (costs.seconds[stage], costs.peaks[stage]) for stage in STAGES if stage in costs.peaks}
    return sampled | {"The whole command": (whole.cpu_seconds, whole.memory)}


def measure(space: Workspace) -> Blocks:
    costs: list[dict[str, Any]] = []
    outs = [space.folder(f"growth/{name}") / "runs" for name in SIZES]
    for out, cell in zip(outs, SIZES.values(), strict=True):
        suite = europarl_suite(space.data, out.parent, **cell)
        costs.append(kept(out.parent / "costs.json", code_hash(), partial(_run, suite, out)))

    def stage_row(stage: str) -> list[str]:
        both = [size.get(stage) for size in costs]
        shown = [f"{cost[0]:.0f} s, {gigabytes(cost[1])}" if cost else "Too short to sample" for cost in both]
        small, large = both
        if not (small and large and small[0] >= 1):
            return [stage, *shown, "", ""]
        return [stage, *shown, *(f"{large[n] / small[n]:.1f}" for n in (0, 1))]

    tokens = [sum(count for _, count in sides) / 2 for out in outs for sides in training_texts(out).values()]
    lasts, disks = [final(checked(load_results(out))) for out in outs], list(map(disk_bytes, outs))
    rows = [
        *map(stage_row, [*STAGES, "The whole command"]),
        ["Left on disk", *map(gigabytes, disks), "", f"{disks[1] / disks[0]:.1f}"],
        ["BLEU; floor; BLI", *(f"{r.bleu:.1f}; {r.floor_bleu:.1f}; {r.bli:.1f}" for r in lasts), "", ""],
    ]
    header = [
        "Stage",
        *(f"{count / 1e6:.1f}M tokens a side" for count in tokens),
        "Growth of time",
        "Growth of size",
    ]
    note = f"Times are CPU seconds on one thread. The text grows {tokens[1] / tokens[0]:.1f} times."
    yield "growth", paragraphs(table(header, rows), note)
