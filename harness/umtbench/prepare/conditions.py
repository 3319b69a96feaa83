"""The five data conditions: which lines of which corpora a cell trains on."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import chain

from umtbench.common.errors import InputError
from umtbench.prepare.corpora import Corpora
from umtbench.prepare.database import Database
from umtbench.prepare.leaks import Leaks, LinesByLanguage
from umtbench.prepare.rows import RowSelection
from umtbench.sources.interface import tokens_for
from umtbench.suite.model import Cell

_BUDGET_SLACK = 1.3


@dataclass(frozen=True)
class TrainingText:
    sides: dict[str, Iterator[str]]
    """The lines of each file, by its placeholder in a system's command."""
    overlap: int
    translated: int | None
    removed_translations: int


@dataclass(frozen=True)
class _Side:
    rows: RowSelection
    overlap: int
    removed_translations: int = 0


def training_text(
    cell: Cell, corpora: Corpora, database: Database, leaks: Leaks, tests: LinesByLanguage
) -> TrainingText:
    """Build a cell's training text, leaving out every row that holds a line of `tests`.

    Rows are removed after halving, so that a test set never moves the boundary between the halves.
    """
    source, target = cell.pair
    _check_sides_differ(cell, corpora, database)
    view = corpora.view(cell.corpus, cell, source)
    parts, _ = corpora.read(view, database)
    is_halved = cell.part == "half" and corpora.is_parallel(view)
    is_parallel = cell.condition in ("supervised", "parallel")

    def whole_corpus(name: str) -> RowSelection:
        return corpora.read(corpora.view(name, cell, target), database)[0].training

    def clean_source(rows: RowSelection) -> _Side:
        kept = leaks.without_tests(rows, tests)
        return _Side(kept, rows.count() - kept.count())

    def clean_target(rows: RowSelection) -> _Side:
        side = clean_source(rows)
        kept = side.rows if is_parallel else leaks.without_translations(side.rows, src, target)
        return _Side(kept, side.overlap, side.rows.count() - kept.count())

    cleaned = [_within_budget(cell, source, parts.half_a if is_halved else parts.training, clean_source)]
    src = cleaned[0].rows
    if is_parallel:
        src = trg = _first(cell, target, src)
    else:
        rows = (
            parts.half_b if cell.condition == "disjoint" else whole_corpus(cell.target_corpus or cell.corpus)
        )
        cleaned.append(_within_budget(cell, target, rows, clean_target))
        trg = cleaned[1].rows
    extra = [clean_target(whole_corpus(name)) for name in cell.extra_target]
    all_target = [trg, *(side.rows for side in extra)]
    overlap = sum(side.overlap for side in cleaned + extra)
    removed_translations = sum(side.removed_translations for side in cleaned + extra)

    def union(column: str) -> str:
        return " UNION ALL ".join(rows.select(column, target) for rows in all_target)

    translated = None
    if target in view.languages:
        is_translated = f"{src.column('strict_hash', target)} IN ({union('strict_hash')})"
        translated = src.count() if src is trg else src.where(is_translated).count()
    if cell.condition == "supervised":
        mono = chain.from_iterable(rows.side(target) for rows in all_target)
        sides = {"src": src.side(source), "trg": trg.side(target), "mono_trg": mono}
    else:
        # Each side's order depends on its own lines alone, so nothing gives the alignment back.
        sides = {
            "src": database.hash_ordered(src.select("line", source)),
            "trg": database.hash_ordered(union("line")),
        }
    return TrainingText(sides, overlap, translated, removed_translations)


def _within_budget(
    cell: Cell, language: str, rows: RowSelection, clean: Callable[[RowSelection], _Side]
) -> _Side:
    """Fill the cell's budget with clean rows. Cleaning is slow, so it first takes only a few rows more."""
    head = _first(cell, language, rows, _BUDGET_SLACK)
    side = clean(head)
    if head is not rows and _first(cell, language, side.rows) is side.rows:
        side = clean(rows)
    return replace(side, rows=_first(cell, language, side.rows))


def _first(cell: Cell, language: str, rows: RowSelection, factor: float = 1) -> RowSelection:
    budgets = cell.max_lines, tokens_for(cell.max_tokens, language)
    return rows.first(language, *(budget and int(factor * budget) for budget in budgets))


def _check_sides_differ(cell: Cell, corpora: Corpora, database: Database) -> None:
    """Refuse a cell if one side contains the other. A corpus's own budget may have shortened either."""
    source, target = cell.pair
    source_view = corpora.view(cell.corpus, cell, source)
    target_view = corpora.view(cell.target_corpus or cell.corpus, cell, target)
    if source_view == target_view:  # Aligned sides were compared when they were read.
        return
    src, trg = (corpora.read(view, database)[0].training for view in (source_view, target_view))
    if src.is_contained_in(source, trg, target) or trg.is_contained_in(target, src, source):
        raise InputError(
            f"{cell.id}: the '{source}' side of '{source_view.corpus}' and the '{target}' side of "
            f"'{target_view.corpus}' are the same text; check the file, member or column of each language"
        )
