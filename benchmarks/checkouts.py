"""This code beside another built checkout of umtbench, on the same exported cells."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from statistics import mean
from typing import Any

from benchmarks.common.corpora import files
from benchmarks.common.costs import BENCH, command_cost, disk_bytes
from benchmarks.common.measurement import Blocks
from benchmarks.common.runs import checked, default_params, final, finals, run, write_suite
from benchmarks.common.tables import gigabytes, paragraphs, table
from benchmarks.common.workspace import ROOT, Workspace, code_hash, git
from benchmarks.stress_test import SUITE, timed_run, training_texts, training_tokens
from umtbench.api import ExportSettings, export_data, load_results
from umtbench.common.text import read_lines, write_lines
from umtbench.suite.loader import load_suite

NEWS_CELL = "fr-en/*"
# These parameters of `cooc` act on another scale than in release 0.1.0, so each version keeps its own value.
RESCALED = {"lexicon_cognates", "choice_copying"}


def exported_suite(name_or_file: str, globs: Sequence[str], folder: Path) -> dict[str, Any]:
    """Export cells, and return a suite that trains on exactly those files. Release 0.1.0 knows its keys."""
    loaded = load_suite(name_or_file)
    keys = {"suite": name_or_file, "cells": globs, "to": folder / "text", "out": folder / "prepared"}
    places = export_data(ExportSettings.model_validate(keys))
    corpora, tests, cells = dict[str, object](), dict[str, object](), list[object]()
    for number, (cell, place) in enumerate(zip(loaded.select(globs), places, strict=True)):
        name, (_, target) = f"cell-{number}", cell.pair
        names = {f"{name}-{test}": f"test.{test}.{{}}" for test in loaded.suite.test_names(cell)}
        copy: dict[str, object] = {"pair": cell.pair, "corpus": name, "test": list(names)}
        corpus = files(place / "train.{}", cell.pair)
        if cell.condition == "supervised":
            copy |= {"condition": "supervised", "part": "all", "dev": f"{name}-tune"}
            names[f"{name}-tune"] = "tune.{}"
            corpus |= {"parallel": True, "deduplicate": False}
            monolingual, parallel = (
                Counter(read_lines(place / f"{stem}.{target}")) for stem in ("mono", "train")
            )
            if extra := monolingual - parallel:
                write_lines(folder / f"extra/{name}.{target}", extra.elements())
                corpora[f"{name}-extra"] = files(folder / f"extra/{name}.{{}}", (target,))
                copy["extra_target"] = f"{name}-extra"
        else:
            copy["condition"] = "monolingual"
        if cell.dictionary:
            copy["dictionary"] = place / "dictionary.test.tsv"
        corpora[name] = corpus
        tests |= {test: files(place / pattern, cell.pair) for test, pattern in names.items()}
        cells.append(copy)
    baselines = list(loaded.suite.baselines)
    return {"name": "exported", "baselines": baselines, "corpora": corpora, "tests": tests, "cells": cells}


def _suite_for(checkout: Path, suite: dict[str, Any], path: Path) -> Path:
    """The text is prepared already, so a checkout that can search for near duplicates is told not to."""
    searches = "near_duplicates" in (checkout / "harness/umtbench/suite/model.py").read_text("utf-8")
    return write_suite(path, suite | ({"near_duplicates": "keep"} if searches else {}))


def _bench(checkout: Path) -> list[object]:
    return [checkout / ".venv/bin/python", "-m", "umtbench"]


def _text_sentence(theirs: Path, ours: Path) -> str:
    first, second = training_texts(theirs), training_texts(ours)
    if differing := sum(first.get(cell) != second.get(cell) for cell in first | second):
        tokens = f"{training_tokens(theirs)} tokens there and {training_tokens(ours)} here"
        return f"**The training text differed in {differing} of {len(second)} cells**, with {tokens}."
    return f"Both trained on identical files, of {training_tokens(ours)} tokens in all."


def _cost_rows(names: Sequence[str], theirs: Sequence[float], ours: Sequence[float]) -> list[list[str]]:
    """The last two figures are sizes in bytes, and the others are seconds."""
    shown = [*[lambda seconds: f"{seconds:,.0f} s"] * (len(names) - 2), gigabytes, gigabytes]
    return [
        [name, show(old), show(new), f"{old / new:.2f}"]
        for name, show, old, new in zip(names, shown, theirs, ours, strict=True)
    ]


def stress_test(space: Workspace) -> Blocks:
    """The whole command of both checkouts, each from an empty results folder."""
    baseline, folder = space.peers / "baseline", space.folder("stress-baseline")
    commit, suite = git("rev-parse", "--short", "HEAD", checkout=baseline), exported_suite(SUITE, (), folder)
    texts = [path.read_text() for path in sorted(folder.glob("text/*/*/*/SHA256SUMS"))]
    ours = timed_run(
        folder / "ours", [code_hash(), texts], BENCH, _suite_for(ROOT, suite, folder / "ours.yaml")
    )
    theirs = timed_run(
        folder / "theirs",
        [commit, texts],
        _bench(baseline),
        _suite_for(baseline, suite, folder / "theirs.yaml"),
    )
    figures = [
        (each.cost.seconds, each.cost.cpu_seconds, each.cost.memory, each.disk) for each in (theirs, ours)
    ]
    rows = _cost_rows(["Wall time", "CPU time", "Peak memory", "Left on disk"], *figures)
    results = [checked(load_results(each.out)) for each in (theirs, ours)]
    for system in ("artetxe", "pbsmt"):
        means = (mean(row.bleu or 0 for row in finals(each, system=system)) for each in results)
        rows.append([f"Mean BLEU of `{system}`", *(f"{value:.2f}" for value in means), ""])
    busier = max(theirs.cost, ours.cost, key=lambda cost: cost.other_load)
    notes = f"{_text_sentence(theirs.out, ours.out)} {busier.load_note}".strip()
    yield "stress-baseline", paragraphs(table(["", f"Commit {commit}", "This commit", "Ratio"], rows), notes)


def news_cell(space: Workspace, system: str) -> Blocks:
    """One job of release 0.1.0, and then one of this code with the release's parameters."""
    release, folder = space.peers / "umtbench-0.1.0", space.folder(f"release-{system}")
    suite = exported_suite(str(space.data / "news/suite.yaml"), [NEWS_CELL], folder)
    their_suite = _suite_for(release, suite, folder / "theirs.yaml")
    command_cost(
        *_bench(release), "run", f"suite={their_suite}", f"system={system}", "seeds=1", f"out={folder}/theirs"
    )
    theirs = final(checked(load_results(folder / "theirs")))

    shared = (theirs.params.keys() & default_params(system).keys()) - RESCALED
    params = {name: theirs.params[name] for name in sorted(shared)}
    # A results folder would keep the models of earlier code, which must not count as disk.
    out = folder / f"ours-{code_hash()}"
    ours = final(run(space, _suite_for(ROOT, suite, folder / "ours.yaml"), system, out, params=params))
    figures = [
        (row.cpu_seconds or 0, row.peak_memory or 0, disk_bytes(place))
        for row, place in ((theirs, folder / "theirs"), (ours, out))
    ]
    rows = _cost_rows(["CPU time", "Peak memory", "Left on disk"], *figures)
    rows += [["BLEU", f"{theirs.bleu:.2f}", f"{ours.bleu:.2f}", ""]]
    rows += [["BLI", f"{theirs.bli:.1f}", f"{ours.bli:.1f}", ""]]
    costs = table([f"`{system}`", "Release 0.1.0", "This commit", "Ratio"], rows)
    yield f"release-{system}", paragraphs(costs, _text_sentence(folder / "theirs", out))
