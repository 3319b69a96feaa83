"""The keys of `bench check`."""

import re

from pydantic import Field, JsonValue, field_validator

from umtbench.common.units import Duration
from umtbench.runtimes.settings import RuntimeSettings
from umtbench.settings import NameOrPath, UserPath


class CheckSettings(RuntimeSettings):
    """Which system is checked, and how it runs."""

    system: NameOrPath = Field(description="The system's folder, or a bundled name.")
    preset: str | None = Field(
        None, description="The system's named settings. Default: check, or else small."
    )
    params: dict[str, JsonValue] = Field({}, description="Sets a parameter of the system.")
    pair: str = Field("fr-en", description="The language codes that are given to the made-up text.")
    timeout: Duration | None = Field(None, description="Limit for each step, as in 30m. Default: 5m.")
    out: UserPath | None = Field(
        None, description="Keep the text, models and logs in a new folder under this one."
    )

    @property
    def languages(self) -> list[str]:
        return _codes(self.pair)

    @field_validator("pair")
    @classmethod
    def _two_languages(cls, pair: str) -> str:
        codes = _codes(pair)
        if len(codes) != 2 or codes[0] == codes[1] or not all(re.fullmatch(r"\w[\w-]*", c) for c in codes):
            raise ValueError("write two different languages as fr-en, or as pt-BR,en if one has a hyphen")
        return pair


def _codes(pair: str) -> list[str]:
    return pair.split("," if "," in pair else "-")
