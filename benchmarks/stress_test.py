"""The default stress test: its cost, its scores, and the README's table and picture.

The run is timed from an empty results folder, once for each version of the code. Other measurements read it.
"""

import shutil
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

from PIL import Image

from benchmarks.common.costs import BENCH, Cost, command_cost, disk_bytes, quiet_seconds
from benchmarks.common.measurement import Blocks
from benchmarks.common.runs import checked, final, finals, run, select, stages
from benchmarks.common.tables import gigabytes, listed, paragraphs, table
from benchmarks.common.workspace import ROOT, Workspace, code_hash, kept
from umtbench.api import Row, load_results
from umtbench.common.folders import fresh_folder, remove_folder
from umtbench.prepare.corpora import Corpora
from umtbench.results.current import current_results
from umtbench.results.folder import ResultsFolder
from umtbench.suite.loader import load_suite

SUITE = "stress-test"
PICTURE = ROOT / "docs/report.png"
PAIRS = ("fr-en", "ru-en")
README_ROWS = {
    "Supervised (`pbsmt`, the ceiling)": ("pbsmt", "supervised/manuals"),
    "Unsupervised, on parallel text": ("artetxe", "parallel/manuals"),
    "Unsupervised, on disjoint text": ("artetxe", "disjoint/manuals"),
    "Unsupervised, on different domains": ("artetxe", "different-domain/manuals+games"),
}


class TimedRun(NamedTuple):
    out: Path
    cost: Cost
    disk: int


def fetch_corpora(suite_name: str) -> None:
    """Download the corpora and extract their text into the data cache. No cell is prepared."""
    suite = load_suite(suite_name).suite
    corpora = Corpora(suite)
    for cell in suite.cells:
        for view in corpora.views(cell):
            corpora.fingerprint(view)


def run_words(suite: object, out: Path) -> list[str]:
    return ["run", f"suite={suite}", "system=artetxe", f"out={out}"]


def timed_run(folder: Path, version: object, bench: Sequence[object], suite: object) -> TimedRun:
    """Time the command `bench` in an empty `folder`, unless that has been done for this `version`."""
    out = folder / "runs"

    def measure_run() -> tuple[Cost, int]:
        fresh_folder(folder)
        return command_cost(*bench, *run_words(suite, out)), disk_bytes(out)

    cost, disk = kept(folder / "cost.json", version, measure_run)
    return TimedRun(out, Cost(*cost), disk)


def _default_run(space: Workspace) -> TimedRun:
    fetch_corpora(SUITE)
    return timed_run(space.work / SUITE, code_hash(), BENCH, SUITE)


def results(space: Workspace) -> Path:
    """The results folder behind the stress test's table. Nothing may be added to it."""
    with space.lock(SUITE):
        return _default_run(space).out


def copy_of_results(space: Workspace, name: str) -> Path:
    """A copy without the models, to which jobs may be added. A new timed run deletes it."""
    source = results(space)
    copy, draft = source.with_name(name), source.with_name(f"{name}.part")
    if not copy.exists():
        remove_folder(draft)
        shutil.copytree(source, draft, ignore=shutil.ignore_patterns("work", "caches", "report"))
        draft.rename(copy)
    return copy


def training_texts(out: Path) -> dict[str, list[tuple[str, int]]]:
    """The hash and the tokens of each cell's source and target text."""
    jobs = (result.job for result in current_results(ResultsFolder.open(out)))
    return {
        job.cell.id: [(job.data.training[side].id, job.data.training[side].tokens) for side in ("src", "trg")]
        for job in jobs
    }


def training_tokens(out: Path) -> str:
    return f"{sum(tokens for sides in training_texts(out).values() for _, tokens in sides) / 1e6:.2f}M"


