"""Tables 2 to 5 of Marchisio et al. (2020), with the figures that they published."""

from umtbench.analysis.published import PublishedBli, load_paper
from umtbench.html.grid import NOT_APPLICABLE, Entry, Grid, GridRow, number_entry

PAPER_LABEL = "Marchisio et al. (quoted)"
BLI_COLUMNS = ["Min", "Max", "Mean", "Deviation"]

_CONDITIONS = {
    "Supervised": "supervised/un",
    "Parallel": "parallel/un",
    "Disjoint": "disjoint/un",
    "Different domain": "different-domain/un+common-crawl",
}
_DATASETS = {
    "UN": "disjoint/un",
    "News Crawl": "monolingual/news-crawl",
    "Common Crawl": "monolingual/common-crawl",
}


def bli_entries(bli: PublishedBli) -> list[Entry]:
    """Return the entries for BLI_COLUMNS, and the number of collapses if the paper gives it."""
    figures = [number_entry(value, "quoted", 2) for value in (bli.min, bli.max, bli.mean, bli.deviation)]
    return [*figures, Entry(f"{bli.collapsed} of {bli.runs}", kind="quoted") if bli.runs else NOT_APPLICABLE]


def published_tables() -> list[Grid]:
    suites = load_paper().suites
    cells = suites["stress-test"]

    def bleu(pair: str, suffix: str, baseline: str | None = None) -> Entry:
        if (cell := cells.get(f"{pair}/{suffix}")) is None:
            return NOT_APPLICABLE
        loss = cell.bleu - cells[f"{pair}/{baseline}"].bleu if baseline not in (None, suffix) else None
        return Entry(f"{cell.bleu:.1f}", cell.bleu, loss=loss, kind="quoted")

    pairs = list(dict.fromkeys(name.split("/")[0] for name in cells))
    ceiling = _CONDITIONS["Supervised"]
    reproduced: list[GridRow] = [
        ([name.split("/")[0]], [number_entry(cell.original, "quoted"), number_entry(cell.bleu, "quoted")])
        for name, cell in suites["reproduce"].items()
    ]
    by_condition: list[GridRow] = [
        ([pair], [bleu(pair, suffix, ceiling) for suffix in _CONDITIONS.values()])
        for pair in pairs
        if f"{pair}/{ceiling}" in cells
    ]
    by_dataset: list[GridRow] = [([pair], [bleu(pair, s) for s in _DATASETS.values()]) for pair in pairs]
    reruns: list[GridRow] = [
        ([f"{name} (whole corpus)" if suite == "reproduce" else name], bli_entries(cell.bli))
        for suite in suites
        for name, cell in suites[suite].items()
        if cell.bli
    ]
    authors = ["Artetxe et al. (2019)", "Marchisio et al. (2020)"]
    caption = "BLEU by data condition, on the UN corpus. In brackets: that BLEU minus the supervised BLEU."
    return [
        Grid("Quoted Table 2", "BLEU after training on all of News Crawl.", ["Pair"], authors, reproduced),
        Grid("Quoted Table 3", caption, ["Pair"], [*_CONDITIONS], by_condition),
        Grid("Quoted Table 4", "BLEU by training corpus.", ["Pair"], [*_DATASETS], by_dataset),
        Grid("Quoted Table 5", "BLI over reruns, in percent.", ["Cell"], [*BLI_COLUMNS, "Collapsed"], reruns),
    ]
