"""The neural systems, and 2019's steps, on Multi30k fr-en.

    python benchmarks/neural.py fairseq|hybrid|unmt|2019|paper DATA [--out DIR] [--split dev]

fairseq  `transformer` and `fairseq` in one run, with a thread each. fairseq's commands must be on PATH.
hybrid   `artetxe` on the disjoint halves, with its neural stage.
unmt     `unmt` on the disjoint halves, beside `cooc`, whose lexicon it starts from.
2019     `artetxe` on the disjoint halves, with the tuning and refinement of 2018 and of 2019.
paper    A few updates of Transformer-big, by `transformer` and by `artetxe`.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

from peers import write_suite
from ruamel.yaml import YAML

from umtbench.api import Row, RunSettings, run_suite
from umtbench.common.text import read_lines
from umtbench.scoring import paired_bootstrap

TEXTS = YAML(typ="safe").load(Path(__file__).with_name("neural.yaml"))
UPDATES = 2000
SEARCHES = 3


@dataclass(frozen=True)
class Bench:
    data: Path
    out: Path
    split: str

    def run(self, text: str, system: str, params: dict[str, Any], skip: int = 0, **keys: Any) -> list[Row]:
        """`skip` leaves out the first test lines, which makes a new test for the same model."""
        files = {
            name: [path, start + skip * name.startswith("test"), stop]
            for name, (path, start, stop) in TEXTS[text]["files"].items()
        }
        suite = write_suite(TEXTS[text] | {"files": files}, self.data, self.out / text)
        given = {"suite": suite, "out": self.out / text / "runs", "seeds": 1, "split": self.split}
        rows = run_suite(RunSettings.model_validate(given | keys | {"system": system, "params": params}))
        if errors := [f"{row.system}: {row.error}\n{row.log_tail}" for row in rows if row.error]:
            raise SystemExit("\n".join(errors))
        return [row for row in rows if row.bleu is not None]

    def gain(self, text: str, row: Row, over: Row) -> str:
        """With its 95% interval over sentences."""
        folder = self.out / text
        ours, theirs = (read_lines(folder / "runs" / str(each.output)) for each in (row, over))
        test = paired_bootstrap(ours, theirs, [read_lines(folder / f"{self.split}.en")])
        return f"{test.difference:+.2f} ({test.low:+.2f} to {test.high:+.2f})"


def figure(row: Row, name: str) -> float:
    return float(str(row.stats[name]))


def speed(row: Row) -> float:
    return figure(row, "update_tokens") / figure(row, "update_seconds")


def against_fairseq(bench: Bench) -> Iterator[str]:
    # In turn: one would end first, and leave the other a quieter machine.
    rows = bench.run("supervised", "transformer,fairseq", {"stop_updates": UPDATES}, jobs=1)
    stages = [[row for row in rows if row.stage == stage] for stage in ("best", "ensemble")]
    ours, theirs = stages[-1]
    yield f"| | `{ours.system}` | `{theirs.system}` | Ours against theirs |\n|---|--:|--:|--:|"
    yield f"| Updates | {figure(ours, 'updates'):,.0f} | {figure(theirs, 'updates'):,.0f} | |"
    yield f"| Whole job, seconds | {ours.seconds:,.0f} | {theirs.seconds:,.0f} | |"
    yield f"| Whole job, CPU seconds | {ours.cpu_seconds:,.0f} | {theirs.cpu_seconds:,.0f} | |"
    for a, b in stages:
        yield f"| BLEU, `{a.stage}` | {a.bleu:.2f} | {b.bleu:.2f} | {bench.gain('supervised', a, b)} |"
    yield from search_speeds(bench)

    params = {"stop_updates": UPDATES // 4, "update_precision": "float32"}
    for row in (ours, bench.run("supervised", "transformer", params, label="float32")[-1]):
        name = f"Target tokens a second, ours in {figure(row, 'update_bits'):.0f} bits"
        yield f"| {name} | {speed(row):,.0f} | {speed(theirs):,.0f} | {speed(row) / speed(theirs):.1f}x |"


def search_speeds(bench: Bench) -> Iterator[str]:
    """Medians over rounds, in each of which the systems search the same lines, one after the other."""
    seconds: dict[tuple[str | None, str], list[float]] = defaultdict(list)
    params: dict[str, Any] = {"stop_updates": UPDATES}
    for skip in range(1, SEARCHES + 1):
        rows = bench.run(
            "supervised", "transformer", params | {"beam_precision": "float32"}, skip, label="exact"
        )
        for row in rows + bench.run("supervised", "transformer,fairseq", params, skip, jobs=1):
            kind = str(row.stats.get("search_precision", row.system))
            seconds[row.stage, kind].append(figure(row, "search_seconds"))
    for (stage, kind), times in seconds.items():
        if kind != "fairseq":
            quick, slow = median(times), median(seconds[stage, "fairseq"])
            yield f"| Search, `{stage}`, {kind} | {quick:.1f} s | {slow:.1f} s | {slow / quick:.1f}x |"


def hybrid(bench: Bench) -> Iterator[str]:
    teacher = bench.run("disjoint", "artetxe", {})[-1]
    rows = bench.run("disjoint", "artetxe", {"neural": True}, label="neural")
    yield "| Stage | BLEU | chrF |\n|---|--:|--:|"
    yield from (f"| `{row.stage}` | {row.bleu:.2f} | {row.chrf:.2f} |" for row in rows)
    yield f"\nThe neural stage gains {bench.gain('disjoint', rows[-1], teacher)} BLEU."
    yield f"SMT took {teacher.seconds:.0f} s, and the neural stage {rows[-1].seconds:.0f} s more."


def unmt(bench: Bench) -> Iterator[str]:
    cooc, rows = bench.run("disjoint", "cooc", {})[-1], bench.run("disjoint", "unmt", {})
    final = rows[-1]
    yield "| Stage | Round-trip BLEU | Copy rate | BLEU | chrF |\n|---|--:|--:|--:|--:|"
    for row in rows:
        iteration = f"{figure(row, 'chosen_iteration'):.0f}" if row is final else str(row.stage).split("-")[1]
        bleu, copied = (
            figure(row, f"iteration_{iteration}_{name}") for name in ("round_trip_bleu", "copy_rate")
        )
        yield f"| `{row.stage}` | {bleu:.1f} | {copied:.2f} | {row.bleu:.2f} | {row.chrf:.2f} |"
    yield f"| `cooc` | | | {cooc.bleu:.2f} | {cooc.chrf:.2f} |"
    yield f"\nAgainst `cooc`, `unmt` has {bench.gain('disjoint', final, cooc)} BLEU."
    for row in (final, cooc):
        yield f"`{row.system}` took {row.seconds:.0f} s, and {row.cpu_seconds:.0f} s of CPU time."


def steps_of_2019(bench: Bench) -> Iterator[str]:
    yield "| Steps | BLEU by stage | Seconds |\n|---|---|--:|"
    changes = {"tuning_objective": "round-trip", "refinement_joint": True, "mert_n_best": 20}
    for year, params in (("2018", {}), ("2019", changes)):
        rows = bench.run("disjoint", "artetxe", params, label=year)
        yield f"| {year} | {', '.join(f'{row.bleu:.2f}' for row in rows)} | {rows[-1].seconds:.0f} |"


def paper(bench: Bench) -> Iterator[str]:
    """Transformer-big as it stands. Only the length of training is cut, and the text that is translated."""
    short = {"neural_iterations": 2, "neural_checkpoints": 1, "tuning_rounds": 0, "mert_iterations": 0}
    yield "| System | Updates | Target tokens | Seconds in updates | Peak memory, GB |\n|---|--:|--:|--:|--:|"
    for text, system, params in (
        ("few-tests", "transformer", {"stop_updates": 3}),
        ("few-lines", "artetxe", short),
    ):
        row = bench.run(text, system, params, preset="paper")[-1]
        figures = (f"{figure(row, name):,.0f}" for name in ("updates", "update_tokens", "update_seconds"))
        yield f"| `{system}` | {' | '.join(figures)} | {(row.peak_memory or 0) / 1e9:.1f} |"


BENCHMARKS = {
    "fairseq": against_fairseq,
    "hybrid": hybrid,
    "unmt": unmt,
    "2019": steps_of_2019,
    "paper": paper,
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("benchmark", choices=BENCHMARKS)
    parser.add_argument("data", type=Path)
    parser.add_argument("--out", type=Path, default=Path("runs/neural"))
    parser.add_argument("--split", choices=["test", "dev"], default="test")
    arguments = parser.parse_args()
    for line in BENCHMARKS[arguments.benchmark](Bench(arguments.data, arguments.out, arguments.split)):
        print(line, flush=True)


if __name__ == "__main__":
    main()
