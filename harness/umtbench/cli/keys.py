"""`key=value` arguments, parsed into the model that also writes the command's help."""

import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args, get_origin

from pydantic import Field, NonNegativeInt
from pydantic.fields import FieldInfo

from umtbench.common.config import Config, parse
from umtbench.common.errors import InputError
from umtbench.common.names import unknown
from umtbench.runtimes.settings import RUNTIME_CHOICES, RuntimeName, RuntimeSettings
from umtbench.settings import Out, Selection, UserPath, WrittenOut
from umtbench.sources.arguments import FileArgument, FileArguments
from umtbench.sources.interface import LanguageCode

Keys = TypeVar("Keys", bound=Config)

# Fields that gather keys such as system.beam=12.
_FAMILIES = {"params": ("system", "PARAM"), "build": ("build", "ARG"), "slurm": ("slurm", "OPTION")}


class ResultsKeys(Config):
    out: Out = Path("runs")
    format: Literal["table", "json", "csv", "markdown", "latex"] = Field(
        "table", description="json and csv hold every stage and test."
    )


class ReportKeys(Config):
    out: Out = Path("runs")
    to: UserPath | None = Field(None, description="The folder for index.html. Default: OUT/report.")


class ScoreKeys(Config):
    hyp: FileArguments = Field(
        description="Outputs to score, with commas between. Each is a path, or keys such as "
        "'{file: out.tsv, column: 2}'."
    )
    ref: FileArguments = Field(description="One or more references, in the same form.")
    language: LanguageCode | None = Field(None, description="The target language. Some formats need it.")
    tokenize: str | None = Field(
        None, description="BLEU's tokeniser, as sacreBLEU names it. Default: one that suits the script."
    )
    lowercase: bool = Field(False, description="Ignore case, in BLEU and in chrF.")
    normalize: bool = Field(
        True,
        description="Use Unicode's NFC, and leave out direction marks and lines with no reference. "
        "false gives sacreBLEU's raw figure.",
    )
    format: Literal["table", "json"] = Field("table", description="How to print the scores.")


class TranslateKeys(RuntimeSettings):
    runtime: RuntimeName | None = Field(None, description=f"{RUNTIME_CHOICES}. Default: the job's.")
    gpus: NonNegativeInt | None = Field(None, description="GPUs to use. Default: as many as the job had.")
    job: str = Field(description="A job's id from `bench results`, or the start of it.")
    input: FileArgument | None = Field(
        None,
        description="Text to translate: a path, or keys such as '{file: in.tsv, column: 1}'. "
        "Default: standard input.",
    )
    output: UserPath | None = Field(None, description="Where to write. Default: standard output.")
    stage: str | None = Field(None, description="The stage whose model is used. Default: the last.")
    system: str | None = Field(None, description="The system's folder, if it has moved since the run.")
    out: Out = Path("runs")


class ListKeys(Config):
    suite: str | None = Field(None, description="Show only this suite's cells; a name or a YAML file.")
    tier: str | None = Field(None, description="Which of the suite's data. Default: small.")


class DataKeys(Selection):
    out: WrittenOut = Path("runs")
    fetch: bool = Field(
        False, description="Fetch the corpora, prepare the cells in OUT and give their sizes."
    )


def parse_keys(model: type[Keys], command: str, words: Sequence[str]) -> Keys:
    where = f"bench {command}"
    families = {prefix: field for field, (prefix, _) in _FAMILIES.items() if field in model.model_fields}
    known = [name for name in model.model_fields if name not in _FAMILIES]
    values: dict[str, Any] = {}
    for word in words:
        key, equals, value = word.partition("=")
        if not equals or key.startswith("-"):
            raise InputError(f"{where}: arguments are key=value, not '{word}'; see `{where} --help`")
        prefix, dot, name = key.partition(".")
        if dot and prefix in families:
            target = values.setdefault(families[prefix], {})
        elif key not in known:
            raise InputError(f"{where}: {unknown('key', key, known)}")
        elif not value.strip(", "):
            raise InputError(f"{where}: {key}= has no value")
        else:
            target, name = values, key
        if name in target:
            raise InputError(f"{where}: {key}= is given twice")
        target[name] = value
    return parse(model, values, where)


def describe_keys(model: type[Config]) -> str:
    """The list of keys for `--help`, required ones first."""
    fields = sorted(model.model_fields.items(), key=lambda item: not item[1].is_required())
    lines = []
    for name, field in fields:
        key = ".".join(_FAMILIES.get(name, [name])) + "="
        text = " ".join(filter(None, [field.description, _choices(field), _default(field)]))
        lines += textwrap.wrap(text, 78, initial_indent=f"  {key:<14} ", subsequent_indent=" " * 17)
    # A paragraph that starts with \b is not wrapped again.
    return "\b\nKeys:\n" + "\n".join(lines)


def _choices(field: FieldInfo) -> str:
    return f"[{'|'.join(get_args(field.annotation))}]" if get_origin(field.annotation) is Literal else ""


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "Required."
    default = ",".join(field.default) if isinstance(field.default, tuple) else field.default
    return "" if default in (None, "", {}) else f"Default: {str(default).lower()}."
