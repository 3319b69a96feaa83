"""Parses users' YAML files and arguments into typed models, with errors that name the key."""

from itertools import chain
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode

from umtbench.common.errors import InputError
from umtbench.common.names import unknown
from umtbench.common.text import read_bounded

MAX_YAML_BYTES = 2**20
MAX_YAML_DEPTH = 50
MAX_ALIASED_VALUES = 100_000

_TOO_DEEP = f"lists and mappings are nested over {MAX_YAML_DEPTH} levels deep"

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
    data = load_yaml("\n".join(read_bounded(path, MAX_YAML_BYTES)) + "\n", path)
    if not isinstance(data, dict):
        raise InputError(f"{path}: expected lines of `key: value`, but it is empty or holds something else")
    return data


def load_yaml(text: str, where: object) -> object:
    """Read any YAML that a user wrote. An error message starts with `where`."""
    yaml = YAML(typ="safe", pure=True)
    try:
        root = yaml.compose(text)
        if root is None:
            return None
        _AliasLimit(where).size(root, depth=1)
        return yaml.constructor.construct_document(root)
    except MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{where}{line}: not valid YAML: {error.problem}{_hint(error, text)}") from None
    except RecursionError:
        raise InputError(f"{where}: {_TOO_DEEP}") from None
    except (YAMLError, ValueError, TypeError, LookupError, AssertionError) as error:
        raise InputError(f"{where}: not valid YAML: {error}") from None


class _NodeSize(NamedTuple):
    """The size of a YAML node after its aliases are expanded."""

    values: int
    characters: int
    levels: int


class _AliasLimit:
    """Refuses YAML whose aliases expand too far. Nine lines of aliases can expand to a billion values."""

    def __init__(self, where: object) -> None:
        self._where = where
        self._seen: dict[Node, _NodeSize | None] = {}
        self._aliased_values = self._aliased_characters = 0

    def size(self, node: Node, depth: int) -> _NodeSize:
        size = self._size_of_alias(node) if node in self._seen else self._size_of_new_node(node, depth)
        if depth + size.levels - 1 > MAX_YAML_DEPTH:
            raise self._refusal(node, _TOO_DEEP)
        return size

    def _size_of_new_node(self, node: Node, depth: int) -> _NodeSize:
        self._seen[node] = None
        if isinstance(node, ScalarNode):
            size = _NodeSize(1, len(node.value), 1)
        else:
            children = chain.from_iterable(node.value) if isinstance(node, MappingNode) else node.value
            parts = [self.size(child, depth + 1) for child in children]
            size = _NodeSize(
                values=1 + sum(part.values for part in parts),
                characters=sum(part.characters for part in parts),
                levels=1 + max((part.levels for part in parts), default=0),
            )
        self._seen[node] = size
        return size

    def _size_of_alias(self, node: Node) -> _NodeSize:
        size = self._seen[node]
        if size is None:
            raise self._refusal(
                node, f"the anchor &{node.anchor} holds an alias of itself; remove that alias"
            )
        self._aliased_values += size.values
        self._aliased_characters += size.characters
        if self._aliased_values > MAX_ALIASED_VALUES or self._aliased_characters > MAX_YAML_BYTES:
            raise self._refusal(
                node,
                f"aliases such as *{node.anchor} stand for over {MAX_ALIASED_VALUES:,} values or "
                f"{MAX_YAML_BYTES // 2**20} MiB of text in all; use fewer of them",
            )
        return size

    def _refusal(self, node: Node, cause: str) -> InputError:
        return InputError(f"{self._where}, line {node.start_mark.line + 1}: {cause}")


def _hint(error: MarkedYAMLError, text: str) -> str:
    if "\N{NO-BREAK SPACE}" in text:
        return "; the file holds no-break spaces, so replace them with plain ones"
    if "'\\t'" in str(error.problem):
        return "; indent with spaces, not tabs"
    if error.context == "while parsing a block mapping":
        return "; check the indentation, and put quotes around a value that starts with a brace"
    return ""


def parse(model: type[_Model], data: object, where: object, *, folder: Path | None = None) -> _Model:
    """Validate `data`. An error message starts with `where`. Relative paths in the data start at `folder`."""
    try:
        return model.model_validate(data, context=folder)
    except ValidationError as error:
        raise InputError(f"{where}: {_describe(error.errors()[0])}") from None


def _describe(error: ErrorDetails) -> str:
    key = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in error["loc"]).lstrip(".")
    value = error["input"]
    if error["type"] == "missing":
        return f"the key '{key}' is missing"
    if error["type"] == "value_error":
        message = str(error["ctx"]["error"])
    elif error["type"] == "model_type":
        message = "expected a mapping of `key: value`"
    else:
        message = error["msg"][0].lower() + error["msg"][1:]
        if not isinstance(value, dict | list):
            message += f", not {value!r}"
    return f"{key}: {message}" if key else message
