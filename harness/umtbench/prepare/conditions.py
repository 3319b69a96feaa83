"""The five data conditions: which lines of which corpora a cell trains on."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

from umtbench.common.errors import InputError
from umtbench.prepare.corpora import Corpora
from umtbench.prepare.engine import Engine
from umtbench.prepare.rows import Rows
from umtbench.prepare.rules import Rule
from umtbench.sources.interface import tokens_for
from umtbench.suite.model import Cell


@dataclass(frozen=True)
class TrainingText:
    sides: dict[str, Iterator[str]]
    """By the placeholder that hands it to a system."""
    overlap: int
    translated: int | None


def training_text(
    cell: Cell, corpora: Corpora, engine: Engine, banned: Iterable[str], rule: Rule
) -> TrainingText:
    """Build a cell's training text, leaving out every row that holds a banned line.

    Banned rows go after halving, so that a test set never moves the boundary between the halves.
    """
    source, target = cell.pair
    _check_sides_differ(cell, corpora, engine)
    banned_keys, overlap = engine.table_of(set(map(hash, rule.forms(banned)))), 0

    def allowed(rows: Rows) -> Rows:
        nonlocal overlap
        kept = rows.without(rule.column, banned_keys)
        overlap += rows.count() - kept.count()
        return kept

    def whole_target_side(name: str) -> Rows:
        return allowed(corpora.read(corpora.view(name, cell, target), engine)[0].training)

    def within_budget(rows: Rows, language: str) -> Rows:
        return rows.first(language, cell.max_lines, tokens_for(cell.max_tokens, language))

    view = corpora.view(cell.corpus, cell, source)
    parts, _ = corpora.read(view, engine)
    halved = cell.part == "half" and corpora.is_parallel(view)
    src = within_budget(allowed(parts.half_a if halved else parts.training), source)
    if cell.condition in ("supervised", "parallel"):
        src = trg = within_budget(src, target)
    elif cell.condition == "disjoint":
        trg = within_budget(allowed(parts.half_b), target)
    else:
        trg = within_budget(whole_target_side(cell.target_corpus or cell.corpus), target)
    all_target = [trg, *map(whole_target_side, cell.extra_target)]

    def union(column: str) -> str:
        return " UNION ALL ".join(rows.select(column, target) for rows in all_target)

    translated = None
    if target in view.languages:
        translated = (
            src if src is trg else src.where(f"{src.column('key', target)} IN ({union('key')})")
        ).count()
    if cell.condition == "supervised":
        mono = chain.from_iterable(rows.side(target) for rows in all_target)
        sides = {"src": src.side(source), "trg": trg.side(target), "mono_trg": mono}
    else:
        # Each side's order depends on its own lines alone, so nothing gives the alignment back.
        sides = {
            "src": engine.hash_ordered(src.select("line", source)),
            "trg": engine.hash_ordered(union("line")),
        }
    return TrainingText(sides, overlap, translated)


def _check_sides_differ(cell: Cell, corpora: Corpora, engine: Engine) -> None:
    """Before the cell's budgets. A corpus's own budget may still have made one side a part of the other."""
    source, target = cell.pair
    views = (
        corpora.view(cell.corpus, cell, source),
        corpora.view(cell.target_corpus or cell.corpus, cell, target),
    )
    if views[0] == views[1]:  # Aligned sides were compared when they were read.
        return
    src, trg = (corpora.read(view, engine)[0].training for view in views)
    if src.repeats(source, trg, target) or trg.repeats(target, src, source):
        raise InputError(
            f"{cell.id}: the '{source}' side of '{views[0].corpus}' and the '{target}' side of "
            f"'{views[1].corpus}' are the same text; check the file, member or column of each language"
        )
