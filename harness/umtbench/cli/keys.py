"""`key=value` arguments, parsed into the model that also writes the command's help."""

import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args, get_origin

from pydantic import Field
from pydantic.fields import FieldInfo

from umtbench.config import Config, parse
from umtbench.errors import InputError
from umtbench.names import unknown
from umtbench.settings import Commas, Out, Selection, UserPath

Keys = TypeVar("Keys", bound=Config)

_PARAM_PREFIX = "system."


class ResultsKeys(Config):
    out: Out = Path("runs")
    format: Literal["table", "json", "csv", "markdown", "latex"] = Field(
        "table", description="json and csv hold every stage and test."
    )


class ReportKeys(Config):
    out: Out = Path("runs")
    to: UserPath | None = Field(None, description="The folder for index.html. Default: OUT/report.")


class ScoreKeys(Config):
    hyp: Commas[UserPath] = Field(description="Outputs to score, with commas between.")
    ref: Commas[UserPath] = Field(description="One or more references, with commas between.")
    tokenize: str | None = Field(None, description="BLEU's tokeniser, as sacreBLEU names it. Default: 13a.")
    lowercase: bool = Field(False, description="Ignore case, in BLEU and in chrF.")
    format: Literal["table", "json"] = Field("table", description="How to print the scores.")


class TranslateKeys(Config):
    job: str = Field(description="A job's id from `bench results`, or the start of it.")
    input: UserPath | None = Field(None, description="Text to translate. Default: standard input.")
    output: UserPath | None = Field(None, description="Where to write. Default: standard output.")
    stage: str | None = Field(None, description="The stage whose model is used. Default: the last.")
    system: str | None = Field(None, description="The system's folder, if it has moved since the run.")
    out: Out = Path("runs")


class ListKeys(Config):
    suite: str | None = Field(None, description="Show only this suite's cells; a name or a YAML file.")
    tier: str | None = Field(None, description="Which of the suite's data. Default: small.")


class DataKeys(Selection):
    fetch: bool = Field(
        False, description="Fetch the corpora, prepare the cells in OUT and give their sizes."
    )


def parse_keys(model: type[Keys], command: str, words: Sequence[str]) -> Keys:
    where = f"bench {command}"
    known = [name for name in model.model_fields if name != "params"]
    values: dict[str, Any] = {}
    params: dict[str, str] = {}
    for word in words:
        key, equals, value = word.partition("=")
        if not equals or key.startswith("-"):
            raise InputError(f"{where}: arguments are key=value, not '{word}'; see `{where} --help`")
        if key == "sweep":
            raise InputError(f"{where}: this version lacks sweeps")
        is_param = key.startswith(_PARAM_PREFIX) and "params" in model.model_fields
        if not is_param and key not in known:
            raise InputError(f"{where}: {unknown('key', key, known)}")
        if not is_param and not value.strip(", "):
            raise InputError(f"{where}: {key}= has no value")
        target, name = (params, key.removeprefix(_PARAM_PREFIX)) if is_param else (values, key)
        if name in target:
            raise InputError(f"{where}: {key}= is given twice")
        target[name] = value
    return parse(model, values | ({"params": params} if params else {}), where)


def describe_keys(model: type[Config]) -> str:
    """The list of keys for `--help`, required ones first."""
    fields = sorted(model.model_fields.items(), key=lambda item: not item[1].is_required())
    lines = []
    for name, field in fields:
        key = f"{_PARAM_PREFIX}PARAM=" if name == "params" else f"{name}="
        text = " ".join(filter(None, [field.description, _choices(field), _default(field)]))
        lines += textwrap.wrap(text, 78, initial_indent=f"  {key:<15}", subsequent_indent=" " * 17)
    # A paragraph that starts with \b is not wrapped again.
    return "\b\nKeys:\n" + "\n".join(lines)


def _choices(field: FieldInfo) -> str:
    return f"[{'|'.join(get_args(field.annotation))}]" if get_origin(field.annotation) is Literal else ""


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "Required."
    return "" if field.default in (None, (), {}) else f"Default: {str(field.default).lower()}."