def measure(space: Workspace) -> Blocks:
    with space.lock(SUITE):
        out, cost, disk = _default_run(space)
    rows = checked(load_results(out))
    header = ["Jobs", "Training tokens", "Wall time", "CPU time", "Peak memory", "Left on disk"]
    times = [f"{cost.seconds / 60:.1f} min", f"{cost.cpu_seconds:,.0f} s"]
    sizes = [gigabytes(cost.memory), gigabytes(disk)]
    costs = table(header, [[len({row.job for row in rows}), training_tokens(out), *times, *sizes]])
    yield "stress-cost", paragraphs(costs, cost.load_note)
    yield "stress-cells", cell_table(rows)
    summary = (
        f"The run takes {cost.seconds / 60:.1f} minutes and at most {cost.memory / 1e9:.1f} GB of memory."
    )
    yield "readme-stress", paragraphs(readme_table(rows), f"{collapse_sentence(rows)} {summary}")

    again, usage = (
        median(quiet_seconds(*BENCH, *words) for _ in range(3))
        for words in (run_words(SUITE, out), ["--help"])
    )
    repeated = (
        f"When all jobs are finished, the command takes {again:.1f} s. `bench --help` takes {usage:.1f} s."
    )
    yield "stress-cost", paragraphs(costs, f"{repeated} {cost.load_note}".strip())


def _bli_by_seed(rows: Sequence[Row], cell: str, system: str) -> list[float | None]:
    by_seed = {row.seed: row.bli for row in select(rows, cell=cell, system=system)}
    return [by_seed[seed] for seed in sorted(by_seed)]


def cell_table(rows: Sequence[Row]) -> str:
    def entries(last: Row) -> list[str]:
        earlier = stages(rows, job=last.job, final=False)
        return [
            f"`{last.cell}`",
            last.system,
            listed([last.floor_bleu]),
            listed(row.bleu for row in earlier),
            *(listed([score]) for score in (last.bleu, last.chrf, last.untranslated)),
            listed(_bli_by_seed(rows, last.cell, last.system)),
        ]

    header = ["Cell", "System", "Floor", "BLEU of earlier stages", "BLEU", "chrF", "Untranslated, %"]
    shown = [row for system in ("artetxe", "pbsmt") for row in finals(rows, system=system)]
    return table([*header, "BLI by seed"], map(entries, shown))


def collapse_sentence(rows: Sequence[Row]) -> str:
    cells = [row.cell for row in finals(rows, system="artetxe") if row.condition != "parallel"]
    collapsed = sum(
        all(row.lexicon_collapsed for row in select(rows, system="artetxe", cell=cell)) for cell in cells
    )
    share = f"{collapsed} of the {len(cells)} cells"
    return f"The lexicon collapses with every seed in {share} that are not parallel."


def readme_table(rows: Sequence[Row]) -> str:
    chosen = {
        title: [final(rows, system=system, cell=f"{pair}/{cell}") for pair in PAIRS]
        for title, (system, cell) in README_ROWS.items()
    }
    lines = [[title, *(listed([row.bleu]) for row in both)] for title, both in chosen.items()]
    floors = [listed([row.floor_bleu]) for row in next(iter(chosen.values()))]
    return table(["Training", *PAIRS], [*lines, ["None: copying the source (the floor)", *floors]])


def picture(space: Workspace) -> Blocks:
    """The top of the report's first page, in 256 colours."""
    page, folder = results(space) / "report/index.html", fresh_folder(space.work / "picture")
    flags = ["headless", "no-sandbox", "disable-dev-shm-usage", "hide-scrollbars", "window-size=1280,1400"]
    flags += [f"user-data-dir={folder}/profile", f"screenshot={folder}/page.png"]
    flags += ["no-proxy-server", "host-resolver-rules=MAP * ~NOTFOUND"]  # The browser contacts no host.
    quiet_seconds("chromium", *(f"--{flag}" for flag in flags), page.as_uri())
    with Image.open(folder / "page.png") as image:
        image.convert("RGB").crop((0, 0, 1280, 1040)).quantize().save(PICTURE, optimize=True)
    yield from ()


def paper_seed(space: Workspace) -> Blocks:
    cells = [f"{pair}/{condition}/manuals" for pair in PAIRS for condition in ("parallel", "disjoint")]
    out = copy_of_results(space, "paper-seed")
    rows = run(space, SUITE, "artetxe", out, cells=cells, params={"mapping_seed": "unsupervised"})
    lines = [[f"`{row.cell}`", listed([row.bleu]), listed([row.bli])] for row in finals(rows)]
    yield "paper-seed", table(["Cell", "BLEU", "BLI"], lines)
