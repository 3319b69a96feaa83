"""The tutorial docs/paper-table.md, followed on a small made-up corpus."""

import itertools
import random
import re
import shlex
import shutil
import subprocess
from pathlib import Path
from statistics import fmean

import pytest

pytestmark = pytest.mark.pages

PAGE = (Path(__file__).parents[3] / "docs/paper-table.md").read_text(encoding="utf-8")


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL)


def write_text(project):
    """The made-up French has adjectives after their nouns, so only a system that reorders is right."""
    draw, stems = random.Random(1), list(map("".join, itertools.product("bdgklmpt", "aeiou")))
    for name, size in (("train", 400), ("dev", 15), ("test", 40)):
        rows = [[(f"{draw.choice(stems)}ish", draw.choice(stems)) for _ in range(3)] for _ in range(size)]
        project.write(f"{name}.fr", [" et ".join(f"fr{b} fr{a}" for a, b in row) for row in rows])
        project.write(f"{name}.en", [" and ".join(f"en{a} en{b}" for a, b in row) for row in rows])
    cell, quick = (
        {"condition": "supervised", "part": "all", "dev": "held"},
        {"mert_iterations": 1, "mert_restarts": 1},
    )
    project.suite(cell, tests={"held": {"files": project.files("dev")}}, params={"pbsmt": quick})


def test_the_tutorial_ends_in_a_table_that_compiles(project):
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not on PATH")
    write_text(project)
    printed = []
    for line in "".join(blocks("sh")).replace("suite=smoke", "suite=suite.yaml").splitlines():
        command, _, file = line.partition(" > ")
        finished = project.bench(*shlex.split(command)[1:])
        assert finished.status == 0, finished.err
        printed.append(finished.out)
        if file:
            project.write(file, finished.out)
    assert "pbsmt (reordering) scores better than pbsmt (monotone)" in printed[-2]
    assert "1. pbsmt (monotone) puts more words out of order" in printed[-2]
    assert (
        len(list(project.root.glob("runs/trainings/*"))) == 3
        and (project.root / "runs/compare/index.html").exists()
    )

    for label in ("reordering", "monotone"):
        rows = project.rows(label=label, final=True)
        for mean in (fmean(row["bleu"] for row in rows), fmean(row["metrics"]["chrf++"] for row in rows)):
            assert f"{mean:.2f}" in printed[-1]
    project.write("paper.tex", blocks("latex")[0])
    compiled = subprocess.run(
        ["pdflatex", "-halt-on-error", "paper"], capture_output=True, stdin=subprocess.DEVNULL
    )
    assert compiled.returncode == 0 and b"Overfull" not in compiled.stdout
