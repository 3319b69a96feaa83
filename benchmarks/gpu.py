"""The toolkit on a GPU: its agreement with the CPU, its speeds, and whole jobs."""

from typing import Any

from benchmarks.common.corpora import CODES, multi30k
from benchmarks.common.measurement import Blocks
from benchmarks.common.runs import select
from benchmarks.common.tables import gigabytes, listed, paragraphs, table
from benchmarks.common.workspace import Workspace
from benchmarks.neural import UPDATES, Cell, figure, training_speed
from umtbench.api import Row, examine_gpu

THREADS = 4
# Each system's parameters, and its number of seeds.
JOBS: dict[str, tuple[dict[str, Any], int]] = {
    "artetxe": ({}, 5),
    "transformer": ({"stop_updates": UPDATES}, 1),
}
PAPER_LINES = 3000
_SHORT_SMT = {"mapping_patience": 3, "tuning_rounds": 0, "mert_iterations": 0, "refinement_rounds": 0}
PAPER_JOBS: list[tuple[str, dict[str, Any]]] = [
    ("transformer", {"stop_updates": 44}),
    ("transformer", {"stop_updates": 44, "update_batch_tokens": 20000, "update_batches": 1}),
    ("artetxe", _SHORT_SMT | {"neural_iterations": 3, "neural_transition": 2, "neural_checkpoints": 1}),
    (
        "unmt",
        {"text_held_out": 100, "masking_updates": 20, "schedule_iterations": 5, "schedule_checkpoints": 1},
    ),
]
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
    for system, (_, seeds) in JOBS.items():
        devices = [device_jobs(space, system, gpus, seeds) for gpus in (0, 1)]
        first, *_, last = dict.fromkeys(row.stage for row in devices[0])
        for stage in (first, last):
            by_seed = (sorted(select(rows, stage=stage), key=lambda row: row.seed) for rows in devices)
            lines.append([f"`{system}`", f"`{stage}`", *(listed(r.bleu for r in rows) for rows in by_seed)])
    yield "gpu-jobs", table(["System", "Stage", "BLEU on the CPU, by seed", "On the GPU"], lines)


def device_jobs(space: Workspace, system: str, gpus: int, seeds: int) -> list[Row]:
    supervised = system == "transformer"
    cell = Cell(space, f"devices-{system}", multi30k(space.data, disjoint=not supervised), supervised)
    # On one thread, the embeddings are the same for both devices.
    threads = THREADS if supervised else 1
    return cell.run(system, JOBS[system][0], label=f"gpus-{gpus}", gpus=gpus, threads=threads, seeds=seeds)


def paper(space: Workspace) -> Blocks:
    header = [
        "System",
        "Batches of an update",
        "Updates",
        "Target tokens a second",
        "GPU memory",
        "Main memory",
    ]
    lines = []
    for number, (system, _) in enumerate(PAPER_JOBS):
        row = paper_job(space, number)
        batches = f"{row.params['update_batches']} of {row.params['update_batch_tokens']:,} tokens"
        # The others make too few updates to be timed.
        speed = f"{training_speed(row):,.0f}" if system == "transformer" else ""
        memory = (gigabytes(size) for size in (figure(row, "gpu_peak_memory"), row.peak_memory or 0))
        lines.append([f"`{system}`", batches, f"{figure(row, 'updates'):.0f}", speed, *memory])
    yield "paper", table(header, lines)


def paper_job(space: Workspace, number: int) -> Row:
    """The network of a preset `paper`, with little text and short training."""
    (system, params), text = PAPER_JOBS[number], multi30k(space.data, disjoint=False)
    for code in CODES:
        text |= {f"dev.{code}": text[f"dev.{code}"][:100], f"test.{code}": text[f"dev.{code}"][100:200]}
    if system != "transformer":
        text |= {"train.fr": text["train.fr"][:PAPER_LINES], "train.en": text["train.en"][-PAPER_LINES:]}
    cell = Cell(space, f"paper-{number}", text, supervised=system == "transformer")
    return cell.run(system, params, preset="paper", gpus=1, threads=THREADS)[-1]
