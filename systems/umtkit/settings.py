"""The base class of every algorithm's settings."""

from collections.abc import Mapping
from typing import Self, get_type_hints

from pydantic import BaseModel, ConfigDict, ValidationError

from umtkit.errors import ToolkitError


class Settings(BaseModel):
    """A typed, immutable group of a system's parameters.

    A parameter's default and its limits are written only in the system's `system.yaml`, and the harness
    checks them before any training. A field has a value here only if some system has no such parameter.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def from_params(cls, params: Mapping[str, object], prefix: str) -> Self:
        """Read each field from the parameter named `PREFIX_FIELD`."""
        names = {field: f"{prefix}_{field}" for field in cls.model_fields}
        try:
            return cls.model_validate(
                {field: params[name] for field, name in names.items() if name in params}
            )
        except ValidationError as error:
            problem = error.errors()[0]
            name = names[str(problem["loc"][0])]
            if name not in params:
                raise ToolkitError(
                    f"parameter {name} is missing; add it to `params` in system.yaml"
                ) from None
            raise ToolkitError(f"parameter {name}={params[name]}: {problem['msg']}") from None

    @classmethod
    def from_sections(cls, params: Mapping[str, object]) -> Self:
        """Read a class whose fields are all `Settings`. The name of each field is its prefix."""
        types = get_type_hints(cls)
        return cls(**{name: types[name].from_params(params, name) for name in cls.model_fields})
