"""`system.yaml`, as a typed model."""

import os
import re
from typing import Annotated, ClassVar, Literal, Self

from pydantic import AfterValidator, Field, NonNegativeInt, field_validator, model_validator

from umtbench.common.config import Config, OneOrMore
from umtbench.common.names import unknown
from umtbench.common.units import Duration, Memory
from umtbench.system.command import (
    BITEXT_ONLY,
    IN_EXPORT,
    IN_PREFLIGHT,
    IN_TRAIN,
    IN_TRANSLATE,
    Command,
    named_paths,
    placeholders,
)
from umtbench.system.params import ParamLimit, Params, conform

CONTRACT = 1
REGISTRY_PREFIX = "docker://"

Supervision = Literal["none", "bitext"]
Pretraining = Literal["none", "monolingual", "parallel-or-unknown"]


def track_of(supervision: Supervision, pretraining: Pretraining) -> str:
    kind = "supervised" if supervision == "bitext" else "unsupervised"
    return kind if pretraining == "none" else f"{kind}, pretrained on {pretraining.replace('-', ' ')} text"


def _variable_pattern(pattern: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][\w*]*", pattern):
        raise ValueError(
            "give only a variable's name, or its start as in MOSES_*; a fixed value goes in `env`"
        )
    return pattern


VariablePattern = Annotated[str, AfterValidator(_variable_pattern)]


class Resources(Config):
    gpus: NonNegativeInt = 0
    memory: Memory | None = None
    time: Duration | None = None


class Departure(Config):
    """A way in which a system differs from the paper that it follows."""

    note: str = Field(min_length=1)
    unless: Params = Field(default_factory=dict)
    """The paper's values. There is no departure if the parameters have all of them."""


