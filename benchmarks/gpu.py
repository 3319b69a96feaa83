"""The toolkit on a GPU: its agreement with the CPU, its speeds, and whole jobs."""

from typing import Any

from benchmarks.common.corpora import CODES, multi30k
from benchmarks.common.measurement import Blocks
from benchmarks.common.runs import select
from benchmarks.common.tables import gigabytes, listed, paragraphs, table
from benchmarks.common.workspace import Workspace
from benchmarks.neural import UPDATES, Cell, figure
from umtbench.api import examine_gpu

THREADS = 4
# Each system's parameters, and the keys of its runs. On one thread, both devices get the same embeddings.
JOBS: dict[str, tuple[dict[str, Any], dict[str, int]]] = {
    "artetxe": ({}, {"seeds": 5, "threads": 1}),
    "transformer": ({"stop_updates": UPDATES}, {"seeds": 1, "threads": THREADS}),
}
PAPER_LINES = 3000
_SHORT_SMT = {"mapping_patience": 3, "tuning_rounds": 0, "mert_iterations": 0, "refinement_rounds": 0}
PAPER_JOBS: dict[str, dict[str, Any]] = {
    "transformer": {"stop_updates": 44},
    "artetxe": _SHORT_SMT | {"neural_iterations": 3, "neural_transition": 2, "neural_checkpoints": 1},
    "unmt": {
        "text_held_out": 100,
        "masking_updates": 20,
        "schedule_iterations": 5,
        "schedule_checkpoints": 1,
    },
}
_SPEEDS = {
    "mapping_iterations": "Iterations of mapping",
    "training_tokens": "Tokens of training",
    "search_tokens": "Tokens of beam search",
}


def check(space: Workspace) -> Blocks:
    card, *findings = examine_gpu()
    if faults := [each for each in (card, *findings) if each.status != "ok"]:
        raise RuntimeError(f"the check did not pass: {faults}")
    timed = [each for each in findings if each.figures.keys() == _SPEEDS.keys()]
    speeds = ([title, *(f"{each.figures[name]:,.0f}" for each in timed)] for name, title in _SPEEDS.items())
    deviations = (
        [f"`{each.check}`", name.capitalize(), f"{value:.1g}"]
        for each in findings
        if each not in timed
        for name, value in each.figures.items()
    )
    yield (
        "gpu-check",
        paragraphs(
            table(["Per second", *(each.check for each in timed)], speeds),
            table(["Check", "Figure", "On the card"], deviations),
            f"The check found: {card.detail}.",
        ),
    )


def jobs(space: Workspace) -> Blocks:
    lines = []
    for system, (params, keys) in JOBS.items():
        supervised = system == "transformer"
        cell = Cell(space, f"devices-{system}", multi30k(space.data, disjoint=not supervised), supervised)
        devices = [cell.run(system, params, label=f"gpus-{gpus}", gpus=gpus, **keys) for gpus in (0, 1)]
        first, *_, last = dict.fromkeys(row.stage for row in devices[0])
        for stage in (first, last):
            by_seed = (sorted(select(rows, stage=stage), key=lambda row: row.seed) for rows in devices)
            lines.append([f"`{system}`", f"`{stage}`", *(listed(r.bleu for r in rows) for rows in by_seed)])
    yield "gpu-jobs", table(["System", "Stage", "BLEU on the CPU, by seed", "On the GPU"], lines)


def paper(space: Workspace) -> Blocks:
    """The networks of the presets `paper`, with little text and short training."""
    text = multi30k(space.data, disjoint=False)
    for code in CODES:
        text |= {f"dev.{code}": text[f"dev.{code}"][:100], f"test.{code}": text[f"dev.{code}"][100:200]}
    ends = text | {"train.fr": text["train.fr"][:PAPER_LINES], "train.en": text["train.en"][-PAPER_LINES:]}
    lines = []
    for system, params in PAPER_JOBS.items():
        supervised = system == "transformer"
        cell = Cell(space, f"paper-{system}", text if supervised else ends, supervised)
        row = cell.run(system, params, preset="paper", gpus=1, threads=THREADS)[-1]
        counts = (f"{figure(row, name):,.0f}" for name in ("updates", "update_tokens"))
        memory = (gigabytes(size) for size in (figure(row, "gpu_peak_memory"), row.peak_memory or 0))
        lines.append([f"`{system}`", *counts, *memory])
    yield "paper", table(["System", "Updates", "Target tokens", "GPU memory", "Main memory"], lines)
