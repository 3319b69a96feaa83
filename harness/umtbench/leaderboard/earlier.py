"""Submissions on text that an earlier release prepared. The board shows their stored scores, unranked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from umtbench.html.grid import NOT_APPLICABLE, Entry, Grid, GridRow, Link, number_entry
from umtbench.leaderboard.submission import SEEDS, Submission, SubmittedCell, describe_origin

_CAPTION = "The scores that were submitted, which the board has not checked. A failed job counts as 0."


@dataclass(frozen=True)
class EarlierSubmission:
    name: str
    submission: Submission
    by_keeper: bool

    @property
    def origin(self) -> str:
        return describe_origin(self.submission, by_keeper=self.by_keeper)

    def mean(self, metric: str) -> float:
        return fmean(_mean(cell, metric) for cell in self.submission.cells.values())


def _mean(cell: SubmittedCell, metric: str) -> float:
    return fmean(getattr(run.scores, metric) if run.scores else 0 for run in cell.runs.values())


def stored_score_table(entries: Sequence[EarlierSubmission], pages: Mapping[str, str]) -> Grid:
    rows: list[GridRow] = []
    for entry in entries:
        cells = entry.submission.cells.values()
        counts = len(cells), sum(len(cell.runs) for cell in cells)
        figures = [
            *(number_entry(entry.mean(m)) for m in ("bleu", "chrf")),
            *(number_entry(n, digits=0) for n in counts),
        ]
        rows.append(
            ([Link(entry.submission.system.title, pages[entry.name])], [*figures, Entry(entry.origin)])
        )
    columns = ["Mean BLEU", "Mean chrF", "Cells", "Jobs", "Origin"]
    return Grid("Stored scores", f"{_CAPTION} The entries are in order of name.", ["System"], columns, rows)


def stored_cell_table(entry: EarlierSubmission) -> Grid:
    rows: list[GridRow] = []
    for name, cell in entry.submission.cells.items():
        entries = [number_entry(_mean(cell, metric)) for metric in ("bleu", "chrf")]
        for run in map(cell.runs.get, SEEDS):
            if run is None or run.scores is None:
                entries.append(Entry(str(run.failure), kind="failed") if run else NOT_APPLICABLE)
            else:
                others = {"chrF": run.scores.chrf, "TER": run.scores.ter, "BLI": run.scores.bli}
                details = [f"{title} {value:.1f}" for title, value in others.items() if value is not None]
                entries.append(Entry(f"{run.scores.bleu:.1f}", run.scores.bleu, details=details))
        rows.append(([name], entries))
    return Grid(
        "Cells", _CAPTION, ["Cell"], ["BLEU", "chrF", *(f"BLEU, seed {seed}" for seed in SEEDS)], rows
    )
