"""`key=value` arguments, parsed into the model that also writes the command's help."""

import textwrap
from collections.abc import Sequence
from typing import Any, Literal, TypeVar, get_args, get_origin

from pydantic.fields import FieldInfo

from umtbench.common.config import Config, parse
from umtbench.common.errors import InputError
from umtbench.common.names import unknown

Keys = TypeVar("Keys", bound=Config)

# Fields that gather keys such as system.beam=12.
_FAMILIES = {"params": ("system", "PARAM"), "build": ("build", "ARG"), "slurm": ("slurm", "OPTION")}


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
