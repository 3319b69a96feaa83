"""The time and size of a report of 20 systems, 14 cells and 10 seeds.

    python benchmarks/report_scale.py RESULTS [--out DIR]

RESULTS holds a run of `artetxe` on the stress test with several seeds. Each synthetic job copies a real one,
with all its stages and tests. Each sentence of its output comes from a random one of the cell's real seeds.
So no two jobs have the same output, and the sentence statistics are still correct.
"""

import argparse
import shutil
import subprocess
import sys
import time
from itertools import cycle, islice, product
from pathlib import Path

import numpy as np

from umtbench.analysis.runs import CellRuns, by_system
from umtbench.common import digest
from umtbench.results import identity
from umtbench.results.current import current_results
from umtbench.results.folder import ResultsFolder
from umtbench.results.model import Job, SuiteOutline
from umtbench.results.statistics import read_statistics
from umtbench.scoring import Scores

SYSTEMS, CELLS, SEEDS = 20, 14, 10


def synthesise_jobs(real: ResultsFolder, cell: CellRuns, suffix: str, folder: ResultsFolder) -> list[Job]:
    outline = cell.job.cell
    outline = outline.model_copy(update={"id": outline.id + suffix, "corpus": outline.corpus + suffix})
    lines = [real.store.read(final.translation.output) for _, final in cell.scored]
    statistics = [read_statistics(real, result.job, final) for result, final in cell.scored]
    tables = {metric: np.array([seed[metric] for seed in statistics]) for metric in statistics[0]}
    random, sentences, jobs = np.random.default_rng(0), np.arange(len(lines[0])), []
    for number, seed in product(range(SYSTEMS), range(1, SEEDS + 1)):
        result = cell.scored[seed % len(lines)][0]
        system = result.job.system.model_copy(update={"label": f"variant {number + 1}"})
        setting = digest.of_values(system.label, outline.id)
        name = identity.of_job(setting, seed, "end")
        changes = {"id": name, "setting": setting, "system": system, "cell": outline, "seed": seed}
        jobs.append(result.job.model_copy(update=changes))

        assert result.outcome
        outcome = result.outcome.model_copy(deep=True)
        chosen = random.integers(len(lines), size=len(sentences))
        final = next(test for test in outcome.tests if test.measured)
        assert final.measured
        final.translation.output = folder.store.add([lines[source][n] for n, source in enumerate(chosen)])
        mixed = {metric: table[chosen, sentences] for metric, table in tables.items()}
        scores = {metric.name: metric.corpus_score(rows) for metric, rows in mixed.items()}
        final.scored.scores = Scores(**dict(final.scored.scores) | scores)
        final.measured.id, final.measured.ter = name, scores["ter"]
        np.save(folder.statistics(name), np.hstack(list(mixed.values())))
        outcome.save(folder.outcome_path(name))
    return jobs


def synthesise_results(real: ResultsFolder, out: Path) -> None:
    folder = ResultsFolder.create(out)
    cells = [cell for cell in by_system(current_results(real))[0].cells.values() if cell.scored]
    shutil.copytree(real.store.root, folder.store.root, dirs_exist_ok=True)
    folder.statistics("any").parent.mkdir(exist_ok=True)
    jobs = []
    for number, cell in enumerate(islice(cycle(cells), CELLS)):
        suffix = f"-{number}" if number >= len(cells) else ""  # A cell that is used again needs a new id.
        jobs += synthesise_jobs(real, cell, suffix, folder)
    folder.register(jobs, SuiteOutline(cells=list({job.cell.id: job.cell for job in jobs}.values())))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("results", type=Path)
    parser.add_argument("--out", type=Path, default=Path("runs/report-scale"))
    arguments = parser.parse_args()
    if not arguments.out.exists():
        synthesise_results(ResultsFolder.open(arguments.results), arguments.out)
    print("| Results | Jobs | Seconds | First page, MB | All files, MB |\n|---|--:|--:|--:|--:|")
    for name, folder in (("Real", arguments.results), ("Synthetic", arguments.out)):
        report, started = arguments.out / f"report-{name.lower()}", time.monotonic()
        command = [sys.executable, "-m", "umtbench", "report", f"out={folder}", f"to={report}"]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        seconds, jobs = time.monotonic() - started, len(current_results(ResultsFolder.open(folder)))
        first = (report / "index.html").stat().st_size
        whole = sum(path.stat().st_size for path in report.rglob("*.*"))
        print(f"| {name} | {jobs:,} | {seconds:.1f} | {first / 1e6:.2f} | {whole / 1e6:.1f} |")


if __name__ == "__main__":
    main()
