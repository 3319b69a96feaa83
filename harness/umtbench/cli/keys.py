"""Arguments, as `key=value` or `--key value`, parsed into the model that also writes the command's help."""

import os
import re
import textwrap
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any, Literal, TypeVar, get_args, get_origin

from pydantic import BeforeValidator
from pydantic.fields import FieldInfo

from umtbench.common.config import Config, parse
from umtbench.common.errors import InputError
from umtbench.common.names import unknown
from umtbench.common.terminal import terminal_width

Keys = TypeVar("Keys", bound=Config)

# Fields that gather keys such as system.beam=12.
FAMILIES = {"params": ("system", "PARAM"), "build": ("build", "ARG"), "slurm": ("slurm", "OPTION")}

_KEY_AND_VALUE = re.compile(r"\w[\w.-]*=")
_HELP_WIDTH = 80


def parse_keys(model: type[Keys], command: str, words: Sequence[str]) -> Keys:
    where = f"bench {command}"
    return parse(model, _Reader(model, where, words).read(), where)


class _Reader:
    """Reads a command's words from left to right."""

    def __init__(self, model: type[Config], where: str, words: Sequence[str]) -> None:
        self._where, self._words = where, deque(words)
        self._fields = {name: field for name, field in model.model_fields.items() if name not in FAMILIES}
        self._families = {f"{p}.": name for name, (p, _) in FAMILIES.items() if name in model.model_fields}

    def read(self) -> dict[str, Any]:
        values: dict[str, Any] = {}
        while self._words:
            word = self._words.popleft()
            key, value = self._option(word) if re.match("--[^-=]", word) else self._pair(word)
            written = word.partition("=")[0] if word.startswith("-") else f"{key}="
            if family := self._family(key):
                target, name = values.setdefault(family, {}), key.partition(".")[2]
            elif not value or (isinstance(value, str) and not value.strip(", ")):
                raise self._error(f"{written} has no value")
            else:
                target, name = values, key
            if name in target:
                raise self._error(f"{written} is given twice")
            target[name] = value
        return values

    def _pair(self, word: str) -> tuple[str, object]:
        key, equals, value = word.partition("=")
        if not equals or key.startswith("-"):
            raise self._error(
                f"arguments are key=value or --key value, not '{word}'; see `{self._where} --help`"
            )
        if not self._is_key(key):
            raise self._error(unknown("key", key, self._fields))
        return key, value

    def _option(self, word: str) -> tuple[str, object]:
        written, equals, value = word.partition("=")
        # A system's parameters, sbatch's options and a Dockerfile's arguments keep their own spelling.
        key = written[2:] if self._family(written[2:]) else written[2:].replace("-", "_")
        flags = [name for name, field in self._fields.items() if is_flag(field)]
        if not self._is_key(key):
            negations = {option(f"no_{name}"): name for name in flags}
            if not (flag := negations.get(option(key))):
                raise self._error(unknown("key", written, [*map(option, self._fields), *negations]))
            if equals:
                raise self._error(f"{written} takes no value")
            return flag, "false"
        if equals:
            return key, value
        if key in flags:
            return key, self._words.popleft() if self._has_further_value() else "true"
        words = [self._first_value(written)]
        while key in self._fields and is_list(self._fields[key]) and self._has_further_value():
            words.append(self._words.popleft())
        return key, words[0] if len(words) == 1 else _items(self._fields[key], words)

    def _first_value(self, written: str) -> str:
        if not self._words:
            raise self._error(f"{written} has no value")
        word = self._words.popleft()
        # If the value was forgotten, taking the next key in its place would start a run without that key.
        if self._starts_a_key(word):
            raise self._error(f"{written} has no value; if '{word}' is its value, write {written}={word}")
        return word

    def _has_further_value(self) -> bool:
        """A misspelt key must be refused, but a shell's glob may give a file such as beam=12.txt."""
        if not self._words:
            return False
        word = self._words[0]
        if self._starts_a_key(word):
            return False
        return os.path.lexists(word) or not (word.startswith("-") or _KEY_AND_VALUE.match(word))

    def _starts_a_key(self, word: str) -> bool:
        return word.startswith("--") or ("=" in word and self._is_key(word.partition("=")[0]))

    def _family(self, key: str) -> str | None:
        return next((name for prefix, name in self._families.items() if key.startswith(prefix)), None)

    def _is_key(self, key: str) -> bool:
        return key in self._fields or self._family(key) is not None

    def _error(self, message: str) -> InputError:
        return InputError(f"{self._where}: {message}")


def _items(field: FieldInfo, words: Sequence[str]) -> list[object]:
    """Split each word as the key splits a single value, but keep the name of an existing file whole."""
    split: Any = next((part.func for part in type_parts(field) if isinstance(part, BeforeValidator)), None)
    items: list[object] = []
    for word in words:
        items += [word] if split is None or os.path.lexists(word) else split(word) or []
    return items


def type_parts(field: FieldInfo) -> Iterator[object]:
    """Yield the types and validators of a field, from the outermost to the innermost."""
    parts = deque([*field.metadata, field.annotation])
    while parts:
        yield (part := parts.popleft())
        parts += get_args(part)


def is_flag(field: FieldInfo) -> bool:
    return field.annotation in (bool, bool | None)


def is_list(field: FieldInfo) -> bool:
    return any(get_origin(part) in (tuple, list) for part in type_parts(field))


def choices(field: FieldInfo) -> list[str]:
    return [
        str(value) for part in type_parts(field) if get_origin(part) is Literal for value in get_args(part)
    ]


def option(key: str) -> str:
    return "--" + key.replace("_", "-")


def describe_keys(model: type[Config]) -> str:
    """The list of keys for `--help`, required ones first."""
    fields = sorted(model.model_fields.items(), key=lambda item: not item[1].is_required())
    # The help is printed with an indent of 2.
    width = max(40, min(terminal_width() or _HELP_WIDTH, _HELP_WIDTH) - 2)
    lines = []
    for name, field in fields:
        key = ".".join(FAMILIES.get(name, [name])) + "="
        listed = f"[{'|'.join(values)}]" if (values := choices(field)) else ""
        text = " ".join(filter(None, [field.description, listed, _default(field)]))
        lines += textwrap.wrap(text, width, initial_indent=f"  {key:<14} ", subsequent_indent=" " * 17)
    spellings = "Write a key as key=value, --key value or --key=value."
    if flags := [name for name, field in fields if is_flag(field)]:
        on, off = option(flags[-1]), option(f"no_{flags[-1]}")
        spellings += f" {on} means {flags[-1]}=true, and {off} means {flags[-1]}=false."
    if any(is_list(field) for _, field in fields):
        spellings += " After --key, a list may have spaces in place of commas."
    # A paragraph that starts with \b is not wrapped again.
    paragraphs = [["Keys:", *lines], textwrap.wrap(spellings, width, break_on_hyphens=False)]
    return "\n\n".join("\n".join(["\b", *paragraph]) for paragraph in paragraphs)


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "Required."
    default = ",".join(field.default) if isinstance(field.default, tuple) else field.default
    return "" if default in (None, "", {}) else f"Default: {str(default).lower()}."
