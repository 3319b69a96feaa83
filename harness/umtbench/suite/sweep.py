"""A sweep: axes over data sizes and system parameters, with repeats."""

import json
import re
from collections.abc import Iterator, Mapping
from itertools import product
from math import prod
from typing import Self

from pydantic import Field, JsonValue, PositiveFloat, PositiveInt, field_validator, model_validator

from umtbench.common.config import Config, OneOrMore
from umtbench.common.names import unknown
from umtbench.system.params import Params

SIZES = ("lines", "lm_lines", "dev_lines")
PARAMETER = "system."
NO_SWEEP = "none"
"""As the value of `sweep=`, it runs the cells as if the suite had no sweeps."""
MAX_JOBS = 10_000
"""The most jobs that one sweep may have, for one system on one cell."""

Values = Mapping[str, JsonValue]
"""A point of a sweep: one value for each axis."""


def lines_in(size: JsonValue, total: int) -> int:
    """The number of lines in a size, which is a number or a share of `total`, such as `12.5%`."""
    return size if isinstance(size, int) else max(1, round(total * float(str(size)[:-1]) / 100))


def _check_size(size: JsonValue) -> None:
    is_share = isinstance(size, str) and re.fullmatch(r"\d+(\.\d+)?%", size) and 0 < float(size[:-1]) <= 100
    if not (is_share or (type(size) is int and size > 0)):
        raise ValueError(f"a size is a number of lines, or a share of up to 100% as in 25%, not {size!r}")


def show_values(values: Values) -> str:
    return " ".join(
        f"{axis.removeprefix(PARAMETER)}={value if isinstance(value, str) else json.dumps(value)}"
        for axis, value in values.items()
    )


class Sweep(Config):
    name: str = Field("sweep", pattern=r"^[^,]+$")
    description: str = ""
    axes: dict[str, OneOrMore[JsonValue]] = Field(default_factory=dict)
    repeats: PositiveInt = 1
    repeat_by: str | None = None
    """A parameter that is given the repeat's number, in place of a new seed and new subsets."""
    test_on_training: PositiveInt | None = None
    train_on_test: bool = False
    test_lines: OneOrMore[PositiveInt] = ()
    test_repeats: int = Field(10, ge=2, le=1000)
    target_bleu: OneOrMore[PositiveFloat] = ()

    @field_validator("axes")
    @classmethod
    def _check_axes(cls, axes: dict[str, tuple[JsonValue, ...]]) -> dict[str, tuple[JsonValue, ...]]:
        for axis, values in axes.items():
            if axis not in SIZES and not axis.startswith(PARAMETER):
                raise ValueError(unknown("axis", axis, [*SIZES, f"{PARAMETER}PARAM"]))
            if len(values) > MAX_JOBS:
                raise ValueError(
                    f"{axis} has {len(values):,} values, over the limit of {MAX_JOBS:,} jobs a cell"
                )
            if not values or any(value in values[:index] for index, value in enumerate(values)):
                raise ValueError(f"{axis} needs a list of values, each of them once")
            if axis in SIZES:
                for value in values:
                    _check_size(value)
        return axes

    @model_validator(mode="after")
    def _check_repeats(self) -> Self:
        if self.repeat_by is not None and (
            not self.repeat_by.startswith(PARAMETER) or self.repeat_by in self.axes
        ):
            raise ValueError(f"repeat_by names a parameter that is not an axis, as in {PARAMETER}noise_seed")
        if (jobs := self.repeats * self.point_count) > MAX_JOBS:
            raise ValueError(f"{jobs:,} jobs a cell are over the limit of {MAX_JOBS:,}")
        return self

    @property
    def point_count(self) -> int:
        return prod(map(len, self.axes.values()))

    @property
    def varying(self) -> list[str]:
        return [axis for axis, values in self.axes.items() if len(values) > 1]

    @property
    def supervised_keys(self) -> list[str]:
        """The keys in use that need a supervised cell."""
        used = {
            "dev_lines": "dev_lines" in self.axes,
            "test_on_training": self.test_on_training,
            "train_on_test": self.train_on_test,
        }
        return [key for key, value in used.items() if value]

    def points(self) -> Iterator[Values]:
        return (dict(zip(self.axes, values, strict=True)) for values in product(*self.axes.values()))

    def title(self, values: Values) -> str:
        return f"[{self.name}] {show_values(values)}".strip()

    def has(self, values: Values) -> bool:
        return values.keys() == self.axes.keys() and all(values[a] in self.axes[a] for a in values)

    def params(self, values: Values, repeat: int) -> Params:
        if self.repeat_by:
            values = {**values, self.repeat_by: repeat}
        return {axis.removeprefix(PARAMETER): value for axis, value in values.items() if axis not in SIZES}
