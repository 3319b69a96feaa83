"""Finding the language that a user's code means, among the languages that a data set has."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from babel.core import get_global

from umtbench.language.codes import base_language, subtags
from umtbench.language.writing_systems import usual_script

# Data sets write "no" for Bokmål, and "Hang" for ordinary Korean text.
_SAME = {"no": "nb", "Hang": "Kore"}
# The modifiers of POSIX locales that name a script, as in sr@latin.
_SCRIPT_MODIFIERS = {"latin", "cyrillic", "devanagari"}


class _Variant(NamedTuple):
    language: str
    script: str | None
    others: frozenset[str]
    """Subtags that are neither a script nor a region, such as `valencia`."""
    region: str | None


def matching_codes(code: str, available: Iterable[str]) -> list[str]:
    """The available codes that fit `code` best. Several mean that it is ambiguous.

    A match has the same language and script. The same region is best, then the wider region that CLDR
    gives (es-419 for es-MX), then no region, and then the language's usual region.
    """
    available = list(available)
    if exact := [other for other in available if subtags(other) == subtags(code)]:
        return exact
    wanted = _parse(code)
    matches = [other for other in related_codes(code, available) if _parse(other)[:3] == wanted[:3]]
    # CLDR merges a few languages that data sets keep apart, such as Akan and Twi.
    matches = [other for other in matches if subtags(other)[0] == subtags(code)[0]] or matches
    for region in _preferred_regions(wanted):
        if best := [other for other in matches if _parse(other).region == region]:
            return best
    return matches


def related_codes(code: str, available: Iterable[str]) -> list[str]:
    """The available codes of the same language, in any script and region."""
    language = _language(code)
    return [other for other in available if _language(other) == language]


def _language(code: str) -> str:
    """CLDR's language. It writes a few languages with a region, as in fa_AF for Dari, and these keep it."""
    first, *rest = subtags(code)
    language = base_language(code)
    names = [get_global("language_aliases").get(first), *(f"{language}_{part.upper()}" for part in rest)]
    return next((name for name in names if name in _regional_languages()), _SAME.get(language, language))


@cache
def _regional_languages() -> frozenset[str]:
    return frozenset(name for name in get_global("language_aliases").values() if name[-2:].isupper())


def _parse(code: str) -> _Variant:
    script = usual_script(code)
    rest = set(subtags(code)[1:]) - _SCRIPT_MODIFIERS - {(script or "").lower()}
    regions = {part for part in rest if len(part) == 2 or part.isdigit()}
    region = min(regions).upper() if regions else None
    return _Variant(_language(code), script and _SAME.get(script, script), frozenset(rest - regions), region)


def _preferred_regions(wanted: _Variant) -> list[str | None]:
    likely = get_global("likely_subtags")
    parent = get_global("parent_exceptions").get(f"{wanted.language}_{wanted.region}", "")
    usual = likely.get(f"{wanted.language}_{wanted.script}") or likely.get(wanted.language, "")
    return [wanted.region, parent.partition("_")[2], None, usual.rpartition("_")[2]]
