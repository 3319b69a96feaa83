"""Fit and test the forecast of `bench diagnose`, on the combinations in forecast.yaml.

    python -m benchmarks.forecast DATA [--steps label measure fit] [--corpora NAME ...] [--out DIR]

`label` runs `artetxe` as far as its lexicon, and `measure` takes the signals. Together they take about 50
minutes on one core. Each adds to its own table in DIR, and resumes where it stopped. `fit` copies both tables
beside this script, and writes the forecast into the package and its tables into the docs.

After a change to the signals alone, copy forecast-labels.csv into an empty DIR first. To add the cells of a
new corpus, copy both tables into an empty DIR and name the corpus with --corpora, so that no other cell is
prepared.
"""

import argparse
import json
import logging
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from benchmarks.common.measurement import Blocks
from benchmarks.common.pages import provenance, write_block
from benchmarks.common.tables import paragraphs, table
from benchmarks.common.workspace import ROOT, Workspace, code_hash
from benchmarks.forecast_fit import (
    WORKING,
    Combination,
    LexiconLabel,
    MeasuredInputs,
    fit_forecast,
    read_combinations,
    read_table,
)
from umtbench.common import digest
from umtbench.common.atomic import write_text
from umtbench.common.config import read_yaml
from umtbench.common.folders import remove_folder
from umtbench.common.tables import as_csv
from umtbench.diagnosis import forecast
from umtbench.diagnosis.measurements import measure_corpora
from umtbench.diagnosis.settings import DiagnoseSettings
from umtbench.prepare.model import PreparedCell
from umtbench.prepare.preparer import Preparer
from umtbench.results.folder import ResultsFolder
from umtbench.results.rows import JobResult
from umtbench.results.scorer import Scorer
from umtbench.runner.configured_system import configure_systems
from umtbench.runner.execution.job_runner import JobRunner
from umtbench.runner.job_builder import JobBuilder
from umtbench.runner.plan import PlannedJob
from umtbench.runner.prepared_system import prepare_systems
from umtbench.runner.scheduler import Scheduler
from umtbench.runner.settings import RunSettings
from umtbench.runtimes.manager import RuntimeManager
from umtbench.stats.logistic import auc
from umtbench.suite.loader import SuiteFile, load_suite
from umtbench.suite.model import Cell
from umtbench.system.snapshot import snapshot_folder

HERE = Path(__file__).parent
LABELS, SIGNALS = "forecast-labels.csv", "forecast-signals.csv"

STEPS = ("label", "measure", "fit")

CellSize = int | list[int] | str
"""Thousands of tokens, for both sides or for each. A string means all the text."""


@dataclass(frozen=True)
class CellAtSize:
    cell: Cell
    size: str
    data: PreparedCell

    @property
    def text(self) -> str:
        return digest.of_values(self.cell.pair, self.data.training)


def only_corpora(design: dict[str, Any], names: Sequence[str]) -> dict[str, Any]:
    """The design with only the cells that have one of these corpora on either side."""
    if unknown := [name for name in names if name not in design["corpora"]]:
        raise SystemExit(f"forecast.yaml has no corpus {unknown[0]}; it has {', '.join(design['corpora'])}")
    cells = [cell for cell in design["cells"] if {cell["corpus"], cell.get("target_corpus")} & set(names)]
    return design | {"cells": cells}


def write_suite(design: dict[str, Any], data: Path, out: Path) -> Path:
    """Write the suite, and return its path. DATA's folders are linked beside it, for its relative paths."""
    folder = out / "suite"
    remove_folder(folder)
    folder.mkdir(parents=True)
    for path in data.iterdir():
        (folder / path.name).symlink_to(path.resolve())
    cells = [{key: cell[key] for key in cell if key != "sizes"} for cell in design["cells"]]
    suite = {
        "name": "forecast",
        "corpora": design["corpora"],
        "tests": design["tests"],
        "cells": [{"dictionary": "extracted"} | cell for cell in cells],
        "lexicon_reruns": 1,
    }
    write_text(folder / "suite.yaml", json.dumps(suite))
    return folder / "suite.yaml"


def prepare(preparer: Preparer, cell: Cell, size: CellSize) -> CellAtSize:
    if isinstance(size, str):
        return CellAtSize(cell, size, preparer.prepare(cell))
    thousands = size if isinstance(size, list) else [size] * 2
    budgets = {language: 1000 * count for language, count in zip(cell.pair, thousands, strict=True)}
    limited = cell.model_copy(update={"max_tokens": budgets})
    return CellAtSize(
        limited, "+".join(f"{count}k" for count in dict.fromkeys(thousands)), preparer.prepare(limited)
    )


def label(cases: Sequence[CellAtSize], suite: SuiteFile, folder: ResultsFolder, preparer: Preparer) -> None:
    """Each combination's job is the lexicon rerun that `bench run` would make, with seed 2."""
    path = folder.root / LABELS
    rows = read_table(path, LexiconLabel) if path.exists() else []
    done, scorer = {row.text for row in rows}, Scorer(folder)
    settings = RunSettings(suite=str(suite.path), system=("artetxe",), out=folder.root)
    builder = JobBuilder(settings, suite, folder, scorer, preparer)
    for each in (each for each in cases if each.text not in done):
        [system] = configure_systems(settings, suite, [each.cell])
        with snapshot_folder(folder.snapshots) as place, RuntimeManager(settings, folder.root) as runtimes:
            [prepared] = prepare_systems([system], runtimes, folder, place, [])
            [job] = builder.build([PlannedJob(system, each.cell, 2, "lexicon")], prepared, each.data)
            job_runner = JobRunner({job.system.name: prepared}, folder, runtimes, scorer)
            outcome = Scheduler(job_runner, 1, []).run([job])[job.id]
        row = JobResult(job, outcome).rows()[0]
        if row.bli is None or row.lexicon_collapsed is None:
            raise SystemExit(f"{each.cell.id} at size {each.size} gave no BLI: {row.error}")
        rows.append(
            LexiconLabel(
                cell=each.cell.id,
                size=each.size,
                text=each.text,
                bli=row.bli,
                collapsed=row.lexicon_collapsed,
            )
        )
        write_table(path, sorted(rows, key=lambda row: row.cell))
        remove_folder(folder.training(job.training) / "work")


