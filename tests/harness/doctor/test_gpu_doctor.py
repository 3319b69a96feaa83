"""`bench doctor gpu=true`, with a fake nvidia-smi. No test here uses a card."""

import json
import os
import sys

import pytest

from umtbench.api import examine_gpu
from umtbench.doctor import gpu

PASSED = {"check": "mapping", "status": "ok", "detail": "agrees", "remedy": None, "figures": {"error": 0.5}}
FAILED = {"check": "search", "status": "fault", "detail": "differs", "remedy": "report it", "figures": {}}


@pytest.fixture(autouse=True)
def two_cards(project, monkeypatch):
    project.write("bin/nvidia-smi", "#!/bin/sh\necho '0, GPU-a, A Card'; echo '1, GPU-b, A Card'\n").chmod(
        0o755
    )
    monkeypatch.setenv("PATH", f"{project.root / 'bin'}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "1,0")


@pytest.fixture
def toolkit(monkeypatch):
    """Replaces the toolkit's check with a program that prints findings, and then runs `code`."""

    def install(findings, code=""):
        lines = "\n".join(["a library's warning", *map(json.dumps, findings)])
        program = f"import os, sys, time; print({lines!r}, flush=True); {code}"
        monkeypatch.setattr(gpu, "COMMAND", (sys.executable, "-S", "-c", program))

    return install


def test_without_a_card_the_status_is_1(project, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    finished = project.bench("doctor", "gpu=true")
    assert finished.status == 1
    assert "no NVIDIA GPU is visible" in finished.out


def test_the_findings_are_printed_and_a_fault_makes_the_status_1(project, toolkit):
    toolkit([PASSED])
    finished = project.bench("doctor", "gpu=true")
    assert (finished.status, finished.out.splitlines()[-1]) == (0, "The GPU agrees with the CPU.")
    toolkit([PASSED, FAILED], "sys.exit(1)")
    finished = project.bench("doctor", "gpu=true", "format=json")
    assert (finished.status, json.loads(finished.out)) == (1, [PASSED, FAILED])


def test_the_check_gets_the_first_card_and_only_the_variables_of_a_job(toolkit, monkeypatch):
    monkeypatch.setenv("NVIDIA_TF32_OVERRIDE", "1")
    toolkit([], "sys.exit(str([os.getenv('CUDA_VISIBLE_DEVICES'), os.getenv('NVIDIA_TF32_OVERRIDE')]))")
    assert examine_gpu()[0].detail.endswith("['GPU-b', None]")


@pytest.mark.parametrize(
    ("code", "detail"),
    [
        ("os.kill(os.getpid(), 9)", "ended early, with status -9"),
        ("1 / 0", "ZeroDivisionError"),
        ("time.sleep(60)", "did not finish in 1 seconds"),
    ],
)
def test_a_check_that_crashes_or_hangs_is_a_fault_after_the_earlier_findings(
    toolkit, monkeypatch, code, detail
):
    monkeypatch.setattr(gpu, "LIMIT_SECONDS", 1 if "sleep" in code else 60)
    toolkit([PASSED], code)
    passed, fault = examine_gpu()
    assert (passed.figures, fault.status) == ({"error": 0.5}, "fault")
    assert detail in fault.detail


@pytest.mark.neural
def test_the_toolkit_refuses_a_card_that_torch_cannot_use():
    [finding] = examine_gpu()
    assert (finding.check, finding.status) == ("card", "fault")
    assert finding.remedy
