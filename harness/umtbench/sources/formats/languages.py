"""Finding a side's language among those that a file names."""

from collections.abc import Mapping
from functools import lru_cache
from typing import TypeVar

from umtbench.common.errors import InputError
from umtbench.common.names import listed
from umtbench.language.codes import base_language, language_named, subtags
from umtbench.language.writing_systems import usual_script
from umtbench.sources.formats.request import Request

_MAX_LISTED = 12
_SAME_CODE, _SAME_LANGUAGE, _VARIANT, _OTHER_SCRIPT = range(4)

_Value = TypeVar("_Value")


@lru_cache(maxsize=1024)
def distance(wanted: str, found: str) -> int | None:
    """How far the code or name `found` is from the language `wanted`. None if it is another language.

    For `en`, the order is `en`, then `eng` or `English`, then `en-US`. For `en-GB`, `en-US` is no match.
    """
    if subtags(wanted) == subtags(found):
        return _SAME_CODE
    if {base_language(wanted), base_language(found)} == {"no", "nb"}:  # Most Norwegian text is Bokmål.
        return _VARIANT
    if base_language(wanted) != base_language(found):
        return _SAME_LANGUAGE if language_named(found, [wanted]) == base_language(wanted) else None
    regions = [{part for part in subtags(code)[1:] if len(part) != 4} for code in (wanted, found)]
    has_same_script = usual_script(wanted) == usual_script(found)
    if regions[0] == regions[1] and has_same_script:
        return _SAME_LANGUAGE
    if not subtags(wanted)[1:]:
        return _VARIANT if has_same_script else _OTHER_SCRIPT
    return _VARIANT if has_same_script and (regions[0] == regions[1] or not all(regions)) else None


def nearest(wanted: str, codes: list[str]) -> list[str]:
    """The codes that match `wanted` best. Several mean that the user has to choose."""
    distances = {code: far for code in codes if (far := distance(wanted, code)) is not None}
    return [code for code, far in distances.items() if far == min(distances.values())]


def no_such_language(request: Request, codes: list[str]) -> InputError:
    """The error for a file in which the side's language is missing, ambiguous or not given."""
    found = listed(sorted(codes), _MAX_LISTED)
    if request.language is None:
        return InputError(f"{request.name} has {found}; say which language to score, as language=CODE")
    if variants := nearest(request.language, codes):
        return InputError(f"{request.name} has {' and '.join(sorted(variants))}; choose one as `language`")
    return InputError(
        f"{request.name} has no '{request.language}' text: it has {found}; choose one as `language`"
    )


class LanguageChooser:
    """Takes one language from each unit of a file, where every unit names its own languages."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self._seen: dict[str, None] = {}
        self._used: set[str] = set()

    def choose(self, unit: Mapping[str, _Value]) -> _Value | None:
        """The unit's text in the nearest language. None if it has none, or two that are equally near."""
        self._seen |= dict.fromkeys(unit)
        codes = self._matches(list(unit))
        if len(codes) != 1:
            return None
        self._used.add(codes[0])
        return unit[codes[0]]

    def check(self) -> None:
        """After the last unit, refuse a file that lacks the language or has only several variants of it."""
        codes, wanted = self._matches(seen := list(self._seen)), self._request.language
        distances = {distance(wanted, code) for code in self._used} if wanted else set()
        if _OTHER_SCRIPT in distances and len(distances) > 1:
            raise InputError(
                f"{self._request.name} mixes {' and '.join(sorted(self._used))}, which have different "
                f"scripts; give one as `language`, as in {wanted}-{usual_script(wanted or '')}"
            )
        if seen and len(codes) != 1 and distances.isdisjoint({_SAME_CODE, _SAME_LANGUAGE}):
            raise no_such_language(self._request, seen)

    def _matches(self, codes: list[str]) -> list[str]:
        return nearest(self._request.language, codes) if self._request.language else codes


def wants_target(request: Request, source: str | None, target: str | None, columns: tuple[str, str]) -> bool:
    """Choose in a file of source texts and their translations, which may not declare their languages."""
    if request.column is not None:
        if str(request.column).lower() not in columns:
            raise InputError(f"{request.name} has no column '{request.column}', only {' and '.join(columns)}")
        return str(request.column).lower() == columns[1]
    if request.language is None:
        return True
    declared = [code for code in (source, target) if code]
    if matches := nearest(request.language, declared):
        if len(matches) > 1:
            raise no_such_language(request, declared)
        return matches[0] == target
    if len(declared) == 1:
        return not target
    cause = (
        f"has no '{request.language}' text: it has {source} and {target}" if declared else "names no language"
    )
    raise InputError(f"{request.name} {cause}; choose {' or '.join(columns)} as `column`")
