"""`text_params`: a system whose training reads the text only if a parameter asks for that."""

import json

import pytest

_TRAIN = """
import json, pathlib, sys
src, trg, stats, log = map(pathlib.Path, sys.argv[1:])
stats.write_text(json.dumps({"has_text": int(bool(src.read_text() and trg.read_text()))}))
with log.open("a") as stream:
    stream.write("x")
"""


@pytest.fixture
def prompted(project):
    project.write("prompted/train.py", _TRAIN)
    manifest = {
        "name": "prompted",
        "supervision": "none",
        "params": {"examples": 0},
        "text_params": ["examples"],
        "exclude": ["../trainings.log"],
        "train": ["{python}", "-S", "train.py", "{src}", "{trg}", "{stats}", f"{project.root}/trainings.log"],
        "translate": "cp {input} {output}",
    }
    project.write("prompted/system.yaml", json.dumps(manifest))
    return project


@pytest.mark.parametrize(("examples", "has_text", "trainings"), [(0, 0, "x"), (2, 1, "xx")])
def test_training_gets_text_only_if_a_text_parameter_is_on(prompted, examples, has_text, trainings):
    prompted.suite({}, {"condition": "parallel"})
    prompted.run("system=prompted", f"system.examples={examples}", "seeds=1")
    assert [row["stats"]["has_text"] for row in prompted.rows()] == [has_text] * 2
    assert (prompted.root / "trainings.log").read_text() == trainings


def test_a_suite_of_tests_alone_runs_only_with_the_text_parameters_off(prompted):
    suite = {"name": "only", "tests": {"news": {"files": prompted.files("test")}}}
    prompted.write("suite.yaml", json.dumps(suite))
    assert "unless examples are off" in prompted.refused("system=prompted", "system.examples=1")
    prompted.run("system=prompted", "seeds=1")
    assert [(row["cell"], row["status"]) for row in prompted.rows()] == [("fr-en/test-only/news", "ok")]


def test_a_text_parameter_must_reach_train(prompted):
    prompted.manifest("prompted", translate_params=["examples"])
    assert "`train` does not see examples" in prompted.refused("system=prompted")


def test_a_sweep_over_the_text_is_refused_if_the_text_is_not_read(prompted):
    prompted.suite(sweep={"axes": {"lines": [20, 40]}})
    assert "reads only if system.examples is set" in prompted.refused("system=prompted")
    prompted.run("system=prompted", "system.examples=1", "dry_run=true")
