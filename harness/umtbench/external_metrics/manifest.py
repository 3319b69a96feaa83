"""`metric.yaml`, as a typed model."""

from typing import ClassVar, Self

from pydantic import Field, field_validator, model_validator

from umtbench.common.config import Config, OneOrMore
from umtbench.common.names import unknown
from umtbench.scoring.metrics.registry import built_in_metric
from umtbench.system.command import Command, placeholders
from umtbench.system.manifest import Manifest, Resources, VariablePattern

MANIFEST = "metric.yaml"

_PLACEHOLDERS = {"python", "src", "hyp", "ref", "output", "trg_lang", "threads", "device", "signature"}


class MetricManifest(Config):
    name: str = Field(pattern=r"^\w[\w.+-]*$")
    title: str | None = Field(None, min_length=1)
    description: str = ""
    score: Command
    higher_is_better: bool = True
    decimals: int = Field(3, ge=0, le=10)
    slow: bool = False
    requirements: str | None = Field(None, min_length=1)
    python: str | None = None
    image: str | None = Field(None, min_length=1)
    depends: OneOrMore[str] = ()
    assets: OneOrMore[str] = ()
    exclude: OneOrMore[str] = ()
    env: dict[str, str] = Field(default_factory=dict)
    pass_env: OneOrMore[VariablePattern] = ()
    secrets: OneOrMore[VariablePattern] = ()
    resources: Resources = Resources()

    @field_validator("name")
    @classmethod
    def _is_not_built_in(cls, name: str) -> str:
        if built_in_metric(name):
            raise ValueError(f"{name} is a built-in metric; choose another name")
        return name

    @field_validator("score")
    @classmethod
    def _can_be_filled(cls, command: tuple[str, ...]) -> tuple[str, ...]:
        for name in sorted(placeholders(command) - _PLACEHOLDERS):
            hint = unknown("placeholder", name, _PLACEHOLDERS)
            raise ValueError(f"{hint} (write {{{{{name}}}}} for literal braces)")
        if not placeholders(command) >= {"hyp", "output"}:
            raise ValueError("the command must read {hyp}, and write a number for each line to {output}")
        return command

    @model_validator(mode="after")
    def _has_one_environment(self) -> Self:
        if self.requirements and (self.python or self.image):
            raise ValueError("`requirements` makes an environment, so leave out `python` and `image`")
        return self

    def for_runtime(self) -> Manifest:
        """A runtime runs a metric's command as it does a system's."""
        keys = {key: value for key, value in self if key in Manifest.model_fields}
        return _RuntimeManifest.model_construct(supervision="none", translate=self.score, **keys)


class _RuntimeManifest(Manifest):
    FILE_NAME: ClassVar[str] = MANIFEST

    @property
    def commands(self) -> dict[str, Command]:
        return {"score": self.translate}
