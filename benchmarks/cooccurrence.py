"""`cooc` and `xlmr`: on real news, without each part of `cooc`, and on Europarl against the novels."""

from collections.abc import Sequence

from benchmarks.common.corpora import europarl_suite
from benchmarks.common.measurement import Blocks
from benchmarks.common.runs import final, finals, run, stages
from benchmarks.common.tables import listed, paragraphs, table
from benchmarks.common.workspace import Workspace
from umtbench.api import Row

NEWS = "news/suite.yaml"
SYSTEMS = ("cooc", "xlmr")
COLUMNS = ["BLEU", "chrF", "BLI", "CPU minutes", "Memory, GB"]
# Each part, with a language that it is meant for and the parameters that turn it off.
PARTS: list[tuple[str, str, dict[str, object]]] = [
    ("Loanwords as seeds", "ne-en", {"matching_loanwords": False}),
    ("Splitting suffixes", "ne-en", {"rewriting_suffixes": False}),
    ("Pre-ordering", "ne-en", {"rewriting_word_order": False}),
    ("Smoothing the vectors", "ru-en", {"vector_smoothed": False}),
    ("Rescoring the lexicon", "ru-en", {"lexicon_rounds": 0}),
    ("Quotation marks and numbers", "fr-en", {"rewriting_conventions": False}),
]


def _figures(row: Row) -> list[str]:
    figures = row.bleu, row.chrf, row.bli, (row.cpu_seconds or 0) / 60, (row.peak_memory or 0) / 1e9
    return [f"{figure:.1f}" for figure in figures]


def _bleu_and_chrf(row: Row) -> str:
    return f"{row.bleu:.1f} ({row.chrf:.1f})"


def news(space: Workspace) -> Blocks:
    rows = run(space, space.data / NEWS, ",".join(SYSTEMS), space.work / "news")
    yield "news", _news_table(rows)
    yield "readme-news", _readme_table(rows)


def _news_table(rows: Sequence[Row]) -> str:
    def entries(pair: str, system: str) -> list[str]:
        row = final(rows, pair=pair, system=system)
        earlier = listed(stage.bleu for stage in stages(rows, job=row.job, final=False))
        return [pair, f"`{system}`", f"{row.floor_bleu:.1f}", earlier, *_figures(row)]

    header = ["Pair", "System", "Floor", "BLEU of earlier stages", *COLUMNS]
    pairs = dict.fromkeys(row.pair for row in rows)
    return table(header, (entries(pair, system) for pair in pairs for system in SYSTEMS))


def _readme_table(rows: Sequence[Row]) -> str:
    by_system = {system: finals(rows, system=system) for system in reversed(SYSTEMS)}
    lines = [[f"`{system}`", *map(_bleu_and_chrf, own)] for system, own in by_system.items()]
    lines.append(["Copying the source", *(f"{row.floor_bleu:.1f}" for row in by_system["cooc"])])
    longest = f"A job takes at most {max(row.cpu_seconds or 0 for row in rows) / 60:.1f} CPU minutes."
    return paragraphs(table(["System", *(row.pair for row in by_system["cooc"])], lines), longest)


def parts(space: Workspace) -> Blocks:
    def scores(pair: str, label: str, params: dict[str, object]) -> str:
        keys = {
            "cells": f"{pair}/*",
            "split": "dev",
            "label": label,
            "params": params | {"refinement_rounds": 0},
        }
        [row] = stages(
            run(space, space.data / NEWS, "cooc", space.work / "cooc-parts", **keys), stage="induced"
        )
        return _bleu_and_chrf(row)

    lines = [
        [name, pair, scores(pair, "whole", {}), scores(pair, f"no-{next(iter(params))}", params)]
        for name, pair, params in PARTS
    ]
    yield "cooc-parts", table(["Part", "Pair", "With it", "Without it"], lines)


def novels(space: Workspace) -> Blocks:
    cells: dict[str, tuple[str, dict[str, object]]] = {
        "disjoint": ("The other half of Europarl", {}),
        "novels": ("The novels", {"condition": "different-domain", "target_corpus": "novels"}),
    }
    lines = []
    for name, (title, cell) in cells.items():
        folder = space.folder(f"novels/{name}")
        suite = europarl_suite(space.data, folder, **cell)
        for system in ("artetxe", *SYSTEMS):
            row = final(run(space, suite, system, folder / "runs", preset="medium"))
            lines.append([title, f"`{system}`", f"{row.floor_bleu:.1f}", *_figures(row)])
    yield "novels", table(["English side", "System", "Floor", *COLUMNS], lines)
