"""A system's parameters. A parameter's value must have the type of its default."""

import math
from typing import Annotated, Any

from pydantic import AfterValidator, JsonValue, TypeAdapter, ValidationError

from umtbench.common.config import Config
from umtbench.common.names import unknown

_TYPE_NAMES = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


def _check_flat(value: JsonValue) -> JsonValue:
    for item in value if isinstance(value, list) else [value]:
        if isinstance(item, dict | list):
            raise ValueError("a parameter is a number, text, true or false, or a list of those")
        if isinstance(item, float) and not math.isfinite(item):
            raise ValueError(f"{item} cannot be written as JSON")
    return value


Params = dict[str, Annotated[JsonValue, AfterValidator(_check_flat)]]


class ParamLimit(Config):
    """The values that a parameter, or each item of a list, may take."""

    choices: tuple[JsonValue, ...] | None = None
    min: float | None = None
    max: float | None = None
    above: float | None = None

    def check(self, value: JsonValue) -> None:
        for item in value if isinstance(value, list) else [value]:
            if self.choices is not None and item not in self.choices:
                raise ValueError(unknown("value", str(item), map(str, self.choices)))
            if isinstance(item, int | float):
                if self.min is not None and item < self.min:
                    raise ValueError(f"must be at least {self.min:g}, not {item}")
                if self.max is not None and item > self.max:
                    raise ValueError(f"must be at most {self.max:g}, not {item}")
                if self.above is not None and item <= self.above:
                    raise ValueError(f"must be above {self.above:g}, not {item}")


def conform(value: JsonValue, default: JsonValue) -> JsonValue:
    """Give `value` the type of `default`, parsing it if it is text from the command line."""
    if isinstance(default, list):
        if isinstance(value, str):
            value = [
                item.strip() for item in value.removeprefix("[").removesuffix("]").split(",") if item.strip()
            ]
        if not isinstance(value, list):
            raise ValueError(f"expected a list, not {value!r}")
        has_one_type = len({type(item) for item in default}) == 1
        return [conform(item, default[0] if has_one_type else None) for item in value]
    if default is None:
        try:
            return _check_flat(
                TypeAdapter[Any](JsonValue).validate_json(value) if isinstance(value, str) else value
            )
        except ValidationError:
            return value
    kind = type(default)
    wrong_type = ValueError(f"expected {_TYPE_NAMES[kind]}, like its default {default!r}, not {value!r}")
    if isinstance(value, bool) != (kind is bool) and not isinstance(value, str):
        raise wrong_type
    try:
        return _check_flat(TypeAdapter[Any](kind).validate_python(value))
    except ValidationError:
        raise wrong_type from None
