"""The cells that answer each question of Marchisio et al. (2020, section 4), their controls and ceilings.

Each question varies one thing. These functions read only a suite's outline, and no result.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from umtbench.language.writing_systems import have_different_scripts
from umtbench.suite.protocol import CellOutline

Cells = Sequence[CellOutline]


@dataclass(frozen=True)
class Question:
    key: str
    title: str
    rule: str
    cells: Callable[[Cells], list[CellOutline]]
    """Chooses the question's cells from all the cells of a suite."""
    controls: Callable[[Cells, CellOutline], list[CellOutline]]
    """Chooses the cells that differ from one of them only in what the question varies, the best first."""


def is_non_parallel(cell: CellOutline) -> bool:
    """True if the cell's two sides are of one corpus, but are not translations of each other."""
    return cell.condition in ("disjoint", "monolingual")


def has_two_scripts(cell: CellOutline) -> bool:
    return have_different_scripts(cell.languages)


def _same_domain(cells: Cells) -> list[CellOutline]:
    return [cell for cell in cells if is_non_parallel(cell) and not cell.low_resource]


def _prefer_one_script(cells: Cells) -> list[CellOutline]:
    return [cell for cell in cells if not has_two_scripts(cell)] or list(cells)


def _language_cells(cells: Cells) -> list[CellOutline]:
    return list(filter(has_two_scripts, _same_domain(cells)))


def _domain_cells(cells: Cells) -> list[CellOutline]:
    return _prefer_one_script([c for c in cells if c.condition == "different-domain" and not c.low_resource])


def _dataset_cells(cells: Cells) -> list[CellOutline]:
    same_domain = _same_domain(cells)
    pairs = {a.pair for a in same_domain for b in same_domain if a.pair == b.pair and a.corpus != b.corpus}
    return _prefer_one_script([cell for cell in same_domain if cell.pair in pairs])


def _low_resource_cells(cells: Cells) -> list[CellOutline]:
    return [cell for cell in cells if cell.low_resource and cell.condition not in ("supervised", "parallel")]


def one_script_controls(cells: Cells, cell: CellOutline) -> list[CellOutline]:
    """The cells of one-script pairs with the same condition and corpora, and one language in common."""
    return [
        other
        for side in (1, 0)
        for other in cells
        if (other.condition, other.corpus, other.target_corpus)
        == (cell.condition, cell.corpus, cell.target_corpus)
        and other.languages[side] == cell.languages[side]
        and not (has_two_scripts(other) or other.low_resource)
    ]


def _same_domain_controls(cells: Cells, cell: CellOutline) -> list[CellOutline]:
    same_pair = [other for other in _same_domain(cells) if other.pair == cell.pair]
    return [
        other for name in (cell.corpus, cell.target_corpus) for other in same_pair if other.corpus == name
    ]


def _base_corpus_controls(cells: Cells, cell: CellOutline) -> list[CellOutline]:
    """The base corpus is the one on which the pair has a parallel cell, or else the pair's first."""
    parallel = {other.corpus for other in cells if (other.pair, other.condition) == (cell.pair, "parallel")}
    same_pair = [other for other in _same_domain(cells) if other.pair == cell.pair]
    base = min(same_pair, key=lambda other: other.corpus not in parallel)
    return [] if base.corpus == cell.corpus else [base]


LANGUAGES = Question(
    "languages",
    "Dissimilar languages",
    "The disjoint and monolingual cells whose two languages have different scripts. The control is a pair "
    "with one script, on the same corpus.",
    _language_cells,
    one_script_controls,
)
DOMAINS = Question(
    "domains",
    "Dissimilar domains",
    "The different-domain cells, of the pairs with one script if there are any. The control is the same "
    "pair on the same test, with both sides from one corpus.",
    _domain_cells,
    _same_domain_controls,
)
DATASETS = Question(
    "datasets",
    "Diverse datasets",
    "The disjoint and monolingual cells of the pairs that have them on two corpora or more, and of those "
    "with one script if there are any. The control is the pair's base corpus.",
    _dataset_cells,
    _base_corpus_controls,
)
LOW_RESOURCE = Question(
    "low-resource",
    "Low-resource pairs",
    "The cells without parallel text that the suite marks as low_resource. They are in no other question.",
    _low_resource_cells,
    lambda cells, cell: [],
)
QUESTIONS = (LANGUAGES, DOMAINS, DATASETS, LOW_RESOURCE)


def is_held_out(cells: Cells, test: str) -> bool:
    """True if the test was held out of a corpus that the suite trains on. It then has that corpus's name."""
    return any(test in (cell.corpus, cell.target_corpus) for cell in cells)


def ceiling_cells(cells: Cells, cell: CellOutline, test: str) -> list[CellOutline]:
    """Return the supervised cells that may be the ceiling of `cell` on `test`, the best first.

    Use the first that is scored on that test. A held-out test has no ceiling but the one trained on its own
    corpus, because any other is too low. On an outside test, the cell's own corpus comes first.
    """
    supervised = [other for other in cells if (other.pair, other.condition) == (cell.pair, "supervised")]
    if is_held_out(cells, test):
        return [other for other in supervised if other.corpus == test]
    return sorted(supervised, key=lambda other: other.corpus != cell.corpus)
