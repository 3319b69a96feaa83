"""Suites of one French-English cell, over the corpora in DATA."""

from collections.abc import Mapping
from pathlib import Path

from benchmarks.common.runs import write_suite
from umtbench.common.text import read_lines, write_lines

CODES = ("fr", "en")
MULTI30K_HALF = 14_500

Text = dict[str, list[str]]
"""Lines by the names of their files: `train`, `dev` and `test`, each with the suffixes of both languages."""


def files(pattern: Path, codes: tuple[str, ...] = CODES) -> dict[str, object]:
    """A suite's key `files`. The language takes the place of `{}` in the file's name."""
    return {"files": {code: pattern.with_name(pattern.name.format(code)) for code in codes}}


def europarl_text(data: Path, **corpus_keys: object) -> dict[str, dict[str, object]]:
    """A suite's corpus `europarl`, and its tests `test` and `dev`."""
    return {
        "corpora": {"europarl": {"parallel": True, **files(data / "europarl/train.{}.xz"), **corpus_keys}},
        "tests": {name: files(data / f"europarl/{name}.{{}}") for name in ("test", "dev")},
    }


def europarl_suite(data: Path, folder: Path, **cell_keys: object) -> Path:
    """By default, the cell has the disjoint halves. Its `target_corpus` may be `novels`."""
    text = europarl_text(data)
    if "target_corpus" in cell_keys:
        text["corpora"]["novels"] = files(data / "novels/novels.{}.xz", ("en",))
    cell = {"pair": "fr-en", "condition": "disjoint", "corpus": "europarl", "test": "test", "dev": "dev"}
    cells = [cell | {"dictionary": "extracted"} | cell_keys]
    return write_suite(folder / "suite.yaml", {"name": "europarl", **text, "cells": cells})


def multi30k(data: Path, *, disjoint: bool) -> Text:
    """If `disjoint`, the training text is the first half of the French and the second half of the English."""
    names = {"train": "train", "dev": "val", "test": "test_2016_flickr"}
    text = {
        f"{part}.{code}": read_lines(data / f"multi30k/{name}.{code}.gz")
        for part, name in names.items()
        for code in CODES
    }
    halves = {"train.fr": text["train.fr"][:MULTI30K_HALF], "train.en": text["train.en"][-MULTI30K_HALF:]}
    return text | halves if disjoint else text


def text_suite(text: Mapping[str, list[str]], folder: Path, *, supervised: bool) -> Path:
    """Write the text into `folder`, with a suite that trains on all of it."""
    for name, lines in text.items():
        write_lines(folder / name, lines)
    condition = {"condition": "supervised", "part": "all"} if supervised else {"condition": "monolingual"}
    suite = {
        "name": "multi30k",
        "corpora": {"multi30k": {"parallel": supervised, **files(folder / "train.{}")}},
        "tests": {name: files(folder / f"{name}.{{}}") for name in ("test", "dev")},
        "cells": [{"pair": "fr-en", "corpus": "multi30k", "test": "test", "dev": "dev", **condition}],
    }
    return write_suite(folder / "suite.yaml", suite)
