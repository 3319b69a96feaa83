"""Checks the toolkit's GPU code on this machine's card. The toolkit does the work, in another process."""

import json
import logging
import os
import subprocess
import sys
from dataclasses import dataclass, field

from umtbench.common.processes import available_cores
from umtbench.runtimes.calls import THREAD_VARIABLES
from umtbench.runtimes.gpus import find_gpus
from umtbench.runtimes.probes import DoctorFinding
from umtbench.system.environment import PASSED_AND_COUNTED, machine_variables

log = logging.getLogger(__name__)

COMMAND = (sys.executable, "-B", "-P", "-m", "umtkit.gpu_check")
LIMIT_SECONDS = 900
_MOST_THREADS = 4


@dataclass(frozen=True)
class GpuFinding(DoctorFinding):
    figures: dict[str, float] = field(default_factory=dict)
    """The deviations from the CPU, or the speeds, that `detail` gives in words."""


def examine_gpu() -> list[GpuFinding]:
    """Compare mapping, induction, training and search on the first GPU with the CPU, and time them."""
    if not (gpus := find_gpus()):
        remedy = "check `nvidia-smi` and CUDA_VISIBLE_DEVICES; on a cluster, run this on a node with a GPU"
        return [GpuFinding("card", "fault", "no NVIDIA GPU is visible", remedy)]
    log.info("checking GPU %s (%s), which takes about two minutes", gpus[0].index, gpus[0].name)
    threads = min(available_cores(), _MOST_THREADS)
    try:
        process = subprocess.run(
            [*COMMAND, "--threads", str(threads)],
            env=_environment(gpus[0].uuid, threads),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=LIMIT_SECONDS,
        )
    except subprocess.TimeoutExpired as error:
        cause = f"the check did not finish in {LIMIT_SECONDS} seconds"
        remedy = "see in `nvidia-smi` and `top` whether other programs use the card or the CPU"
        return [*_read_findings(error.stdout or b""), GpuFinding("gpu", "fault", cause, remedy)]

    findings = _read_findings(process.stdout)
    # The status is 1 after a fault, but also after a traceback.
    explained = process.returncode == 1 and any(finding.status == "fault" for finding in findings)
    if not findings or (process.returncode and not explained):
        last_line = process.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        cause = f"the check ended early, with status {process.returncode}: {last_line or 'no message'}"
        remedy = f"run `{sys.executable} -m umtkit.gpu_check` to see all that it prints"
        findings.append(GpuFinding("gpu", "fault", cause, remedy))
    return findings


def _environment(uuid: str, threads: int) -> dict[str, str]:
    """The variables that a local job gets. Others, such as one that turns on TF32, change the results."""
    inherited = {name: os.environ[name] for name in (*PASSED_AND_COUNTED, "TMPDIR") if name in os.environ}
    limits = dict.fromkeys(THREAD_VARIABLES, str(threads)) | {"CUDA_VISIBLE_DEVICES": uuid}
    return machine_variables() | inherited | limits


def _read_findings(output: bytes) -> list[GpuFinding]:
    """A library may print lines of its own."""
    lines = [line for line in output.splitlines() if line.startswith(b'{"check"') and line.endswith(b"}")]
    return [GpuFinding(**json.loads(line)) for line in lines]
