"""Small inputs that would cause huge work are refused. Each runs with limits on memory and CPU time."""

import gzip
import os
import subprocess
import sys

import pytest

from umtbench.common import text
from umtbench.common.config import load_yaml
from umtbench.common.errors import InputError

CAPS = "ulimit -t 20; ulimit -v 2000000" if sys.platform == "linux" else "ulimit -t 20"


def refusal(*words):
    command = ["sh", "-c", f'{CAPS}; exec "$@"', "sh", sys.executable, "-m", "umtbench", *words]
    # OpenBLAS reserves memory for each core.
    env = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    finished = subprocess.run(command, capture_output=True, text=True, env=env)
    assert finished.returncode == 2, finished.stderr[-2000:]
    return finished.stderr


def levels(first, later, count=10):
    """A mapping in which each value is `later`, with an alias of the value before for each @."""
    values = [first, *(later.replace("@", f"*a{number}") for number in range(count))]
    return "{" + ", ".join(f"k{number}: &a{number} {value}" for number, value in enumerate(values)) + "}"


BILLIONS = levels("[x]", "[@, @, @, @, @, @, @, @, @]")


def test_nested_aliases_in_a_manifest(project):
    project.write("toy/system.yaml", f"name: toy\nparams: {BILLIONS}")
    assert "system.yaml, line 2: aliases such as" in refusal("run", "suite=suite.yaml", "system=toy")


def test_nested_merge_keys_in_a_suite(project):
    project.write("suite.yaml", "params: " + levels("{x: 1}", "{<<: [@, @, @, @, @, @, @, @, @]}"))
    assert "suite.yaml, line 1: aliases such as" in refusal("list", "suite=suite.yaml")


def test_nested_aliases_in_an_argument(project):
    assert "aliases such as" in refusal("diagnose", f"src={BILLIONS}", "trg=train.en", "pair=fr-en")


@pytest.mark.parametrize(
    ("yaml", "cause"),
    [
        ("a: &a [*a]", "&a holds an alias of itself"),
        ("a: &a {<<: *a}", "&a holds an alias of itself"),
        ("[" * 51 + "]" * 51, "over 50 levels deep"),
        ("- " * 2000 + "x", "over 50 levels deep"),
        (levels("[x]", "[@]", 60), "over 50 levels deep"),
        (f"[&a {'x' * 10_000}{', *a' * 200}]", "1 MiB of text"),
        ("a: !!bool perhaps", "not valid YAML"),
    ],
    ids=range(7),
)
def test_other_yaml_without_bounds(yaml, cause):
    with pytest.raises(InputError, match=cause):
        load_yaml(yaml, "here")


def test_ordinary_anchors_and_merge_keys():
    data = load_yaml("usual: &u {x: 1, y: &y [2]}\nown: {<<: *u, x: 3}\nsame: *y", "here")
    assert data == {"usual": {"x": 1, "y": [2]}, "own": {"x": 3, "y": [2]}, "same": [2]}


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["score", "hyp=huge.gz", "ref=test.en"], "huge.gz holds over 100 times its own size"),
        (["score", "hyp=test.fr", "ref=huge.gz"], "huge.gz holds over 100 times its own size"),
        (["list", "suite=./huge.gz"], "huge.gz is over the limit of 1 MiB"),
    ],
    ids=["hyp", "ref", "suite"],
)
def test_hundreds_of_megabytes_in_a_small_compressed_file(project, words, cause):
    project.write("huge.gz", gzip.compress((b"x" * 1023 + b"\n") * 2**12) * 100)
    assert cause in refusal(*words)


def test_a_collapsed_output_may_be_highly_compressed(project):
    path = project.write("same.gz", gzip.compress(b"the the the the\n" * 3000))
    assert text.read_bounded(path, 2**30) == ["the the the the"] * 3000


def test_too_many_lines(project, monkeypatch):
    monkeypatch.setattr(text, "MAX_HELD_LINES", 11)
    assert "over the limit of 11 lines" in project.bench("score", "hyp=test.fr", "ref=test.en").err


@pytest.mark.parametrize("dry_run", [True, False])
def test_seeds_times_a_sweep(project, dry_run):
    project.suite(sweep={"axes": {"system.beam": list(range(1, 1001))}})
    message = refusal("run", "suite=suite.yaml", "system=toy", "seeds=1000", f"dry_run={dry_run}")
    assert "seeds=1000 times the 1,000 points of the sweep 'sweep' is 1,000,000 jobs" in message


@pytest.mark.parametrize("dry_run", [True, False])
def test_seeds_times_sweeps_cells_and_systems(project, dry_run):
    sweeps = [{"name": name, "axes": {"lines": list(range(1, 11))}} for name in "abc"]
    project.suite({}, {"condition": "parallel"}, sweep=sweeps)
    project.manifest("other", name="other")
    message = refusal("run", "suite=suite.yaml", "system=toy,other", "seeds=1000", f"dry_run={dry_run}")
    assert "120,000 jobs (30,000 for each system on each cell)" in message


def test_a_long_axis_is_refused_before_its_values_are_compared(project):
    project.suite(sweep={"axes": {"system.beam": [1] * 10_001}})
    assert "has 10,001 values" in project.refused()
