"""Finds this machine's GPUs."""

import os
import re
import subprocess
from dataclasses import dataclass
from typing import Literal

from umtbench.common.errors import InputError
from umtbench.common.units import counted

_QUERY_SECONDS = 30
# `nvidia-smi -L` prints a line for each card, and under it a line for each of the card's MIG instances.
_CARD_LINE = re.compile(r"GPU \d+: .*\(UUID: (?P<uuid>\S+)\)")
_INSTANCE_LINE = re.compile(r"\s*MIG (?P<profile>\S+)\s+Device\s+(?P<number>\d+): \(UUID: (?P<uuid>\S+)\)")


@dataclass(frozen=True)
class Gpu:
    """A whole card, or one instance of a card that Multi-Instance GPU (MIG) divides."""

    index: str
    """nvidia-smi's index, such as `0`, or `0:1` for a MIG instance."""
    uuid: str
    """Unlike the index, the UUID is the same for CUDA, for a container engine and inside a container."""
    name: str
    card: str
    """The UUID of the physical card. It differs from `uuid` only for a MIG instance."""


def find_gpus() -> list[Gpu]:
    """Return the NVIDIA GPUs that CUDA_VISIBLE_DEVICES allows, in its order.

    A card that is divided by MIG cannot be used as a whole, so its instances take its place.
    """
    cards = _cards()
    instances = _instances(cards) if cards else []
    chosen = cards
    if (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        chosen = _named_in(visible, cards, instances)
    gpus: list[Gpu] = []
    for gpu in chosen:
        gpus += [instance for instance in instances if instance.card == gpu.uuid] or [gpu]
    return list(dict.fromkeys(gpus))


def gpus_wanted(wanted: int | Literal["auto"]) -> int:
    """Return the number of GPUs that a manifest's `resources.gpus` asks of this machine."""
    return min(1, len(find_gpus())) if wanted == "auto" else wanted


def require_gpus(count: int, system_name: str) -> tuple[str, ...]:
    """Return the UUIDs of all the GPUs that jobs with `count` each can use. Raise InputError if too few."""
    visible = find_gpus() if count else []
    # NCCL cannot join MIG instances, and before driver 570 a process sees only one of them.
    usable = [gpu for gpu in visible if count == 1 or gpu.uuid == gpu.card]
    if len(usable) >= count:
        return tuple(gpu.uuid for gpu in usable)
    need = f"{system_name} needs {counted(count, 'GPU')} for each job"
    if usable != visible:
        raise InputError(
            f"{need}, but a job cannot use a MIG instance with another GPU, and "
            f"{counted(len(usable), 'whole card')} can be seen; pass gpus=1, or use cards without MIG"
        )
    remedy = "check `nvidia-smi` and CUDA_VISIBLE_DEVICES, or pass gpus=0 to use the CPU"
    if usable:
        remedy = "ask for fewer with gpus=, or widen CUDA_VISIBLE_DEVICES"
    raise InputError(f"{need}, and {len(usable)} can be seen; {remedy}")


def _cards() -> list[Gpu]:
    lines = nvidia_smi("--query-gpu=index,uuid,name", "--format=csv,noheader")
    rows = [line.split(", ", 2) for line in lines if line.count(", ") >= 2]
    return [Gpu(index, uuid, name, card=uuid) for index, uuid, name in rows]


def _instances(cards: list[Gpu]) -> list[Gpu]:
    by_uuid = {card.uuid: card for card in cards}
    instances, card = [], None
    for line in nvidia_smi("-L"):
        if match := _CARD_LINE.match(line):
            card = by_uuid.get(match["uuid"])
        elif card and (match := _INSTANCE_LINE.match(line)):
            index, name = f"{card.index}:{match['number']}", f"{card.name} MIG {match['profile']}"
            instances.append(Gpu(index, match["uuid"], name, card=card.uuid))
    return instances


def _named_in(visible: str, cards: list[Gpu], instances: list[Gpu]) -> list[Gpu]:
    """Read CUDA_VISIBLE_DEVICES. As in CUDA, the list ends before an entry that does not name one GPU.

    An entry is the start of a UUID, or a number. Numbers count only the cards that this process may open:
    where Slurm confines a job to its cards, the first of them is 0.
    """
    named = []
    for entry in map(str.strip, visible.split(",")):
        matches = [card for position, card in enumerate(cards) if entry == str(position)]
        if entry.startswith(("GPU-", "MIG-")):
            matches = [gpu for gpu in cards + instances if gpu.uuid.startswith(entry)]
        if len(matches) != 1:
            break
        named += matches
    return named


def nvidia_smi(*options: str) -> list[str]:
    """Return the lines that the program prints, or none if it is missing or fails."""
    try:
        listing = subprocess.run(
            ["nvidia-smi", *options], capture_output=True, text=True, check=True, timeout=_QUERY_SECONDS
        )
    except (OSError, subprocess.SubprocessError):
        return []
    return listing.stdout.splitlines()
