"""Tables 3 and 4 of Marchisio et al. (2020), for one unsupervised system."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from operator import itemgetter

from umtbench.report.grid import NOT_APPLICABLE, NOT_RUN, Entry, Grid
from umtbench.report.runs import SystemRuns, bleu_entry, floor_entry
from umtbench.results.rows import JobResult
from umtbench.suite.protocol import CellOutline

_FLOOR = "The floor is the BLEU of copying the source."


@dataclass(frozen=True)
class PaperTables:
    runs: SystemRuns
    everyone: Sequence[SystemRuns]
    cells: Sequence[CellOutline]
    """All of the suite's, so that a cell that was not run differs from one that does not exist."""

    def conditions(self) -> Grid:
        """Table 3: one corpus under ever less favourable conditions."""
        compared = {(c.pair, c.corpus) for c in self.cells if c.condition not in ("disjoint", "monolingual")}
        keys = {
            (first.job.cell.pair, first.job.cell.corpus, first.job.tests[0].name): first
            for first, *_ in self.runs.cells.values()
            if (first.job.cell.pair, first.job.cell.corpus) in compared
        }
        shown = [cell for cell in self.cells if (cell.pair, cell.corpus) in {key[:2] for key in keys}]
        order = ["parallel", "disjoint", "monolingual", "different-domain"]
        unsupervised = (cell for cell in shown if cell.condition != "supervised")
        columns = list(
            dict.fromkeys(map(_column, sorted(unsupervised, key=lambda c: order.index(c.condition))))
        )
        rows = []
        for (pair, corpus, test), first in keys.items():
            own = [cell for cell in shown if (cell.pair, cell.corpus) == (pair, corpus)]
            ceiling = self._ceiling(own, test)
            entries = [
                self._entry([cell for cell in own if _column(cell) == column], test, ceiling.value)
                for column in columns
            ]
            rows.append(([pair, corpus, test], [floor_entry(first, test), ceiling, *entries]))
        caption = (
            "BLEU at the last stage, as in the paper's Table 3; in brackets, the loss against supervised. "
            + _FLOOR
        )
        return Grid(
            "Data conditions", caption, ["Pair", "Corpus", "Test"], ["Floor", "Supervised", *columns], rows
        )

    def datasets(self) -> Grid:
        """Table 4: text that is not parallel, from one corpus after another."""
        cells = [cell for cell in self.cells if cell.condition in ("disjoint", "monolingual")]
        keys: dict[tuple[str, str], JobResult] = {}
        for cell in cells:
            for first in self.runs.cells.get(cell.id, [])[:1]:
                keys[cell.pair, first.job.tests[0].name] = first
        corpora = list(dict.fromkeys(cell.corpus for cell in cells))
        rows = []
        for (pair, test), first in keys.items():
            ceiling = self._ceiling([cell for cell in self.cells if cell.pair == pair], test)
            entries = [
                self._entry([c for c in cells if (c.pair, c.corpus) == (pair, name)], test)
                for name in corpora
            ]
            rows.append(([pair, test], [floor_entry(first, test), ceiling, *entries]))
        caption = f"BLEU at the last stage by training corpus, as in the paper's Table 4. {_FLOOR}"
        return Grid("Datasets", caption, ["Pair", "Test"], ["Floor", "Supervised", *corpora], rows)

    def _entry(self, cells: Sequence[CellOutline], test: str, ceiling: float | None = None) -> Entry:
        if not cells:
            return NOT_APPLICABLE
        seeds = self.runs.full(cells[0].id)
        if seeds and test not in seeds[0].job.floors:
            return NOT_APPLICABLE
        return bleu_entry(seeds, test, ceiling=ceiling)

    def _ceiling(self, cells: Sequence[CellOutline], test: str) -> Entry:
        """A supervised system on the same test: the suite's baseline if that has a score, else the best."""
        supervised = [cell for cell in cells if cell.condition == "supervised"]
        candidates = []
        peers = [
            runs
            for runs in self.everyone
            if runs.system.pretraining in ("none", self.runs.system.pretraining)
        ]
        for runs, cell in product(peers, supervised):
            if (seeds := runs.full(cell.id)) and test in seeds[0].job.floors:
                entry, system = bleu_entry(seeds, test), runs.system
                by_hand = [f"{name}={system.params[name]}" for name in system.overridden]
                entry = replace(entry, details=[f"{runs.title} on {cell.corpus}", *by_hand, *entry.details])
                candidates.append(((entry.value is not None, system.baseline, entry.value or 0), entry))
        if candidates:
            return max(candidates, key=itemgetter(0))[1]
        return NOT_RUN if supervised else NOT_APPLICABLE


def _column(cell: CellOutline) -> str:
    return f"Different domain: {cell.target_corpus}" if cell.target_corpus else cell.condition.capitalize()
