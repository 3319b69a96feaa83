"""What `probe.py` finds out about torch, the driver and the cards."""

import subprocess
from collections.abc import Sequence

from pydantic import BaseModel

from umtkit.cards import probe
from umtkit.errors import ToolkitError

PROBE_SECONDS = 600  # The first import of torch from a cluster's shared disk can take minutes.


class CardError(ToolkitError):
    """torch cannot compute on a GPU."""

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(f"{cause}; {remedy}")
        self.cause, self.remedy = cause, remedy


class Card(BaseModel):
    name: str
    capability: int  # 75 is compute capability 7.5


class Driver(BaseModel):
    release: str  # such as 580.65.06, or empty if it is not known
    cuda: tuple[int, int]  # the newest version that it supports
    error: str  # why CUDA did not start, or empty
    cards: list[Card]

    @property
    def label(self) -> str:
        name = f"driver {self.release}" if self.release else "the driver"
        return f"{name} (CUDA {self.cuda[0]}.{self.cuda[1]})"


class Failure(BaseModel):
    card: int
    error: str


class Facts(BaseModel):
    torch: str
    torch_cuda: str | None  # None for a build without CUDA
    architectures: list[str]  # such as sm_75 for machine code, and compute_120 for PTX
    driver: Driver | None
    failure: Failure | None

    @property
    def torch_label(self) -> str:
        return f"torch {self.torch}" + (f" (CUDA {self.torch_cuda})" if self.torch_cuda else "")


def find_facts(python: Sequence[str], gpus: int) -> Facts:
    """Run the probe in another process: a faulty driver can crash or hang, and fairseq has its own Python."""
    command = [*python, probe.__file__, str(gpus)]
    try:
        process = subprocess.run(
            command, capture_output=True, text=True, errors="replace", timeout=PROBE_SECONDS
        )
    except subprocess.TimeoutExpired:
        cause = f"torch and the driver gave no answer in {PROBE_SECONDS} seconds"
        raise CardError(cause, "see whether `nvidia-smi` answers, or use another machine") from None
    except OSError as error:
        raise CardError(f"cannot run {python[0]}: {error.strerror}", "install that Python again") from None
    if process.returncode:
        error_line = process.stderr.strip().rpartition("\n")[2] or f"exit status {process.returncode}"
        cause = f"torch does not start in {python[-1]}: {error_line}"
        raise CardError(cause, "install torch again, and see whether `nvidia-smi` works")
    return Facts.model_validate_json(process.stdout.strip().rpartition("\n")[2])
