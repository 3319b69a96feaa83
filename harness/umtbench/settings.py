"""Types and keys that the settings of several commands share."""

import json
import os
import shlex
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field

from umtbench.common.config import Config
from umtbench.common.path_arguments import expand_home, split_commas, split_paths
from umtbench.common.text import check_utf8

MAX_SEEDS = 1000
METRICS_HELP = "Further metrics, with commas: chrf++, ter, comet, labse, or a metric's folder."

Split = Literal["test", "dev"]
_Item = TypeVar("_Item")


def _check_utf8_path(path: Path) -> Path:
    check_utf8(os.path.realpath(path))
    return path


def _check_utf8_name(name: str) -> str:
    check_utf8(os.path.realpath(name) if os.path.exists(name) else name)  # noqa: PTH110
    return name


def _path_as_text(value: object) -> object:
    return str(value) if isinstance(value, Path) else value


Commas = Annotated[tuple[_Item, ...], BeforeValidator(split_commas)]
UserPath = Annotated[Path, AfterValidator(expand_home)]
UserPaths = Annotated[tuple[UserPath, ...], BeforeValidator(split_paths)]
NameOrPath = Annotated[str, BeforeValidator(_path_as_text), AfterValidator(_check_utf8_name)]
NamesOrPaths = Annotated[tuple[NameOrPath, ...], BeforeValidator(partial(split_paths, names=True))]
Out = Annotated[UserPath, Field(description="The folder of results.")]
WrittenOut = Annotated[Out, AfterValidator(_check_utf8_path), Field(validate_default=True)]
"""The results folder of a command that writes to it. Its path is stored, so it must be UTF-8."""


class Selection(Config):
    """The keys that select cells of a suite."""

    suite: NameOrPath = Field(description="A bundled suite's name, or a YAML file.")
    tier: str | None = Field(None, description="Which of the suite's data. Default: small.")
    cells: Commas[str] = Field((), description="Only cells that match one of these globs, as in 'fr-en/*'.")
    out: Out = Path("runs")


class ResultFilter(Config):
    """A result must match every key that is given."""

    system: Commas[str] = Field((), description="Only these systems, by name, with commas.")
    label: Commas[str] = Field((), description="Only the results that were run with one of these labels.")
    cells: Commas[str] = Field((), description="Only cells that match one of these globs, as in 'fr-en/*'.")
    status: Commas[str] = Field(
        (), description="Only these of ok, pending, failed, or a kind of failure such as timeout."
    )
    seed: Commas[int] = Field((), description="Only these seeds.")
    suite: str | None = Field(None, description="Only this suite, by name.")
    tier: str | None = Field(None, description="Only this tier.")
    split: Split | None = Field(None, description="Only test, or only dev.")


class MetricChoice(Config):
    """The keys that choose metrics."""

    metrics: NamesOrPaths = Field((), description=METRICS_HELP)
    metric: NameOrPath | None = Field(
        None, description="The headline metric, of tables and tests. Default: the suite's, or bleu."
    )


class ExportSettings(Selection):
    out: WrittenOut = Path("runs")
    to: UserPath = Field(description="Each cell gets the folder TO/PAIR/CONDITION/CORPUS.")


def run_command(keys: Mapping[str, Any], params: Mapping[str, Any], build: Mapping[str, str]) -> str:
    """Write a `bench run` command. A key whose value is None is left out."""
    values = {key: ",".join(v) if isinstance(v, list) else v for key, v in keys.items() if v is not None}
    values |= {f"system.{name}": value for name, value in params.items()}
    values |= {f"build.{name}": value for name, value in build.items()}
    words = [f"{key}={v if isinstance(v, str) else json.dumps(v)}" for key, v in values.items()]
    return shlex.join(["bench", "run", *words])


def keys_of_command(command: str) -> dict[str, str]:
    """Read the keys of what `run_command` wrote."""
    return dict(word.partition("=")[::2] for word in shlex.split(command)[2:])
