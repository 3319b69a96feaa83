import contextlib
import json
import subprocess
import sys

import numpy as np
import pytest

from umtbench.api import RunSettings, load_results, run_suite
from umtbench.cli.keys import parse_keys


@pytest.fixture(scope="session")
def language():
    """Lines of a made-up language: each of 150 words has its own few likely successors."""
    random = np.random.default_rng(0)
    words = ["".join(random.choice(list("abcdefghijklm"), 6)) for _ in range(150)]
    successors = [random.choice(len(words), 5, replace=False) for _ in words]

    def line():
        path = [random.integers(len(words))]
        for _ in range(random.integers(5, 12)):
            path.append(random.choice(successors[path[-1]], p=[0.4, 0.25, 0.15, 0.1, 0.1]))
        return " ".join(words[word] for word in path)

    return list(dict.fromkeys(line() for _ in range(7000)))


@pytest.fixture(scope="session")
def cipher():
    """Rewrites text in another alphabet, so that no word or letter is shared."""
    table = str.maketrans("abcdefghijklm", "жщюяцчшэфыбгд")
    return lambda lines: [line.translate(table) for line in lines]


class Workspace:
    """A folder with a one-cell suite."""

    def __init__(self, folder):
        self.folder = folder

    def suite(self, condition, *, corpus_keys=None, cell_keys=None, **texts):
        """Each text is a pair of line lists, for the languages xx and yy; `train` is the corpus."""
        files = {name: {"files": {"xx": f"{name}.xx", "yy": f"{name}.yy"}} for name in texts}
        for name, sides in texts.items():
            for language, lines in zip(("xx", "yy"), sides, strict=True):
                self.write(f"{name}.{language}", lines)
        corpus = files.pop("train") | {"parallel": condition != "monolingual"} | (corpus_keys or {})
        cell = {"pair": "xx-yy", "condition": condition, "corpus": "train"} | {name: name for name in files}
        suite = {
            "name": "s",
            "corpora": {"train": corpus},
            "tests": files,
            "near_duplicates": "keep",
            "cells": [cell | (cell_keys or {})],
        }
        (self.folder / "suite.yaml").write_text(json.dumps(suite))

    def write(self, name, lines):
        (self.folder / name).write_bytes("".join(f"{line}\n" for line in lines).encode())

    def _call(self, words, status):
        process = subprocess.run(
            [sys.executable, "-m", "umtbench", *words], cwd=self.folder, capture_output=True
        )
        assert process.returncode == status, process.stderr.decode()
        return process

    def bench(self, *words, status=0):
        return self._call(words, status).stdout.decode()

    def checks_not_passed(self, system, *keys):
        """Run `bench check`, and return the status of each check that did not pass."""
        findings = json.loads(self.bench("check", f"system={system}", "format=json", *keys))
        return {f["check"]: f["status"] for f in findings if f["status"] != "pass"}

    def refusal(self, system, *keys):
        """Start a run that must be refused before any training, and return the last line of its message."""
        process = self._call(["run", "suite=suite.yaml", f"system={system}", *keys], 2)
        assert not (self.folder / "runs" / "trainings").exists()
        return process.stderr.decode().splitlines()[-1]

    def run(self, system, *keys, status=0):
        """Run in this process and return the rows. Starting `bench` and drawing its report take seconds."""
        with contextlib.chdir(self.folder):
            words = ["suite=suite.yaml", f"system={system}", "seeds=1", *keys]
            rows = run_suite(parse_keys(RunSettings, "run", words))
            assert any(row.status != "ok" for row in rows) == bool(status), [row.log_tail for row in rows]
            return [row.model_dump(mode="json") for row in load_results("runs")]

    def output(self, row):
        return (self.folder / "runs" / row["output"]).read_bytes().decode().split("\n")[:-1]


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path)
