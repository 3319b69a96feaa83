"""The toolkit and the neural systems on a real card."""

import json
import subprocess
import sys

import pytest

from umtbench.runtimes.gpus import find_gpus

pytestmark = pytest.mark.gpu


@pytest.fixture(autouse=True)
def card():
    if not find_gpus():
        pytest.skip("no NVIDIA GPU is visible")


def test_the_card_agrees_with_the_cpu():
    command = [sys.executable, "-m", "umtkit.gpu_check", "--seconds", "0"]
    findings = map(json.loads, subprocess.run(command, stdout=subprocess.PIPE).stdout.splitlines())
    assert {each["check"]: each["status"] == "ok" or each["detail"] for each in findings} == dict.fromkeys(
        ["card", "mapping", "induction", "training", "search"], True
    )


@pytest.mark.parametrize(("system", "least_bleu"), [("transformer", 30), ("unmt", 20)])
def test_a_neural_system_passes_every_check_and_learns(workspace, system, least_bleu):
    assert workspace.checks_not_passed(system, "gpus=1", "out=kept") == {"lexicon": "skip"}
    [out] = workspace.folder.glob("kept/*/again/runs")
    *_, last = json.loads(workspace.bench("results", f"out={out}", "format=json"))
    assert last["bleu"] > least_bleu
    assert last["stats"]["gpu_peak_memory"] > 0


def test_a_model_from_a_card_translates_alike_without_one(workspace, language, cipher):
    parts = {"train": language[200:], "dev": language[100:200], "test": language[:100]}
    texts = {name: (cipher(lines), lines) for name, lines in parts.items()}
    workspace.suite("supervised", **texts, cell_keys={"part": "all"})
    *_, row = workspace.run("transformer", "preset=check", "gpus=1", "baselines=false")
    assert row["bleu"] > 30
    assert row["gpus"] == 1

    workspace.bench("translate", f"job={row['job']}", "gpus=0", "input=test.xx", "output=on-cpu")
    on_cpu = (workspace.folder / "on-cpu").read_text().splitlines()
    assert sum(ours != theirs for ours, theirs in zip(workspace.output(row), on_cpu, strict=True)) <= 5
