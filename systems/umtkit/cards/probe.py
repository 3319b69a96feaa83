"""`python probe.py GPUS`: run a small product on that many cards, and print the facts as a line of JSON.

This file also runs in fairseq's Python 3.10, so it imports nothing of umtkit. It asks the driver directly,
because torch can say nothing about a card if the build has no CUDA or the driver is too old.
"""

import ctypes
import json
import re
import sys
from pathlib import Path
from typing import Any

_DRIVER_FILE = Path("/proc/driver/nvidia/version")
_CAPABILITY_MAJOR, _CAPABILITY_MINOR = 75, 76  # from CUdevice_attribute in cuda.h


def _ask_driver() -> dict[str, Any] | None:
    try:
        cuda = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return None
    version, count, error = ctypes.c_int(), ctypes.c_int(), ctypes.c_char_p()
    cuda.cuDriverGetVersion(ctypes.byref(version))
    if status := cuda.cuInit(0):
        cuda.cuGetErrorName(status, ctypes.byref(error))
    else:
        cuda.cuDeviceGetCount(ctypes.byref(count))
    return {
        "release": _driver_release(),
        "cuda": [version.value // 1000, version.value % 1000 // 10],
        "error": (error.value or b"error %d" % status).decode() if status else "",
        "cards": [_describe_card(cuda, number) for number in range(count.value)],
    }


def _driver_release() -> str:
    try:
        match = re.search(r"\s(\d{3,}\.[\d.]+)\s", _DRIVER_FILE.read_text())
    except OSError:
        return ""
    return match[1] if match else ""


def _describe_card(cuda: ctypes.CDLL, number: int) -> dict[str, Any]:
    device, major, minor = ctypes.c_int(), ctypes.c_int(), ctypes.c_int()
    name = ctypes.create_string_buffer(256)
    cuda.cuDeviceGet(ctypes.byref(device), number)
    cuda.cuDeviceGetName(name, len(name), device)
    cuda.cuDeviceGetAttribute(ctypes.byref(major), _CAPABILITY_MAJOR, device)
    cuda.cuDeviceGetAttribute(ctypes.byref(minor), _CAPABILITY_MINOR, device)
    return {"name": name.value.decode(errors="replace"), "capability": 10 * major.value + minor.value}


def multiply(device: str) -> None:
    """The product runs in cuBLAS, and the addition in a kernel of torch. Each can lack code for a card."""
    import torch

    left = torch.arange(64 * 64).reshape(64, 64) % 7
    right = left.T % 5
    found = left.float().to(device) @ right.float().to(device) + 1
    # Such small integers are exact in every precision that a card may use.
    if not torch.equal(found.cpu(), (left @ right + 1).float()):
        raise RuntimeError("the product of two small matrices is wrong")


def _find_facts(gpus: int) -> dict[str, Any]:
    import torch

    facts = {
        "torch": torch.__version__,
        "torch_cuda": torch.version.cuda,
        "architectures": torch.cuda.get_arch_list() if gpus else [],
        "driver": _ask_driver() if gpus else None,
        "failure": None,
    }
    for number in range(gpus):
        try:
            multiply(f"cuda:{number}")
        except Exception as error:  # torch raises several types, and AssertionError if it has no CUDA.
            first_line = str(error).strip().partition("\n")[0]
            facts["failure"] = {"card": number, "error": first_line or type(error).__name__}
            break
    return facts


if __name__ == "__main__":
    print(json.dumps(_find_facts(int(sys.argv[1]))))