def measure(cases: Sequence[CellAtSize], folder: ResultsFolder) -> None:
    path = folder.root / SIGNALS
    rows = read_table(path, MeasuredInputs) if path.exists() else []
    done = {row.text for row in rows}
    for case in (case for case in cases if case.text not in done):
        logging.info("measuring %s at size %s", case.cell.id, case.size)
        files = {side: folder.store.path(text) for side, text in case.data.training.items()}
        measurements = measure_corpora(DiagnoseSettings.model_validate({**files, "pair": case.cell.pair}))
        rows.append(MeasuredInputs(**dict(measurements.inputs), text=case.text))
        write_table(path, rows)


def write_table(path: Path, rows: Sequence[BaseModel]) -> None:
    fields = [row.model_dump() for row in rows]
    values = ([round(v, 4) if isinstance(v, float) else v for v in row.values()] for row in fields)
    write_text(path, as_csv(fields[0], values) + "\n")


def reliability_tables(fitted: forecast.Forecast, cases: Sequence[Combination]) -> str:
    separations = [
        [
            *(name.capitalize(), row.combinations, row.worked, f"{row.auc:.3f}"),
            *("{:.3f} to {:.3f}".format(*row.interval), f"{row.size_auc:.3f}"),
        ]
        for name, row in fitted.separation.items()
    ]
    verdicts = [[f"`{name}`", row.given, row.worked] for name, row in fitted.verdicts.items()]
    advice = [
        [name.capitalize(), row.given, row.mismatched, row.enlarged, f"{row.gain:+.1f}"]
        for name, row in fitted.advice.items()
    ]
    features, worked = [WORKING.features(case.inputs) for case in cases], [case.worked for case in cases]
    signals = [
        [f"`{name}`", f"{auc([each[name] for each in features], worked):.3f}", f"{term.weight:+.2f}"]
        for name, term in fitted.working.terms.items()
    ]
    outcomes = [
        "The domains did differ",
        "Also run with twice the text",
        "Median gain in BLI for each doubling",
    ]
    return paragraphs(
        table(["Conditions", "Combinations", "Worked", "AUC", "95% interval", "Size alone"], separations),
        table(["Verdict", "Times given", "Worked"], verdicts),
        table(["Advice, on text that is not parallel", "Times given", *outcomes], advice),
        table(["Feature", "AUC alone", "Weight"], signals),
    )


def news_table(fitted: forecast.Forecast, cases: Sequence[Combination]) -> str:
    rows = [
        [
            *("-".join(case.languages), f"{case.inputs.source_tokens / 1e6:.1f}M", case.inputs.agreed),
            *(f"{case.label.bli:.1f}", "Yes" if case.worked else "No", f"{held_out:.0%}"),
            f"{fitted.working.probability(WORKING.features(case.inputs)):.0%}",
        ]
        for held_out, case in zip(WORKING.held_out(cases), cases, strict=True)
        if case.condition == "monolingual"
    ]
    chances = ["Chance, held out", "Chance, bundled forecast"]
    return table(["Pair", "Source tokens", "`agreed`", "BLI", "Worked", *chances], rows)


def run_steps(data: Path, out: Path, steps: Sequence[str] = STEPS, corpora: Sequence[str] = ()) -> Blocks:
    design, folder = read_yaml(HERE / "forecast.yaml"), ResultsFolder.create(out)
    if corpora:
        design = only_corpora(design, corpora)
    if {"label", "measure"} & set(steps):
        suite = load_suite(str(write_suite(design, data, folder.root)))
        with Preparer(suite.suite, folder.store, folder.cells) as preparer:
            cells = zip(suite.suite.cells, design["cells"], strict=True)
            cases = [prepare(preparer, cell, size) for cell, written in cells for size in written["sizes"]]
            cases.sort(key=lambda case: sum(text.tokens for text in case.data.training.values()))
            if "label" in steps:
                label(cases, suite, folder, preparer)
        if "measure" in steps:
            measure(cases, folder)
    if "fit" in steps:
        combinations = read_combinations(folder.root / LABELS, folder.root / SIGNALS)
        fitted = fit_forecast(combinations)
        for name in (LABELS, SIGNALS):
            shutil.copyfile(folder.root / name, HERE / name)
        fitted.save(forecast.FILE)
        yield "forecast", reliability_tables(fitted, combinations)
        yield "forecast-news", news_table(fitted, combinations)


def refit(space: Workspace) -> Blocks:
    """The labels depend on the code, so each version has its own folder."""
    return run_steps(space.data, space.work / "forecast" / code_hash())


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--steps", nargs="+", choices=STEPS, default=STEPS)
    parser.add_argument("--corpora", nargs="+", default=(), metavar="NAME", help="only their cells")
    parser.add_argument("--out", type=Path, default=Path("runs/forecast"))
    arguments = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    line = provenance()
    for name, text in run_steps(arguments.data, arguments.out, arguments.steps, arguments.corpora):
        write_block(ROOT, name, paragraphs(text, line))


if __name__ == "__main__":
    main()
