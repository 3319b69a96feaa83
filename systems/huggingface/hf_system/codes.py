"""Telling a translation model its languages, in the way of its family."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from umtkit.errors import ToolkitError
from umtkit.prompting.languages import Language

# The tokens that name languages, by the class of the tokenizer. The group is the code.
_NLLB, _MBART = r"([a-z]{3}_[A-Z][a-z]{3})", r"([a-z]{2}_[A-Z]{2})"
_IN_BOTH_TEXTS = {"Nllb": _NLLB, "MBart": _MBART, "MBart50": _MBART, "M2M100": r"__([a-z]{2,3})__"}
_MARIAN_TAG, _MADLAD_TAG = r">>(\w+)<<", r"<2([a-z]{2,3}(?:_\w+)?)>"
_NEED_CODES = ("m2m_100", "nllb-moe", "seamless_m4t", "seamless_m4t_v2")


@dataclass(frozen=True)
class Direction:
    tag: str = ""  # text before each line
    first_token: int | None = None  # that the output must have
    start_token: int | None = None  # from which the decoder starts


def is_translation_model(config: Any, tokenizer: Any) -> bool:
    if _family(tokenizer) in (*_IN_BOTH_TEXTS, "Marian", "FSMT") or language_tokens(tokenizer):
        return True
    if config.model_type in _NEED_CODES or hasattr(tokenizer, "src_lang"):
        raise ToolkitError(
            f"the model needs language codes, and those of {type(tokenizer).__name__} are not supported; "
            "check its tokenizer_config.json, or write a system for it with `bench init`"
        )
    return False


def language_tokens(tokenizer: Any) -> dict[str, str]:
    """The token of each language code that the model has."""
    family = _family(tokenizer)
    if family == "M2M100":  # They are not always in its vocabulary.
        return dict(tokenizer.lang_code_to_token)
    pattern = re.compile(_IN_BOTH_TEXTS.get(family, _MARIAN_TAG if family == "Marian" else _MADLAD_TAG))
    return {match[1]: token for token in tokenizer.get_vocab() if (match := pattern.fullmatch(token))}


def set_direction(tokenizer: Any, source: str, target: str, overrides: Mapping[str, str]) -> Direction:
    """Set the tokenizer's source language, and return what else the model needs."""
    family, tokens = _family(tokenizer), language_tokens(tokenizer)
    if family in _IN_BOTH_TEXTS:
        tokenizer.src_lang = choose_code(source, tokens, overrides)
        token = tokenizer.convert_tokens_to_ids(tokens[choose_code(target, tokens, overrides)])
        return Direction(start_token=token) if family == "MBart" else Direction(first_token=token)
    if family == "FSMT":
        own_source, own_target = tokenizer.src_lang, tokenizer.tgt_lang
    else:
        own_source, own_target = (getattr(tokenizer, name, None) for name in ("source_lang", "target_lang"))
    _check_is(own_source, "from", source, overrides)
    if not tokens:
        _check_is(own_target, "into", target, overrides)
        return Direction()
    return Direction(tag=f"{tokens[choose_code(target, tokens, overrides)]} ")


def choose_code(language: str, codes: Collection[str], overrides: Mapping[str, str]) -> str:
    """The model's code for the same language in the same script, and for the same region if it has one."""
    remedy = f"to choose one of its codes, pass system.languages={language}=CODE"
    if language in overrides and overrides[language] not in codes:
        raise ToolkitError(
            f"the model has no code '{overrides[language]}'; it has {', '.join(sorted(codes))}"
        )
    if (written := overrides.get(language, language)) in codes:
        return written
    wanted = Language.of(language)
    related = {code: known for code in sorted(codes) if (known := Language.of(code)).base == wanted.base}
    if not related:
        raise ToolkitError(f"the model does not have the language '{language}'; {remedy}")
    fitting = [code for code, known in related.items() if known.script == wanted.script]
    if not fitting:
        raise ToolkitError(
            f"'{language}' is written in the script {wanted.script}, and the model has only "
            f"{', '.join(related)}; {remedy}"
        )

    def distance(code: str) -> tuple[bool, bool, bool]:
        # CLDR joins some languages that a model keeps apart, such as Twi and Akan.
        region, has_other_letters = related[code].region, not code.startswith(language[:2])
        return region != wanted.region, bool(region), has_other_letters

    return min(fitting, key=distance)


def _check_is(own: str | None, side: str, language: str, overrides: Mapping[str, str]) -> None:
    """A model of a group of languages, such as `roa` or `mul`, does not list them, and cannot be checked."""
    codes = (own or "").split("+")
    is_checkable = all(code != "mul" and Language.of(code).english_name for code in codes)
    wanted = Language.of(overrides.get(language, language)).base
    if is_checkable and wanted not in {Language.of(code).base for code in codes}:
        raise ToolkitError(
            f"the model translates {side} '{own}', and not {side} '{language}'; leave out this cell, "
            f"or pass system.languages={language}={codes[0]} to use the model all the same"
        )


def _family(tokenizer: Any) -> str:
    return type(tokenizer).__name__.partition("Tokenizer")[0]
