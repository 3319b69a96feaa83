"""Reading what users write (YAML files, arguments) into typed models, with errors that name the key."""

from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from umtbench.errors import InputError
from umtbench.names import unknown
from umtbench.text import read_lines

MAX_YAML_BYTES = 2**20

_Model = TypeVar("_Model", bound=BaseModel)
_Item = TypeVar("_Item")


def _as_list(value: object) -> object:
    return value if isinstance(value, list | tuple) else [value]


OneOrMore = Annotated[tuple[_Item, ...], BeforeValidator(_as_list)]


class Config(BaseModel):
    """A mapping written by a user: a misspelt key is refused, never ignored."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, data: object) -> object:
        if isinstance(data, dict):
            for key in data:
                if key not in cls.model_fields:
                    raise ValueError(unknown("key", str(key), cls.model_fields))
        return data


def read_yaml(path: Path) -> dict[str, Any]:
    """Read a YAML 1.2 mapping: `no` is a string, and a key given twice is an error."""
    if path.is_file() and path.stat().st_size > MAX_YAML_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_YAML_BYTES // 2**20} MiB for a YAML file")
    text = "\n".join(read_lines(path)) + "\n"
    try:
        data = YAML(typ="safe", pure=True).load(text)
    except MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{path}{line}: not valid YAML: {error.problem}{_hint(error, text)}") from None
    except (YAMLError, ValueError, TypeError, RecursionError) as error:
        raise InputError(f"{path}: not valid YAML: {error}") from None
    if not isinstance(data, dict):
        raise InputError(f"{path}: expected lines of `key: value`, but it is empty or holds something else")
    return data


def _hint(error: MarkedYAMLError, text: str) -> str:
    if "\N{NO-BREAK SPACE}" in text:
        return "; the file holds no-break spaces, so replace them with plain ones"
    if "'\\t'" in str(error.problem):
        return "; indent with spaces, not tabs"
    if error.context == "while parsing a block mapping":
        return "; check the indentation, and put quotes round a value that starts with a brace"
    return ""


def parse(model: type[_Model], data: object, where: object, *, folder: Path | None = None) -> _Model:
    """Validate `data`. An error starts with `where`; relative paths in it start at `folder`."""
    try:
        return model.model_validate(data, context=folder)
    except ValidationError as error:
        raise InputError(f"{where}: {_describe(error.errors()[0])}") from None


def _describe(error: ErrorDetails) -> str:
    key = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in error["loc"]).lstrip(".")
    given = error["input"]
    if error["type"] == "missing":
        return f"the key '{key}' is missing"
    if error["type"] == "value_error":
        message = str(error["ctx"]["error"])
    elif error["type"] == "model_type":
        message = "expected a mapping of `key: value`"
    else:
        message = error["msg"][0].lower() + error["msg"][1:]
        if not isinstance(given, dict | list):
            message += f", not {given!r}"
    return f"{key}: {message}" if key else message
