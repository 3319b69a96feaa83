"""The five data conditions: which lines of which corpora a cell trains on."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

from umtbench.common.errors import InputError
from umtbench.prepare.corpora import Corpora
from umtbench.prepare.database import Database
from umtbench.prepare.leaks import Leaks, LinesByLanguage
from umtbench.prepare.rows import RowSelection
from umtbench.sources.interface import tokens_for
from umtbench.suite.model import Cell


@dataclass(frozen=True)
class TrainingText:
    sides: dict[str, Iterator[str]]
    """The lines of each file, by its placeholder in a system's command."""
    overlap: int
    translated: int | None
    removed_translations: int


def training_text(
    cell: Cell, corpora: Corpora, database: Database, leaks: Leaks, tests: LinesByLanguage
) -> TrainingText:
    """Build a cell's training text, leaving out every row that holds a line of `tests`.

    Rows are removed after halving, so that a test set never moves the boundary between the halves.
    """
    source, target = cell.pair
    _check_sides_differ(cell, corpora, database)
    overlap = removed_translations = 0

    def allowed(rows: RowSelection) -> RowSelection:
        nonlocal overlap
        kept = leaks.without_tests(rows, tests)
        overlap += rows.count() - kept.count()
        return kept

    def whole_corpus(name: str) -> RowSelection:
        return corpora.read(corpora.view(name, cell, target), database)[0].training

    def within_budget(rows: RowSelection, language: str) -> RowSelection:
        return rows.first(language, cell.max_lines, tokens_for(cell.max_tokens, language))

    view = corpora.view(cell.corpus, cell, source)
    parts, _ = corpora.read(view, database)
    is_halved = cell.part == "half" and corpora.is_parallel(view)
    is_parallel = cell.condition in ("supervised", "parallel")
    src = within_budget(allowed(parts.half_a if is_halved else parts.training), source)

    def target_side(rows: RowSelection) -> RowSelection:
        nonlocal removed_translations
        rows = allowed(rows)
        kept = rows if is_parallel else leaks.without_translations(rows, src, target)
        removed_translations += rows.count() - kept.count()
        return kept

    if is_parallel:
        src = trg = within_budget(src, target)
    elif cell.condition == "disjoint":
        trg = within_budget(target_side(parts.half_b), target)
    else:
        trg = within_budget(target_side(whole_corpus(cell.target_corpus or cell.corpus)), target)
    all_target = [trg, *(target_side(whole_corpus(name)) for name in cell.extra_target)]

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
