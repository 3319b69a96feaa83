"""The commands of a manifest. Each is split into words and then filled in; no shell is used."""

import re
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, Field

# `{{word}}` is a literal `{word}`, and a shell's `${NAME}` is left alone.
_PLACEHOLDER = re.compile(r"\{(\{\w+\})\}|(?<!\$)\{(\w+)\}")
_QUOTED = re.compile(r"""\\.|"(?:\\.|[^"\\])*"|'[^']*' """, re.VERBOSE)
_SHELL_OPERATOR = re.compile(r"(?<!\S)(?:(?:\|\|?|&&|;|<)(?!\S)|[12&]?>>?|<(?=\{))")
_SCRIPT_SUFFIXES = {".py", ".sh", ".bash", ".pl", ".perl", ".rb", ".js", ".jl", ".lua", ".R", ".jar"}

_COMMON = {"model", "src_lang", "trg_lang", "seed", "threads", "device", "python", "params"}
_COMMON |= {"gpus", "scratch", "cache", "stats", "weights"}
BITEXT_ONLY = frozenset({"dev_src", "dev_trg", "mono_trg"})
TRAINING_TEXTS = BITEXT_ONLY | {"src", "trg"}
IN_TRAIN = frozenset({*_COMMON, *BITEXT_ONLY, "src", "trg", "until"})
IN_TRANSLATE = frozenset({*_COMMON, "input", "output", "stage"})
IN_EXPORT = frozenset({*_COMMON, "output", "stage"})
IN_PREFLIGHT = frozenset({"python", "params", "device", "gpus", "threads", "weights", "starting"})


def _split(command: object) -> object:
    if isinstance(command, list | tuple):
        return command
    if not isinstance(command, str):
        raise ValueError(f"put the command in quotes: YAML read it as {command!r}")
    words = shlex.split(command)
    if operator := _SHELL_OPERATOR.search(_QUOTED.sub("x", command)):
        raise ValueError(
            f"no shell sees the command, so '{operator[0]}' would be passed on as a word; "
            "put the command in a script, or quote the word if that is what you mean"
        )
    return words


Command = Annotated[tuple[str, ...], BeforeValidator(_split), Field(min_length=1)]


def placeholders(command: Sequence[str] | None) -> set[str]:
    return {match[2] for word in command or () for match in _PLACEHOLDER.finditer(word) if match[2]}


def fill(command: Sequence[str], values: Mapping[str, object]) -> list[str]:
    return [_PLACEHOLDER.sub(lambda match: match[1] or str(values[match[2]]), word) for word in command]


def named_paths(command: Sequence[str]) -> list[str]:
    """Return every word that could name a file, such as `../lib/run.py` or `--config=../a.yaml`."""
    program = [word for word in command[:1] if "/" in word]
    values = (part for word in command[1:] for part in (word, word.partition("=")[2]))
    return [word for word in (*program, *values) if word and not placeholders([word])]


def script_of(command: Sequence[str]) -> str | None:
    """Return the script that the command gives to an interpreter, or None if there is no clear one."""
    for word in command[1:]:
        if word in ("-c", "-m", "-e") or placeholders([word]):
            return None
        if not word.startswith("-"):
            follows_python = command[0] == "{python}" and word == command[1]
            return word if follows_python or Path(word).suffix in _SCRIPT_SUFFIXES else None
    return None
