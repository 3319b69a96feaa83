"""The base of every stage's settings."""

from collections.abc import Mapping
from typing import Self, get_type_hints

from pydantic import BaseModel, ConfigDict, ValidationError

from umtkit.errors import ToolkitError


class Settings(BaseModel):
    """Checked, immutable settings. The defaults are the published method's."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def from_params(cls, params: Mapping[str, object], prefix: str) -> Self:
        """Read the parameters named `PREFIX_FIELD`, as a system's manifest lists them."""
        start = f"{prefix}_"
        own = {name.removeprefix(start): value for name, value in params.items() if name.startswith(start)}
        try:
            return cls.model_validate(own)
        except ValidationError as error:
            fault = error.errors()[0]
            raise ToolkitError(
                f"parameter {start}{fault['loc'][0]}={fault['input']}: {fault['msg']}"
            ) from None

    @classmethod
    def from_sections(cls, params: Mapping[str, object]) -> Self:
        """Read settings whose fields are all settings, each under its own name as the prefix."""
        kinds = get_type_hints(cls)
        return cls(**{name: kinds[name].from_params(params, name) for name in cls.model_fields})
