"""The studies of Turchi et al. with `pbsmt`: all six at the small tier, and the first four on Europarl."""

from collections.abc import Mapping
from pathlib import Path

from benchmarks.common.corpora import europarl_text
from benchmarks.common.measurement import Blocks
from benchmarks.common.runs import run, write_suite
from benchmarks.common.tables import read_table, table
from benchmarks.common.workspace import Workspace
from umtbench.api import write_report
from umtbench.common.config import read_yaml
from umtbench.common.written import SITE_FILES
from umtbench.suite.loader import bundled_suites

SUITES = ["learning-curve", "tm-vs-lm", "phrase-length", "unlearning", "dev-size", "test-size"]
SHARES = ["3.125%", "6.25%", "12.5%", "25%", "50%", "100%"]
EUROPARL_AXES: dict[str, dict[str, object]] = {
    "learning-curve": {"lines": SHARES},
    "tm-vs-lm": {"lines": SHARES[2:], "lm_lines": SHARES[2:]},
    "phrase-length": {"lines": "25%"},
    "unlearning": {"lines": "50%"},
}
EUROPARL_DEV_LINES = 500


def europarl_suite(name: str, data: Path, folder: Path) -> Path:
    """Write a copy of the suite's small tier with Europarl's text and sizes."""
    suite = read_yaml(bundled_suites()[name])
    suite |= suite.pop("tiers")["small"]
    sweeps = suite["sweep"] if isinstance(suite["sweep"], list) else [suite["sweep"]]
    axes = EUROPARL_AXES[name] | {"dev_lines": EUROPARL_DEV_LINES}
    cell = {"pair": "fr-en", "condition": "supervised", "corpus": "europarl", "part": "all"}
    suite |= {
        "near_duplicates": "keep",  # as in the paper
        **europarl_text(data, deduplicate=False),
        "cells": [cell | {"test": "test", "dev": "dev"}],
        "sweep": [sweep | {"axes": sweep["axes"] | axes} for sweep in sweeps],
    }
    return write_suite(folder / f"{name}.yaml", suite)


def _claims(space: Workspace, suites: Mapping[str, str | Path], folder: Path) -> str:
    """Each study's report has the paper's claims beside the results. This joins those tables."""
    rows = []
    for name, suite in suites.items():
        run(space, suite, "pbsmt", folder / name, seeds=None)
        claims = read_table(write_report(folder / name).parent / SITE_FILES / "beside-the-paper.md")
        rows += [[f"`{name}`", *claim.values()] for claim in claims]
    return table(["Suite", "Claim of Turchi et al.", "Sweep", "Our result"], rows)


def small(space: Workspace) -> Blocks:
    yield "studies", _claims(space, {name: name for name in SUITES}, space.folder("studies"))


def europarl(space: Workspace) -> Blocks:
    folder = space.folder("studies-europarl")
    suites = {name: europarl_suite(name, space.data, folder) for name in EUROPARL_AXES}
    yield "studies-europarl", _claims(space, suites, folder)
