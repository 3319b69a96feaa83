"""Finds the device files of the GPUs that a job may not use."""

import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

from umtbench.common.errors import InputError
from umtbench.runtimes.gpus import find_gpus

DEVICES = Path("/dev")
_QUERY_SECONDS = 30


def other_devices(uuids: Sequence[str]) -> list[Path]:
    """Return the files of all cards but those that hold these GPUs. A job without GPUs gets no such file."""
    devices = sorted(path for path in DEVICES.glob("nvidia*") if re.fullmatch(r"nvidia\d+", path.name))
    if not uuids or len(devices) < 2:
        return []
    own = {f"nvidia{_minor_number(gpu.card)}" for gpu in find_gpus() if gpu.uuid in uuids}
    return [device for device in devices if device.name not in own]


def _minor_number(card: str) -> int:
    """Return the number in the name of a card's device file. It may differ from the card's index."""
    words = ["nvidia-smi", "--query", "--xml-format", f"--id={card}"]
    try:
        details = subprocess.run(words, capture_output=True, text=True, timeout=_QUERY_SECONDS).stdout
    except subprocess.TimeoutExpired:
        details = ""
    if match := re.search(r"<minor_number>(\d+)</minor_number>", details):
        return int(match[1])
    raise InputError(f"`{' '.join(words)}` gives no minor number, so the other GPUs cannot be hidden")
