"""Reading what a system wrote, which is not trusted.

Each reader raises InputError, with the cause, if the file breaks the contract. The system's processes have
ended by then, so a file cannot change between its check and its reading.
"""

import json
import os
import stat
from pathlib import Path

from umtbench.common.config import parse
from umtbench.common.errors import InputError
from umtbench.common.text import iter_lines, printable
from umtbench.common.units import show_memory
from umtbench.results.model import Stage, Stats, Until

MAX_JSON_BYTES = 2**20
_TAIL_LINES = 20
_TAIL_BYTES = 4000


def output_limit(input_bytes: int) -> int:
    """The limit is generous: a letter can take three bytes, and a model can write very long lines."""
    return 16_000_000 + 20 * input_bytes


def read_output(path: Path, expected: int, limit: int) -> list[str]:
    """Read an output, which must have one line for each line of the input."""
    if not _file_exists(path):
        raise InputError(f"it exited with status 0 but wrote no {{output}} file; expected {expected} lines")
    too_large = InputError(f"it wrote over the limit of {show_memory(limit)}")
    if path.stat().st_size > limit:
        raise too_large
    lines = []
    count = size = 0
    for count, line in enumerate(iter_lines(path), 1):
        # A compressed file is decompressed as it is read, and can hold far more than its size.
        if (size := size + len(line) + 1) > limit:
            raise too_large
        if count <= expected:
            lines.append(line)
    if count != expected:
        raise InputError(f"it wrote {count} lines for {expected} lines of input; it must write one for each")
    return lines


def read_stages(model: Path, until: Until) -> list[Stage]:
    """The stages that `train` listed, or else the single stage `final`."""
    path = model / "stages.json"
    if not _file_exists(path):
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
    stats = _read_json(path) if _file_exists(path) else {}
    if not isinstance(stats, dict):
        raise InputError(f"{path.name} must hold a JSON object")
    return stats


def log_tail(path: Path) -> str:
    """The last lines of a log, without terminal control codes."""
    with path.open("rb") as stream:
        stream.seek(max(0, stream.seek(0, os.SEEK_END) - _TAIL_BYTES))
        text = printable(stream.read().decode(errors="replace"))
    return "\n".join(text.splitlines()[-_TAIL_LINES:])


def _file_exists(path: Path) -> bool:
    """Refuse all but a regular file: a link could lead to the references, and a pipe might never end."""
    try:
        mode = path.lstat().st_mode
    except FileNotFoundError:
        return False
    except OSError as error:
        raise InputError(f"cannot read {path.name}: {error.strerror}") from None
    if not stat.S_ISREG(mode):
        kind = "a link, which is never followed" if stat.S_ISLNK(mode) else "not a regular file"
        raise InputError(f"{path.name} is {kind}; write the file itself")
    return True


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
