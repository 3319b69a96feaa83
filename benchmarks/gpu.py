"""The toolkit on a GPU: its agreement with the CPU, its speeds, and whole jobs."""

from typing import Any

from benchmarks.common.corpora import CODES, multi30k
from benchmarks.common.measurement import Blocks
from benchmarks.common.tables import gigabytes, paragraphs, table
from benchmarks.common.workspace import Workspace
from benchmarks.neural import UPDATES, Cell, figure, training_speed
from umtbench.api import examine_gpu

THREADS = 4
PAPER_LINES = 3000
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
    for system, params, supervised in (
        ("artetxe", {}, False),
        ("transformer", {"stop_updates": UPDATES}, True),
    ):
        cell = Cell(space, f"devices-{system}", multi30k(space.data, disjoint=not supervised), supervised)
        cpu, card = (
            cell.run(system, params, label=label, gpus=gpus, threads=THREADS, jobs=1)
            for gpus, label in enumerate(("cpu", "card"))
        )
        for place in (0, -1):
            about = [f"`{system}`", f"`{cpu[place].stage}`"]
            scores = [f"{rows[place].bleu:.2f}" for rows in (cpu, card)]
            times = [f"{rows[place].seconds:.0f}" if rows[place].final else "" for rows in (cpu, card)]
            lines.append([*about, *scores, cell.gain(card[place], cpu[place]), *times])
    header = ["System", "Stage", "BLEU, CPU", "BLEU, GPU", "GPU minus CPU", "Seconds, CPU", "Seconds, GPU"]
    yield "gpu-jobs", table(header, lines)


def paper(space: Workspace) -> Blocks:
    """The networks and batches of each preset `paper`. Only the length of training is cut, and the text."""
    text = multi30k(space.data, disjoint=False)
    for code in CODES:
        text |= {f"dev.{code}": text[f"dev.{code}"][:100], f"test.{code}": text[f"dev.{code}"][100:200]}
    ends = text | {"train.fr": text["train.fr"][:PAPER_LINES], "train.en": text["train.en"][-PAPER_LINES:]}
    shortened: dict[str, dict[str, Any]] = {
        "transformer": {"stop_updates": 100},
        "artetxe": {
            "tuning_rounds": 0,
            "mert_iterations": 0,
            "refinement_rounds": 0,
            "neural_iterations": 3,
            "neural_transition": 2,
            "neural_checkpoints": 1,
        },
        "unmt": {
            "text_held_out": 100,
            "masking_updates": 20,
            "schedule_iterations": 5,
            "schedule_checkpoints": 1,
        },
    }
    lines = []
    for system, params in shortened.items():
        supervised = system == "transformer"
        cell = Cell(space, f"paper-{system}", text if supervised else ends, supervised)
        row = cell.run(system, params, preset="paper", gpus=1, threads=THREADS)[-1]
        counts = (f"{count:,.0f}" for count in (figure(row, "updates"), training_speed(row)))
        memory = (gigabytes(size) for size in (figure(row, "gpu_peak_memory"), row.peak_memory or 0))
        lines.append([f"`{system}`", *counts, *memory])
    yield "paper", table(["System", "Updates", "Target tokens a second", "GPU memory", "Main memory"], lines)
