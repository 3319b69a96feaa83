"""Translation quality: `pbsmt` against Moses' figures in peers.yaml, and `artetxe` with monoses' settings.

    python benchmarks/peers.py DATA [--only moses|monoses] [--out DIR]

DATA holds europarl/ and multi30k/; docs/measurements.md lists the files.
"""

import argparse
import json
import subprocess
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from statistics import mean
from typing import Any

from ruamel.yaml import YAML

from umtbench.common.text import read_lines, write_lines
from umtbench.scoring import score_files

PEERS = Path(__file__).with_name("peers.yaml")


def bench(command: str, keys: Mapping[str, object]) -> str:
    words = [sys.executable, "-m", "umtbench", command, *(f"{key}={value}" for key, value in keys.items())]
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout


def write_suite(comparison: Mapping[str, Any], data: Path, folder: Path) -> Path:
    """Cut out the lines that the peer was given, and describe them as a suite of one cell."""
    for name, (path, start, stop) in comparison["files"].items():
        write_lines(folder / name, read_lines(data / path)[start:stop])
    suite = folder / "suite.yaml"
    YAML(typ="safe").dump(comparison["suite"], suite)
    return suite


def compare(comparison: Mapping[str, Any], data: Path, folder: Path) -> Iterator[str]:
    """Yield the rows of a Markdown table."""
    common = {"suite": write_suite(comparison, data, folder), "out": folder / "runs"}
    for label, run in comparison["runs"].items():
        params = {f"system.{name}": json.dumps(value) for name, value in run.get("params", {}).items()}
        bench(
            "run",
            common | {"system": comparison["system"], "label": label, "seeds": run["seeds"]} | params,
        )
        rows = json.loads(bench("results", {"out": common["out"], "format": "json"}))
        for stage, peer in run["stages"].items():
            outputs = [
                folder / "runs" / r["output"] for r in rows if (r["label"], r["stage"]) == (label, stage)
            ]
            scores = score_files(outputs, [folder / "test.en"], lowercase=comparison["lowercase"])
            bleu = [score.bleu for score in scores]
            by_seed = ", ".join(f"{value:.2f}" for value in bleu)
            yield f"| {label} | {stage} | {peer or '-'} | {mean(bleu):.2f} | {by_seed} |"


def main() -> None:
    comparisons = YAML(typ="safe").load(PEERS)
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=comparisons)
    parser.add_argument("--out", type=Path, default=Path("runs/peers"))
    arguments = parser.parse_args()
    for peer, comparison in comparisons.items():
        if arguments.only in (None, peer):
            rows = list(compare(comparison, arguments.data, arguments.out / peer))
            header = f"| Settings | Stage | {peer} | {comparison['system']} | Each seed |"
            print(header, "|---|---|--:|--:|---|", *rows, "", sep="\n")


if __name__ == "__main__":
    main()