class Manifest(Config):
    FILE_NAME: ClassVar[str] = "system.yaml"

    contract: int = CONTRACT
    name: str = Field(min_length=1)
    description: str = ""
    supervision: Supervision
    pretraining: Pretraining = "none"
    preflight: Command | None = None
    train: Command | None = None
    translate: Command
    lexicon: Command | None = None
    export: Command | None = None
    image: str | None = Field(None, min_length=1)
    base: str | None = Field(None, min_length=1)
    params: Params = Field(default_factory=dict)
    presets: dict[str, Params] = Field(default_factory=dict)
    param_limits: dict[str, ParamLimit] = Field(default_factory=dict)
    translate_params: OneOrMore[str] = ()
    preset_tokens: dict[str, tuple[NonNegativeInt, NonNegativeInt]] = Field(default_factory=dict)
    preset_disk: dict[str, Memory] = Field(default_factory=dict)
    departures: tuple[Departure, ...] = ()
    depends: OneOrMore[str] = ()
    assets: OneOrMore[str] = ()
    exclude: OneOrMore[str] = ()
    python: str | None = None
    env: dict[str, str] = Field(default_factory=dict)
    pass_env: OneOrMore[VariablePattern] = ()
    secrets: OneOrMore[VariablePattern] = ()
    resumes: bool = False
    resources: Resources = Resources()
    bidirectional: bool = False

    @property
    def commands(self) -> dict[str, Command]:
        """The commands that a run calls. They decide the system's files, so `export` is not among them."""
        commands = {
            "preflight": self.preflight,
            "train": self.train,
            "translate": self.translate,
            "lexicon": self.lexicon,
        }
        return {name: command for name, command in commands.items() if command}

    def for_export(self) -> "Manifest":
        """Return this manifest with `export` as a command, and with the excluded files that it names."""
        named = {os.path.normpath(word) for word in named_paths(self.export or ())}
        exclude = tuple(pattern for pattern in self.exclude if os.path.normpath(pattern) not in named)
        return _ExportManifest.model_construct(**dict(self)).model_copy(update={"exclude": exclude})

    @property
    def image_is_path(self) -> bool:
        """True if `image` is a SIF file or a folder. No name of a Docker image starts like a path."""
        return bool(self.image and (self.image.startswith((".", "/", "~")) or self.image.endswith(".sif")))

    @property
    def has_apptainer_image(self) -> bool:
        return self.image_is_path or (self.image or "").startswith(REGISTRY_PREFIX)

    @property
    def can_stop_at_lexicon(self) -> bool:
        return self.lexicon is not None and "until" in placeholders(self.train)

    @field_validator("contract")
    @classmethod
    def _known_contract(cls, contract: int) -> int:
        if contract != CONTRACT:
            raise ValueError(f"this version knows contract {CONTRACT}, not {contract}; upgrade umtbench")
        return contract

    @model_validator(mode="after")
    def _commands_can_be_filled(self) -> Self:
        if self.train is None and self.pretraining == "none":
            raise ValueError("the key 'train' is missing; only a system with `pretraining` may leave it out")
        if self.export and "output" not in placeholders(self.export):
            raise ValueError("export: the command needs {output}, the folder in which it writes its files")
        by_step = {"preflight": IN_PREFLIGHT, "train": IN_TRAIN, "export": IN_EXPORT}
        for step, command in self.for_export().commands.items():
            allowed = by_step.get(step, IN_TRANSLATE)
            for name in sorted(placeholders(command)):
                if name not in IN_TRAIN | IN_TRANSLATE:
                    hint = unknown("placeholder", name, allowed)
                    raise ValueError(f"{step}: {hint} (write {{{{{name}}}}} for literal braces)")
                if name not in allowed:
                    raise ValueError(f"{step}: {{{name}}} is not available to this command")
                if name in BITEXT_ONLY and self.supervision != "bitext":
                    raise ValueError(f"{step}: {{{name}}} exists only with `supervision: bitext`")
            if (
                self.bidirectional
                and "stage" in allowed
                and not placeholders(command) & {"src_lang", "trg_lang"}
            ):
                raise ValueError(f"{step}: a bidirectional system needs {{src_lang}} to know the direction")
        return self

    @model_validator(mode="after")
    def _secrets_are_inherited(self) -> Self:
        if both := self.env.keys() & set(self.secrets):
            raise ValueError(f"secrets: {min(both)} is also in `env`; keep its value out of this file")
        return self

    @model_validator(mode="after")
    def _names_are_declared(self) -> Self:
        for key, names in (("translate_params", self.translate_params), ("param_limits", self.param_limits)):
            for name in names:
                if name not in self.params:
                    raise ValueError(f"{key}: {unknown('parameter', name, self.params)}")
        for key, by_preset in (("preset_tokens", self.preset_tokens), ("preset_disk", self.preset_disk)):
            for name in by_preset:
                if name not in self.presets:
                    raise ValueError(f"{key}: {unknown('preset', name, self.presets)}")
        presets = {f"presets.{name}": values for name, values in self.presets.items()}
        papers = {f"departures.{index}.unless": one.unless for index, one in enumerate(self.departures)}
        for key, values in {"params": self.params, **presets, **papers}.items():
            try:
                self.conformed(values)
            except ValueError as error:
                raise ValueError(f"{key}: {error}") from None
        return self

    def departures_with(self, params: Params) -> list[str]:
        """Return the notes of the departures that apply with these values of all the parameters."""
        return [
            departure.note
            for departure in self.departures
            if not departure.unless or params | self.conformed(departure.unless) != params
        ]

    def conformed(self, values: Params) -> Params:
        """Check values against the declared parameters, and give each its default's type."""
        checked = {}
        for name, value in values.items():
            if name not in self.params:
                raise ValueError(unknown("parameter", name, self.params))
            try:
                checked[name] = conform(value, self.params[name])
                self.param_limits.get(name, ParamLimit()).check(checked[name])
            except ValueError as error:
                raise ValueError(f"{name}: {error}") from None
        return checked


class _ExportManifest(Manifest):
    @property
    def commands(self) -> dict[str, Command]:
        return super().commands | ({"export": self.export} if self.export else {})
