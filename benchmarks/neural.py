"""The neural systems, and the steps of 2019, on Multi30k fr-en."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.common import runs
from benchmarks.common.corpora import Text, multi30k, text_suite
from benchmarks.common.measurement import Blocks
from benchmarks.common.tables import listed, paragraphs, table
from benchmarks.common.workspace import Workspace
from umtbench.api import Row
from umtbench.common.text import read_lines
from umtbench.runtimes.gpus import gpus_wanted
from umtbench.scoring import paired_bootstrap

UPDATES = 2000
SEARCHES = 3
UNMT_CELLS = ["fr-en/disjoint/manuals", "ru-en/disjoint/manuals"]


@dataclass(frozen=True)
class Cell:
    space: Workspace
    name: str
    text: Text
    supervised: bool

    @property
    def out(self) -> Path:
        return self.space.work / "multi30k" / self.name / "runs"

    def run(self, system: str, params: dict[str, Any], **keys: Any) -> list[Row]:
        """The rows of the stages that translate."""
        suite = text_suite(self.text, self.out.parent, supervised=self.supervised)
        return runs.stages(runs.run(self.space, suite, system, self.out, params=params, **keys))

    def rotated(self, lines: int) -> "Cell":
        """The first lines of the test go to its end. The models are the same, but they must search again."""
        tests = {
            name: text[lines:] + text[:lines] for name, text in self.text.items() if name.startswith("test")
        }
        return replace(self, text=self.text | tests)

    def gain(self, row: Row, over: Row) -> str:
        """In BLEU, with its 95% interval over sentences."""
        ours, theirs, reference = (
            read_lines(self.out / str(path)) for path in (row.output, over.output, row.references[0])
        )
        test = paired_bootstrap(ours, theirs, [reference])
        return f"{test.difference:+.2f} ({test.low:+.2f} to {test.high:+.2f})"


def _halves(space: Workspace) -> Cell:
    return Cell(space, "disjoint", multi30k(space.data, disjoint=True), supervised=False)


def figure(row: Row, name: str) -> float:
    return float(str(row.stats[name]))


def _speed(row: Row) -> float:
    return figure(row, "update_tokens") / figure(row, "update_seconds")


def _cpu_minutes(row: Row) -> str:
    return f"{(row.cpu_seconds or 0) / 60:.1f}"


def beside_fairseq(space: Workspace) -> Blocks:
    cell = Cell(space, "supervised", multi30k(space.data, disjoint=False), supervised=True)
    # In turn: side by side, one would end first, and leave the other a quieter machine.
    rows = cell.run("transformer,fairseq", {"stop_updates": UPDATES}, jobs=1)
    lines = []
    for stage in ("best", "ensemble"):
        [ours], [theirs] = (
            runs.select(rows, stage=stage, system=name) for name in ("transformer", "fairseq")
        )
        lines.append([f"BLEU, `{stage}`", f"{ours.bleu:.2f}", f"{theirs.bleu:.2f}", cell.gain(ours, theirs)])
    lines.append(["Whole job, CPU minutes", _cpu_minutes(ours), _cpu_minutes(theirs), ""])

    params = {"stop_updates": UPDATES // 4, "update_precision": "float32"}
    for row in (ours, cell.run("transformer", params, label="float32")[-1]):
        name = f"Target tokens a second, ours in {figure(row, 'update_bits'):.0f} bits"
        speeds = _speed(row), _speed(theirs)
        lines.append([name, *(f"{speed:,.0f}" for speed in speeds), f"{speeds[0] / speeds[1]:.1f} times"])
    lines += _search_speeds(cell)
    yield "fairseq", table(["", "`transformer`", "`fairseq`", "Ours against theirs"], lines)


def _search_speeds(cell: Cell) -> Iterator[list[str]]:
    """Medians over rounds, in each of which the systems search the same lines, one after the other."""
    seconds: dict[tuple[str | None, str], list[float]] = defaultdict(list)
    params: dict[str, Any] = {"stop_updates": UPDATES}
    for rotated in map(cell.rotated, range(1, SEARCHES + 1)):
        rows = rotated.run("transformer,fairseq", params, jobs=1)
        for row in rows + rotated.run("transformer", params | {"beam_precision": "float32"}, label="exact"):
            kind = str(row.stats.get("search_precision", row.system))
            seconds[row.stage, kind].append(figure(row, "search_seconds"))
    for (stage, kind), times in sorted(seconds.items(), key=str):
        if kind != "fairseq":
            ours, theirs = median(times), median(seconds[stage, "fairseq"])
            name = f"Beam search, `{stage}`, ours in {kind}"
            yield [name, f"{ours:.1f} s", f"{theirs:.1f} s", f"{theirs / ours:.1f} times as fast"]


def hybrid(space: Workspace) -> Blocks:
    cell = _halves(space)
    rows = cell.run("artetxe", {"neural": True}, label="neural", gpus=gpus_wanted("auto"))
    neural = [row for row in rows if str(row.stage).startswith("neural")]
    teacher = rows[-len(neural) - 1]
    scores = table(
        ["Stage", "BLEU", "chrF"], ([f"`{r.stage}`", f"{r.bleu:.2f}", f"{r.chrf:.2f}"] for r in neural)
    )
    gain = f"Against the last SMT stage, the final stage has {cell.gain(rows[-1], teacher)} BLEU."
    yield "hybrid", paragraphs(scores, f"{gain} The job takes {_cpu_minutes(rows[-1])} CPU minutes.")


def unmt(space: Workspace) -> Blocks:
    cell = _halves(space)
    gpus = gpus_wanted("auto")
    cooc, own = cell.run("cooc", {})[-1], cell.run("unmt", {}, gpus=gpus)
    stress = runs.run(space, "stress-test", "unmt", space.work / "unmt", cells=UNMT_CELLS, gpus=gpus)
    columns = [own, *(runs.stages(stress, cell=name) for name in UNMT_CELLS)]

    def entries(row: Row) -> list[str]:
        iteration = f"{figure(row, 'chosen_iteration'):.0f}" if row.final else str(row.stage).split("-")[1]
        round_trip, copied = (
            figure(row, f"iteration_{iteration}_{n}") for n in ("round_trip_bleu", "copy_rate")
        )
        same_stage = (runs.select(column, stage=row.stage) for column in columns)
        scores = ("".join(f"{each.bleu:.2f} ({each.chrf:.1f})" for each in found) for found in same_stage)
        return [f"`{row.stage}`", f"{round_trip:.1f}", f"{copied:.2f}", *scores]

    header = [
        "Stage",
        "Round-trip BLEU on Multi30k",
        "Its copy rate",
        "Multi30k",
        *(f"`{c}`" for c in UNMT_CELLS),
    ]
    lines = [*map(entries, own), ["CPU minutes of the job", "", "", *(_cpu_minutes(c[-1]) for c in columns)]]
    start = f"On Multi30k, `cooc` has {cooc.bleu:.2f} BLEU and {cooc.chrf:.1f} chrF."
    yield (
        "unmt",
        paragraphs(table(header, lines), f"{start} Against it, `unmt` has {cell.gain(own[-1], cooc)} BLEU."),
    )


def steps_of_2019(space: Workspace) -> Blocks:
    changes = {"tuning_objective": "round-trip", "refinement_joint": True, "mert_n_best": 20}
    lines = []
    for year, params in (("2018", {}), ("2019", changes)):
        # In one folder, the second job would find the first one's embeddings in its cache.
        rows = replace(_halves(space), name=year).run("artetxe", params)
        lines.append([year, listed((row.bleu for row in rows), 2), f"{rows[-1].cpu_seconds:.0f}"])
    yield "2019", table(["Steps", "BLEU by stage", "CPU seconds"], lines)
