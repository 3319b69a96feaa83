"""How many tokens a translation may need, and where to divide a line that is too long."""

from collections.abc import Callable, Sized

import regex
from babel.core import Locale, UnknownLocaleError

from umtkit.prompting.languages import Language

_RATIO_IF_UNKNOWN = 4.0
_BOUNDARIES = (r"\p{Sentence_Terminal}\s+|[。！？]", r"\p{Terminal_Punctuation}\s+", r"\s+", r"\X", r"(?s).")


def token_ratio(source: str, target: str, tokenize: Callable[[str], Sized]) -> float:
    """Estimate the target's tokens for each token of the source. The result is at least 1.

    A tokenizer that was made for English needs up to ten times as many for another script. CLDR's names of
    countries serve as a parallel text.
    """
    names = _names_of_countries(source), _names_of_countries(target)
    if not names[1]:
        return _RATIO_IF_UNKNOWN
    names = names[0] or _names_of_countries("en"), names[1]
    shared = sorted(names[0].keys() & names[1].keys())
    in_source, in_target = (len(tokenize(" ".join(side[code] for code in shared))) for side in names)
    return max(1.0, in_target / max(in_source, 1))


def _names_of_countries(code: str) -> dict[str, str]:
    language = Language.of(code)
    try:
        return dict(Locale.parse(f"{language.base}_{language.script}").territories)
    except (UnknownLocaleError, ValueError):
        return {}


def halves(line: str) -> tuple[str, str]:
    """Divide a stripped line of two or more characters: after a sentence if possible, and near its middle."""
    for boundary in _BOUNDARIES:
        if places := [match.end() for match in regex.finditer(boundary, line) if match.end() < len(line)]:
            break
    place = min(places, key=lambda end: abs(2 * end - len(line)))
    return line[:place].strip(), line[place:].strip()
