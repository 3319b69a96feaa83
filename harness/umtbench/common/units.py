"""Durations and amounts of memory, as people write and read them."""

import re
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, ByteSize, Field

_SECONDS = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}


def _parse_duration(value: object) -> object:
    if not isinstance(value, str):
        return value
    match = re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*([a-z]*)\s*", value)
    if not match or match[2] not in _SECONDS:
        raise ValueError(f"'{value}' is not a duration; write it as 90s, 30m, 12h or 2d")
    return float(match[1]) * _SECONDS[match[2]]


def _plausible_memory(size: ByteSize) -> ByteSize:
    if size < 10**6:
        raise ValueError(f"{int(size)} bytes is too little memory; give a unit, as in 512MB or 4GB")
    return size


Duration = Annotated[float, BeforeValidator(_parse_duration), Field(gt=0, allow_inf_nan=False)]
Memory = Annotated[ByteSize, AfterValidator(_plausible_memory)]


def show_duration(seconds: float) -> str:
    """For example `4.2s`, `3m 05s` or `2h 10m`."""
    if seconds < 59.95:
        return f"{seconds:.1f}s" if seconds % 1 else f"{seconds:.0f}s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes}m {rest:02}s" if minutes < 60 else f"{minutes // 60}h {minutes % 60:02}m"


def show_memory(size: int) -> str:
    """For example `64 MB` or `1.25 GB`."""
    return f"{size / 1e6:.0f} MB" if size < 10**9 else f"{round(size / 1e9, 2):g} GB"


def counted(number: int, noun: str) -> str:
    """For example `1 job` or `1,200 lines`."""
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"
