"""The evidence of one section, with the addresses of its pages, and the entry that sums up a cell's seeds."""

from dataclasses import replace
from statistics import fmean

from umtbench.analysis.evidence import Evidence
from umtbench.analysis.published import marchisio
from umtbench.analysis.runs import CellRuns, SystemRuns
from umtbench.html.grid import BELOW, NOT_APPLICABLE, NOT_RUN, PARTIAL, Entry, Label, Link
from umtbench.html.site import Site
from umtbench.scoring.metrics.bleu import BLEU


class Layout:
    def __init__(self, evidence: Evidence, site: Site, prefix: str) -> None:
        """`prefix` tells this section's files from another's."""
        self.evidence, self.site, self.prefix = evidence, site, prefix
        self.system_pages = {runs: site.address(prefix, "system", runs.title) for runs in evidence.systems}
        self.cell_pages = {cell: site.address(prefix, "cell", cell) for cell in evidence.jobs}
        comparable = evidence.comparable
        self.quoted = marchisio().cells(comparable.suite, comparable.tier, comparable.split)

    def system(self, runs: SystemRuns) -> Label:
        return Link(runs.title, self.system_pages[runs]) if runs in self.system_pages else runs.title

    def cell(self, name: str) -> Label:
        return Link(name, self.cell_pages[name]) if name in self.cell_pages else name

    def bleu(self, cell: CellRuns | None, test: str | None = None, stage: str | None = None) -> Entry:
        """The mean over full runs. With several, every seed is shown under it, failures included."""
        if cell is None or not cell.full:
            return NOT_RUN
        test, href = test or cell.test, self.cell_pages[cell.job.cell.id]
        if test not in cell.job.floors:
            return NOT_APPLICABLE
        found = list(zip(cell.full, cell.at(test, stage), strict=True))
        done = [(result, scored) for result, scored in found if scored]
        if not done:
            statuses = list(dict.fromkeys(result.status for result in cell.full if result.status != "ok"))
            if not statuses:
                return NOT_APPLICABLE
            return Entry(", ".join(statuses), kind="failed" if cell.failed else "muted", href=href)

        mean = fmean(scored.bleu for _, scored in done)
        below = sum(result.below_floor(scored) for result, scored in done)
        details = []
        if len(found) > 1:
            each = [f"{s.bleu:.1f}" if s else r.status.replace("ok", "n/a") for r, s in found]
            among = "mean of" if len(done) == len(found) else f"mean of {len(done)} among"
            details.append(f"{among} {', '.join(each)}")
        if below:
            details.append("below floor" if len(found) == 1 else f"{below} of {len(done)} below floor")
        marks = (BELOW if below else "") + (PARTIAL if len(done) < len(found) else "")
        entry = Entry(
            f"{mean:.1f}", mean, marks=marks, details=details, kind="collapsed" if below else "plain"
        )
        estimate = self.evidence.estimate(cell, BLEU) if (test, stage) == (cell.test, None) else None
        return replace(entry, margin=estimate.margin, href=href) if estimate else entry
