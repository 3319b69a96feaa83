"""The five data conditions: which lines of which corpora a cell trains on."""

from dataclasses import dataclass

from umtbench import digest
from umtbench.prepare.corpora import Corpora
from umtbench.prepare.partition import Row, comparable, without
from umtbench.suite.model import Cell


@dataclass(frozen=True)
class TrainingText:
    sides: dict[str, list[str]]
    """By the placeholder that hands it to a system."""
    overlap: int
    translated: int | None


def training_text(cell: Cell, corpora: Corpora, banned: set[str]) -> TrainingText:
    """Build a cell's training text, leaving out every row that holds a banned line.

    Banned rows go after halving, so that a test set never moves the boundary between the halves.
    """
    source, target = cell.pair
    overlap = 0

    def allowed(rows: list[Row]) -> list[Row]:
        nonlocal overlap
        kept = without(rows, banned)
        overlap += len(rows) - len(kept)
        return kept

    def whole_target_side(name: str) -> list[str]:
        other = corpora.view(name, cell, target)
        return other.side(allowed(corpora.read(other)[0].training), target)

    def within_budget(lines: list[str]) -> list[str]:
        return lines[: _budget(cell, lines)]

    view = corpora.view(cell.corpus, cell, source)
    parts, _ = corpora.read(view)
    halved = cell.part == "half" and corpora.is_parallel(view)
    rows = allowed(parts.half_a if halved else parts.training)
    src = view.side(rows, source)
    if cell.condition in ("supervised", "parallel"):
        trg = view.side(rows, target)
        pairs = min(_budget(cell, src), _budget(cell, trg))
        src, trg = src[:pairs], trg[:pairs]
    elif cell.condition == "disjoint":
        src, trg = within_budget(src), within_budget(view.side(allowed(parts.half_b), target))
    else:
        src, trg = within_budget(src), within_budget(whole_target_side(cell.target_corpus or cell.corpus))
    all_target = trg + [line for name in cell.extra_target for line in whole_target_side(name)]
    translated = None
    if target in view.languages:
        present = set(map(comparable, all_target))
        translated = sum(comparable(line) in present for line in view.side(rows[: len(src)], target))

    if cell.condition == "supervised":
        return TrainingText({"src": src, "trg": trg, "mono_trg": all_target}, overlap, translated)
    # Each side's order depends on its own lines alone, so nothing gives the alignment back.
    src, trg = sorted(src, key=digest.sort_key), sorted(all_target, key=digest.sort_key)
    return TrainingText({"src": src, "trg": trg}, overlap, translated)


def _budget(cell: Cell, lines: list[str]) -> int:
    """How many of the first lines fit the cell's line and token budgets."""
    lines = lines[: cell.max_lines]
    if cell.max_tokens is not None:
        tokens = 0
        for count, line in enumerate(lines):
            tokens += len(line.split())
            if tokens > cell.max_tokens:
                return count
    return len(lines)
