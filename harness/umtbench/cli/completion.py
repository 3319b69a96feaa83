"""`bench completion`. The script holds every command, key and value, so that Tab does not start Python."""

import os
import shlex
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from pydantic import Field
from pydantic.fields import FieldInfo

from umtbench.cli.app import COMMANDS, HELP_SUMMARY, load_command
from umtbench.cli.keys import FAMILIES, choices, is_flag, is_list, option, type_parts
from umtbench.cli.output import show
from umtbench.common.config import Config
from umtbench.common.errors import InputError

Shell = Literal["bash", "zsh", "fish"]

_SCRIPTS = Path(__file__).with_name("completion_scripts")
_TAKE_NAMES_OR_PATHS = ("suite", "system", "metric", "metrics")


class CompletionKeys(Config):
    shell: Shell | None = Field(
        None, description="The script's first lines say where to save it. Default: the shell in $SHELL."
    )


class _Answer(NamedTuple):
    """The lines that the script's function `_bench_lookup` prints for a query."""

    query: str
    lines: Sequence[str]


def completion(keys: CompletionKeys) -> int:
    shell = keys.shell or Path(os.environ.get("SHELL", "")).name
    if shell not in get_args(Shell):
        raise InputError("bench completion: $SHELL is not bash, zsh or fish; name one, as in shell=bash")
    script = (_SCRIPTS / f"bench.{shell}").read_text(encoding="utf-8")
    show(script.replace("# CASES", "\n".join(_cases(shell))).rstrip())
    return 0


def _cases(shell: str) -> Iterator[str]:
    queries = defaultdict(list)
    for query, lines in _answers():
        if lines:
            queries[tuple(lines)].append(shlex.quote(query))
    for lines, patterns in queries.items():
        # Unlike the other shells, fish reads a backslash between single quotes as an escape.
        words = [line.replace("\\", "\\\\") for line in lines] if shell == "fish" else lines
        printing = f"printf '%s\\n' {shlex.join(words)}"
        if shell == "fish":
            yield f"        case {' '.join(patterns)}; {printing}"
        else:
            yield f"        {'|'.join(patterns)}) {printing} ;;"


def _answers() -> Iterator[_Answer]:
    """A line that offers a command or a key is the word, a colon and a description."""
    summaries = {name: summary for name, (_, summary) in COMMANDS.items()} | {"help": HELP_SUMMARY}
    after = defaultdict(list)
    for name, summary in summaries.items():
        *parents, last = name.split()
        after[" ".join(["commands", *parents])].append(f"{last}:{summary}")
    yield from map(_Answer, after, after.values())
    yield _Answer("options", ["--help:List the commands.", "--version:Show the version."])
    names = _bundled_names()
    for command in COMMANDS:
        yield from _answers_of(command, names)


def _answers_of(command: str, names: Mapping[str, Sequence[str]]) -> Iterator[_Answer]:
    keys, options = [], ["--help:List the keys."]
    for name, field in load_command(command)[1].model_fields.items():
        text = field.description or ""
        if name in FAMILIES:
            keys.append(f"{FAMILIES[name][0]}.:{text}")
            options.append(f"--{keys[-1]}")
            continue
        keys.append(f"{name}=:{text}")
        options.append(f"{option(name)}:{text}")
        if is_flag(field):
            options.append(f"{option(f'no_{name}')}:The same as {name}=false.")
        values = ["true", "false"] if is_flag(field) else choices(field) or names.get(name, [])
        yield _Answer(f"values {command} {name}", values)
        yield _Answer(f"kind {command} {name}", [_kind(name, field)])
    yield _Answer(f"keys {command}", keys)
    yield _Answer(f"options {command}", options)


def _kind(name: str, field: FieldInfo) -> str:
    from umtbench.sources.textfile import TextFile

    if is_flag(field):
        return "flag"
    takes_paths = name in _TAKE_NAMES_OR_PATHS or any(part in (Path, TextFile) for part in type_parts(field))
    return ("list" if is_list(field) else "one") + (" paths" if takes_paths else "")


def _bundled_names() -> dict[str, list[str]]:
    """The values to offer, by the name of the key."""
    from umtbench.external_metrics.loader import bundled_metrics
    from umtbench.runtimes.registry import RUNTIMES
    from umtbench.scoring.metrics.registry import METRICS
    from umtbench.suite.loader import bundled_suites, tiers_of
    from umtbench.system.loader import bundled_systems

    systems = list(bundled_systems())
    metrics = [*(metric.name for metric in METRICS), *bundled_metrics()]
    return {
        "suite": list(bundled_suites()),
        "tier": sorted({tier for path in bundled_suites().values() for tier in tiers_of(path)}),
        "runtime": list(RUNTIMES),
        **dict.fromkeys(["system", "baseline_system", "candidate_system"], systems),
        **dict.fromkeys(["metric", "metrics"], metrics),
    }
