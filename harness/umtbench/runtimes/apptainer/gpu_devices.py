"""Finds the device files of the GPUs that a job may not use."""

import re
from collections.abc import Sequence
from pathlib import Path

from umtbench.common.errors import InputError
from umtbench.runtimes.gpus import find_gpus, nvidia_smi

DEVICES = Path("/dev")


def other_devices(uuids: Sequence[str]) -> list[Path]:
    """Return the files of all cards but those that hold these GPUs. A job without GPUs gets no such file."""
    devices = sorted(path for path in DEVICES.glob("nvidia*") if re.fullmatch(r"nvidia\d+", path.name))
    if not uuids or len(devices) < 2:
        return []
    own = {f"nvidia{_minor_number(gpu.card)}" for gpu in find_gpus() if gpu.uuid in uuids}
    return [device for device in devices if device.name not in own]


def _minor_number(card: str) -> int:
    """Return the number in the name of a card's device file. It may differ from the card's index."""
    options = ["--query", "--xml-format", f"--id={card}"]
    if match := re.search(r"<minor_number>(\d+)</minor_number>", "".join(nvidia_smi(*options))):
        return int(match[1])
    raise InputError(
        f"`nvidia-smi {' '.join(options)}` gives no minor number, so the other GPUs cannot be hidden"
    )
