"""The toolkit on a GPU: its agreement with the CPU, its speeds, and whole jobs."""

from typing import Any

from benchmarks.common.corpora import CODES, multi30k
from benchmarks.common.measurement import Blocks
from benchmarks.common.tables import gigabytes, paragraphs, table
from benchmarks.common.workspace import Workspace
from benchmarks.neural import UPDATES, Cell, figure, training_speed
from umtbench.api import Row, examine_gpu

THREADS = 4
JOBS: dict[str, dict[str, Any]] = {"artetxe": {}, "transformer": {"stop_updates": UPDATES}}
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
    for system in JOBS:
        (cell, cpu), (_, card) = (device_job(space, system, gpus) for gpus in (0, 1))
        for on_cpu, on_card in ((cpu[0], card[0]), (cpu[-1], card[-1])):
            scores = (f"{row.bleu:.2f}" for row in (on_cpu, on_card))
            lines.append([f"`{system}`", f"`{on_cpu.stage}`", *scores, cell.gain(on_card, on_cpu)])
    yield "gpu-jobs", table(["System", "Stage", "BLEU on the CPU", "On the GPU", "Difference"], lines)


def device_job(space: Workspace, system: str, gpus: int) -> tuple[Cell, list[Row]]:
    supervised = system == "transformer"
    cell = Cell(space, f"devices-{system}", multi30k(space.data, disjoint=not supervised), supervised)
    return cell, cell.run(system, JOBS[system], label=f"gpus-{gpus}", gpus=gpus, threads=THREADS)


def paper(space: Workspace) -> Blocks:
    """The networks of each preset `paper`, with little text and short training."""
    text = multi30k(space.data, disjoint=False)
    for code in CODES:
        text |= {f"dev.{code}": text[f"dev.{code}"][:100], f"test.{code}": text[f"dev.{code}"][100:200]}
    ends = text | {"train.fr": text["train.fr"][:PAPER_LINES], "train.en": text["train.en"][-PAPER_LINES:]}
    lines = []
    for number, (system, params) in enumerate(PAPER_JOBS):
        supervised = system == "transformer"
        cell = Cell(space, f"paper-{number}", text if supervised else ends, supervised)
        row = cell.run(system, params, preset="paper", gpus=1, threads=THREADS)[-1]
        batches = f"{row.params['update_batches']} of {row.params['update_batch_tokens']:,} tokens"
        counts = (f"{count:,.0f}" for count in (figure(row, "updates"), training_speed(row)))
        memory = (gigabytes(size) for size in (figure(row, "gpu_peak_memory"), row.peak_memory or 0))
        lines.append([f"`{system}`", batches, *counts, *memory])
        header = ["System", "Batches of an update", "Updates", "Target tokens a second"]
        yield "paper", table([*header, "GPU memory", "Main memory"], lines)
