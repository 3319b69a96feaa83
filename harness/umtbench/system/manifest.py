"""`system.yaml`, as a typed model."""

import os
import re
from collections.abc import Collection, Iterable
from fnmatch import fnmatchcase
from typing import Annotated, ClassVar, Literal, Self

from pydantic import AfterValidator, Field, NonNegativeInt, ValidationInfo, field_validator, model_validator

from umtbench.common.config import Config, OneOrMore
from umtbench.common.errors import InputError
from umtbench.common.names import escaped, listed, unknown
from umtbench.common.units import Duration, Memory
from umtbench.system.command import (
    BITEXT_ONLY,
    IN_EXPORT,
    IN_PREFLIGHT,
    IN_TRAIN,
    IN_TRANSLATE,
    TRAINING_TEXTS,
    Command,
    named_paths,
    placeholders,
)
from umtbench.system.params import ParamLimit, Params, conform

CONTRACT = 1
REGISTRY_PREFIX = "docker://"
_WILDCARD = re.compile(r"[*?[]")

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
    gpus: NonNegativeInt | Literal["auto"] = 0
    """`auto` is one GPU if the machine has one."""
    memory: Memory | None = None
    time: Duration | None = None


class Departure(Config):
    """A way in which a system differs from the paper that it follows."""

    note: str = Field(min_length=1)
    unless: Params = Field(default_factory=dict)
    """The paper's values. There is no departure if the parameters have all of them."""


class WeightsSpec(Config):
    """Which parameter names a system's pretrained model, and which of the model's files the system reads."""

    HIDDEN: ClassVar[tuple[str, ...]] = (".*", "*/.*")
    """These are left out, because they differ between a clone, a download and a copy of one model."""

    param: str
    files: OneOrMore[str] = Field(("*",), min_length=1)
    fallback: dict[str, str] = Field(default_factory=dict)
    """A pattern of `files` -> the pattern that takes its place in a model that has no such file."""

    @field_validator("fallback")
    @classmethod
    def _replaces_patterns(cls, fallback: dict[str, str], info: ValidationInfo) -> dict[str, str]:
        for pattern in fallback:
            if pattern not in info.data.get("files", fallback) or not _WILDCARD.search(pattern):
                raise ValueError(f"'{pattern}' must be one of `files`, and have a wildcard such as *")
        cls._are_inside_the_model(tuple(fallback.values()))
        return fallback

    @field_validator("files")
    @classmethod
    def _are_inside_the_model(cls, files: tuple[str, ...]) -> tuple[str, ...]:
        for pattern in files:
            if any(not part or part.startswith(".") for part in pattern.split("/")):
                raise ValueError(
                    f"'{pattern}' must name files inside the model that are not hidden, "
                    "as in config.json, *.safetensors or onnx/*"
                )
        return files

    def patterns_for(self, names: Collection[str]) -> list[str]:
        """Return `files`, and the fallbacks that a model with these files needs."""
        lacking = (key for key in self.fallback if not any(fnmatchcase(name, key) for name in names))
        return [*self.files, *(self.fallback[key] for key in lacking)]

    def matching(self, names: Iterable[str]) -> list[str]:
        def matches(name: str, patterns: Iterable[str]) -> bool:
            return any(fnmatchcase(name, pattern) for pattern in patterns)

        visible = [name for name in names if not matches(name, self.HIDDEN)]
        patterns = self.patterns_for(visible)
        return sorted(name for name in visible if matches(name, patterns))

    def select(self, names: Iterable[str], model: str) -> list[str]:
        """Return the matching files of a model. Each entry of `files` that has no wildcard must exist."""
        present = sorted(name for name in names if not name.startswith("."))
        if not present:
            raise InputError(f"{model} has no files")
        chosen = self.matching(present)
        missing = [name for name in self.files if name not in chosen and not _WILDCARD.search(name)]
        if missing or not chosen:
            has = listed([escaped(name) for name in present])
            raise InputError(
                f"{model} has no {', '.join(missing or self.files)}, which the system needs; it has {has}"
            )
        return chosen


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
    text_params: OneOrMore[str] = ()
    seed_params: OneOrMore[str] = ()
    preset_tokens: dict[str, tuple[NonNegativeInt, NonNegativeInt]] = Field(default_factory=dict)
    preset_disk: dict[str, Memory] = Field(default_factory=dict)
    departures: tuple[Departure, ...] = ()
    depends: OneOrMore[str] = ()
    assets: OneOrMore[str] = ()
    weights: WeightsSpec | None = None
    exclude: OneOrMore[str] = ()
    python: str | None = None
    env: dict[str, str] = Field(default_factory=dict)
    pass_env: OneOrMore[VariablePattern] = ()
    secrets: OneOrMore[VariablePattern] = ()
    network: bool = False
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

    def takes_seed(self, name: str) -> bool:
        return "seed" in placeholders(self.commands.get(name))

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
                if name not in IN_TRAIN | IN_TRANSLATE | IN_PREFLIGHT:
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
    def _weights_are_declared(self) -> Self:
        users = [
            step for step, words in self.for_export().commands.items() if "weights" in placeholders(words)
        ]
        if self.weights is None:
            if users:
                raise ValueError(f"{users[0]}: {{weights}} needs the key `weights`, as in {{param: model}}")
            return self
        param = self.weights.param
        if self.pretraining == "none":
            raise ValueError(
                "weights: a system with weights is pretrained, so set `pretraining` to monolingual or "
                "parallel-or-unknown"
            )
        if param not in self.params:
            raise ValueError(f"weights.param: {unknown('parameter', param, self.params)}")
        if not isinstance(self.params[param], str):
            raise ValueError(
                f"params: {param}: the default must be a name on the hub, a folder, or empty text"
            )
        if not users:
            raise ValueError("weights: no command has {weights}, the folder that holds them")
        if "train" in users and param in self.translate_params:
            raise ValueError(f"translate_params: `train` has {{weights}}, so it depends on {param}")
        return self

    @model_validator(mode="after")
    def _secrets_are_inherited(self) -> Self:
        if both := self.env.keys() & set(self.secrets):
            raise ValueError(f"secrets: {min(both)} is also in `env`; keep its value out of this file")
        return self

    @model_validator(mode="after")
    def _names_are_declared(self) -> Self:
        for key in ("translate_params", "text_params", "seed_params", "param_limits"):
            for name in getattr(self, key):
                if name not in self.params:
                    raise ValueError(f"{key}: {unknown('parameter', name, self.params)}")
        if unseen := set(self.text_params) & set(self.translate_params):
            raise ValueError(f"text_params: `train` does not see {min(unseen)}, which is in translate_params")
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

    def needs_text(self, params: Params) -> bool:
        """True if `train` reads training text, with these values of all the parameters."""
        is_wanted = not self.text_params or any(params[name] for name in self.text_params)
        return is_wanted and bool(placeholders(self.train) & TRAINING_TEXTS)

    def needs_seed(self, params: Params) -> bool:
        """True if a command uses the seed, with these values of all the parameters."""
        is_wanted = not self.seed_params or any(params[name] for name in self.seed_params)
        return is_wanted and any(map(self.takes_seed, self.commands))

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
