"""The time and size of a report of 20 systems, 14 cells and 10 seeds.

Each synthetic job copies a real one of `artetxe` on the stress test, with all its stages and tests.
Each sentence of its output comes from a random one of the cell's real seeds.
"""

import shutil
from itertools import cycle, islice, product
from pathlib import Path

import numpy as np

from benchmarks import stress_test
from benchmarks.common.costs import BENCH, command_cost
from benchmarks.common.measurement import Blocks
from benchmarks.common.tables import paragraphs, table
from benchmarks.common.workspace import Workspace
from umtbench.analysis.runs import CellRuns, by_system
from umtbench.common import digest
from umtbench.common.folders import fresh_folder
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
    [runs] = (runs for runs in by_system(current_results(real)) if runs.system.name == "artetxe")
    cells = [cell for cell in runs.cells.values() if cell.scored]
    shutil.copytree(real.store.root, folder.store.root, dirs_exist_ok=True)
    folder.statistics("any").parent.mkdir(exist_ok=True)
    jobs = []
    for number, cell in enumerate(islice(cycle(cells), CELLS)):
        suffix = f"-{number}" if number >= len(cells) else ""  # A cell that is used again needs a new id.
        jobs += synthesise_jobs(real, cell, suffix, folder)
    folder.register(jobs, SuiteOutline(cells=list({job.cell.id: job.cell for job in jobs}.values())))


def measure(space: Workspace) -> Blocks:
    real, folder = stress_test.results(space), fresh_folder(space.work / "report")
    synthesise_results(ResultsFolder.open(real), folder / "runs")
    rows: list[list[str]] = []
    for name, out in (("The stress test", real), ("Synthetic", folder / "runs")):
        report = folder / f"report-{len(rows)}"
        cost = command_cost(*BENCH, "report", f"out={out}", f"to={report}")
        jobs = len(current_results(ResultsFolder.open(out)))
        first = (report / "index.html").stat().st_size
        whole = sum(path.stat().st_size for path in report.rglob("*.*"))
        times = [f"{cost.seconds:.1f}", f"{cost.cpu_seconds:.1f}"]
        rows.append([name, f"{jobs:,}", *times, f"{first / 1e6:.2f} MB", f"{whole / 1e6:.1f} MB"])
    header = ["Results", "Jobs", "Seconds", "CPU seconds", "First page", "All files"]
    yield "report", paragraphs(table(header, rows), cost.load_note)
