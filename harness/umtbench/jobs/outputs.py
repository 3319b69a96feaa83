"""Reading what a system wrote. Each reader raises InputError, with the cause, if it breaks the contract."""

import json
import os
import re
from pathlib import Path

from umtbench.config import parse
from umtbench.errors import InputError
from umtbench.jobs.model import Stage, Stats, Until
from umtbench.text import iter_lines

MAX_JSON_BYTES = 2**20
_TAIL_LINES = 20
_TAIL_BYTES = 4000
_TERMINAL_CODES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")


def read_output(path: Path, expected: int) -> list[str]:
    """One line for each line of the input."""
    if not path.is_file():
        raise InputError(f"it exited with status 0 but wrote no {{output}} file; expected {expected} lines")
    lines = []
    count = 0
    for count, line in enumerate(iter_lines(path), 1):
        if count <= expected:
            lines.append(line)
    if count != expected:
        raise InputError(f"it wrote {count} lines for {expected} lines of input; it must write one for each")
    return lines


def read_stages(model: Path, until: Until) -> list[Stage]:
    """The stages that `train` listed, or else the single stage `final`."""
    path = model / "stages.json"
    if not path.exists():
        return [Stage(name="final", translate=True, lexicon=True)]
    entries = _read_json(path)
    if not isinstance(entries, list):
        raise InputError('stages.json must be a list, as in [{"name": "final", "translate": true}]')
    stages = [parse(Stage, entry, f"stages.json, entry {number}") for number, entry in enumerate(entries, 1)]
    if len({stage.name for stage in stages}) < len(stages):
        raise InputError("stages.json lists a name twice")
    needed = "translate" if until == "end" else "lexicon"
    if not any(getattr(stage, needed) for stage in stages):
        raise InputError(f'stages.json has no stage with "{needed}": true')
    return stages


def read_stats(path: Path) -> Stats:
    stats = _read_json(path) if path.exists() else {}
    if not isinstance(stats, dict):
        raise InputError(f"{path.name} must hold a JSON object")
    return stats


def log_tail(path: Path) -> str:
    """The last lines of a log, without codes that would act on a terminal."""
    with path.open("rb") as stream:
        stream.seek(max(0, stream.seek(0, os.SEEK_END) - _TAIL_BYTES))
        text = _TERMINAL_CODES.sub("", stream.read().decode(errors="replace"))
    return "\n".join(text.splitlines()[-_TAIL_LINES:])


def _read_json(path: Path) -> object:
    try:
        if path.stat().st_size > MAX_JSON_BYTES:
            raise InputError(f"{path.name} is over the limit of {MAX_JSON_BYTES // 2**20} MiB")
        # JSON has no NaN or Infinity, though Python writes them.
        data = json.loads(path.read_bytes(), parse_constant=lambda _: None)
        json.dumps(data, ensure_ascii=False).encode()  # A lone surrogate could not be stored.
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"{path.name} is not readable JSON: {error}") from None
    return data
