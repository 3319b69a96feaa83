"""The lexicon browser: a table of accuracy by frequency and stage, and the data of lexicon.js."""

from collections.abc import Sequence
from dataclasses import dataclass

from umtbench.error_analysis.lexicons import ALL, FREQUENCIES, CellLexicons
from umtbench.html.error_tables import figure_entry
from umtbench.html.grid import Grid, GridRow, number_entry
from umtbench.html.site import RenderedTable, Site, packed

MAX_SEEDS = 3
"""The browser offers the first seeds. The table has them all."""


@dataclass(frozen=True)
class LexiconBrowser:
    table: RenderedTable
    packed: str
    has_extracted_dictionary: bool


def lexicon_browser(site: Site, cells: Sequence[CellLexicons], *prefix: str) -> LexiconBrowser | None:
    if not cells:
        return None
    several = len({answers.system for cell in cells for answers in cell.answers}) > 1
    data = []
    for cell in cells:
        seeds = sorted({answers.seed for answers in cell.answers})[:MAX_SEEDS]
        columns = [
            {
                "name": f"{a.system}: {a.stage}" if several else a.stage,
                "seed": a.seed,
                "words": a.words,
                "marks": a.marks,
            }
            for a in cell.answers
            if a.seed in seeds
        ]
        entries = list(zip(cell.dictionary, cell.dictionary.values(), cell.counts, cell.buckets, strict=True))
        data.append({"name": cell.cell, "languages": cell.languages, "entries": entries, "columns": columns})
    return LexiconBrowser(
        site.table(_accuracy_table(cells, several), *prefix),
        packed({"frequencies": FREQUENCIES, "cells": data}),
        any(cell.is_extracted for cell in cells),
    )


def _accuracy_table(cells: Sequence[CellLexicons], several: bool) -> Grid:
    names, rows = [*FREQUENCIES, ALL], list[GridRow]()
    for cell in cells:
        for (system, stage), figures in cell.accuracy.items():
            entries = [figure_entry(figure.scores if figure else None) for figure in map(figures.get, names)]
            seeds = number_entry(len(figures[ALL].scores), "muted", 0)
            rows.append(([cell.cell, *[system] * several, stage], [*entries, seeds]))
    caption = (
        "The percentage of the dictionary's words that are translated rightly, by how often the source side "
        "of the training text has each. ± is half the width of the 95% interval, over words and seeds."
    )
    return Grid(
        "BLI by frequency and stage",
        caption,
        ["Cell", *["System"] * several, "Stage"],
        [*names, "Seeds"],
        rows,
    )
