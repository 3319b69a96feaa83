"""Tables 2 to 5 of Marchisio et al. (2020), as they published them."""

from umtbench.analysis.published import Reruns, marchisio
from umtbench.analysis.verdicts import gain
from umtbench.html.grid import NOT_APPLICABLE, Entry, Grid, GridRow, figure

QUOTED = "Marchisio et al. (quoted)"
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


def bli_entries(bli: Reruns) -> list[Entry]:
    """For BLI_COLUMNS, and then the number of collapses where the paper gives it."""
    figures = [figure(value, "quoted", 2) for value in (bli.min, bli.max, bli.mean, bli.deviation)]
    return [*figures, Entry(f"{bli.collapsed} of {bli.runs}", kind="quoted") if bli.runs else NOT_APPLICABLE]


def quoted_tables() -> list[Grid]:
    suites = marchisio().suites
    cells = suites["stress-test"]

    def bleu(pair: str, place: str, against: str | None = None) -> Entry:
        if (cell := cells.get(f"{pair}/{place}")) is None:
            return NOT_APPLICABLE
        loss = gain(cell.bleu, cells[f"{pair}/{against}"].bleu) if against not in (None, place) else None
        return Entry(f"{cell.bleu:.1f}", cell.bleu, loss=loss, kind="quoted")

    pairs = list(dict.fromkeys(name.split("/")[0] for name in cells))
    ceiling = _CONDITIONS["Supervised"]
    repeated: list[GridRow] = [
        ([name.split("/")[0]], [figure(cell.original, "quoted"), figure(cell.bleu, "quoted")])
        for name, cell in suites["reproduce"].items()
    ]
    by_condition: list[GridRow] = [
        ([pair], [bleu(pair, place, ceiling) for place in _CONDITIONS.values()])
        for pair in pairs
        if f"{pair}/{ceiling}" in cells
    ]
    by_dataset: list[GridRow] = [
        ([pair], [bleu(pair, place) for place in _DATASETS.values()]) for pair in pairs
    ]
    reruns: list[GridRow] = [
        ([name + " (all of it)" * (suite == "reproduce")], bli_entries(cell.bli))
        for suite, own in suites.items()
        for name, cell in own.items()
        if cell.bli
    ]
    authors = ["Artetxe et al. (2019)", "Marchisio et al. (2020)"]
    on_un = "BLEU by data condition, on the UN corpus."
    return [
        Grid("Quoted Table 2", "BLEU with all of News Crawl.", ["Pair"], authors, repeated),
        Grid("Quoted Table 3", on_un, ["Pair"], [*_CONDITIONS], by_condition),
        Grid("Quoted Table 4", "BLEU by training corpus.", ["Pair"], [*_DATASETS], by_dataset),
        Grid("Quoted Table 5", "BLI over reruns, in percent.", ["Cell"], [*BLI_COLUMNS, "Collapsed"], reruns),
    ]
