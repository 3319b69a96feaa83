"""`python -m umtkit.preflight PARAMS DEVICE [GPUS]`: refuse settings that would fail after hours of training.

DEVICE is what this machine can give, and GPUS is the number of GPUs that each job will get. On a cluster's
login node, DEVICE is `cpu` even if GPUS is not 0.
"""

import importlib.util
import json
import sys
from pathlib import Path

from umtkit.cards.builds import TORCH_VERSION, in_image
from umtkit.errors import ToolkitError

_PACKAGES = {"torch": f"torch=={TORCH_VERSION}", "sentencepiece": "sentencepiece"}


def require(purpose: str, *packages: str) -> None:
    """Check that the packages are installed. They are not imported, because that takes seconds."""
    missing = [_PACKAGES[name] for name in packages if not importlib.util.find_spec(name)]
    if missing:
        remedy = f"run `{sys.executable} -m pip install {' '.join(missing)}`"
        if in_image():
            remedy = "pass build.NEURAL=true, so that the image has it"
        raise ToolkitError(f"{purpose} needs umtbench's extra `neural`; {remedy}")


def cards_to_try(device: str, gpus: int) -> int:
    """How many of a job's GPUs this machine has."""
    return 0 if device == "cpu" else max(1, gpus)


def check(params: dict[str, object], device: str, gpus: int = 0) -> None:
    uses_gpu = gpus > 0 or device != "cpu"
    if uses_gpu and in_image() and not importlib.util.find_spec("torch"):
        raise ToolkitError("the image was built for a CPU, and has no torch; build it with gpus=1")
    if params.get("neural", True):
        from umtkit.neural.settings import NetworkSettings

        require("neural training", "torch", "sentencepiece")
        NetworkSettings.from_params(params, "network")
    if uses_gpu:
        from umtkit.cards.diagnosis import require_cards

        require("a GPU", "torch")
        require_cards(cards_to_try(device, gpus))


if __name__ == "__main__":
    job_gpus = int(sys.argv[3]) if len(sys.argv) > 3 else 0
    try:
        check(json.loads(Path(sys.argv[1]).read_bytes()), sys.argv[2], job_gpus)
    except ToolkitError as error:
        sys.exit(str(error))
