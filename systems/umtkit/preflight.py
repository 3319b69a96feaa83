"""`python -m umtkit.preflight PARAMS DEVICE [GPUS]`: refuse settings that would fail after hours of training.

DEVICE is what this machine can give, and GPUS is the number of GPUs that each job will get. On a cluster's
login node, DEVICE is `cpu` even if GPUS is not 0.
"""

import importlib.util
import json
import os
import sys
from pathlib import Path

from umtkit.errors import ToolkitError

_PACKAGES = {"torch": "torch==2.13.0", "sentencepiece": "sentencepiece"}


def require(purpose: str, *packages: str) -> None:
    """Check that the packages are installed. They are not imported, because that takes seconds."""
    missing = [_PACKAGES[name] for name in packages if not importlib.util.find_spec(name)]
    if missing:
        remedy = f"run `{sys.executable} -m pip install {' '.join(missing)}`"
        if os.environ.get("UMTKIT_IMAGE"):
            remedy = "pass build.NEURAL=true, so that the image has it"
        raise ToolkitError(f"{purpose} needs umtbench's extra `neural`; {remedy}")


def check(params: dict[str, object], device: str, gpus: int = 0) -> None:
    if params.get("neural", True):
        from umtkit.neural.settings import NetworkSettings

        require("neural training", "torch", "sentencepiece")
        NetworkSettings.from_params(params, "network")
    if gpus or device != "cpu":
        require("a GPU", "torch")
    if device != "cpu":
        import torch

        if not torch.cuda.is_available():
            raise ToolkitError(f"torch {torch.__version__} sees no GPU; install a CUDA build, or pass gpus=0")


if __name__ == "__main__":
    job_gpus = int(sys.argv[3]) if len(sys.argv) > 3 else 0
    try:
        check(json.loads(Path(sys.argv[1]).read_bytes()), sys.argv[2], job_gpus)
    except ToolkitError as error:
        sys.exit(str(error))
