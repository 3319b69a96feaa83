"""The script that a language is usually written in, and the scripts that a text is in.

A script is named by its ISO 15924 code, such as Latn. The usual scripts are CLDR's "likely subtags".
"""

from collections.abc import Iterable
from functools import cache

import regex
from babel.core import Locale, get_global

# Crimean Tatar data sets are in Latin letters, where CLDR says Cyrillic. To CLDR the placeholders
# src, trg and tgt are real languages, and one of them is written in Hebrew letters.
_EXCEPTIONS = {"crh": "Latn", "src": None, "trg": None, "tgt": None}
# The modifiers of POSIX locales that name a script, as in sr@latin.
_MODIFIERS = {"latin": "latn", "iqtelif": "latn", "cyrillic": "cyrl", "devanagari": "deva"}
# Unicode has no script property for these codes, so each is matched by its parts.
_PARTS = {"Hans": ["Han"], "Jpan": ["Han", "Hira", "Kana"], "Kore": ["Han", "Hang"], "Hant": ["Han"]}


def usual_script(language: str) -> str | None:
    """The script that a code names, as `sr-Latn` does, or else the usual one. None if it is not known."""
    code, *subtags = (_MODIFIERS.get(part, part) for part in regex.split("[-_.@]", language.lower()))
    for subtag in subtags:
        if len(subtag) == 4 and subtag.title() in Locale("en").scripts:
            return subtag.title()
    if code in _EXCEPTIONS:
        return _EXCEPTIONS[code]
    if alias := get_global("language_aliases").get(code):  # For example, prs is fa_AF.
        return usual_script("_".join([alias, *subtags]))
    likely = get_global("likely_subtags")
    for key in [*(f"{code}_{region.upper()}" for region in subtags), code]:
        if key in likely and code != "und":  # und means "undetermined".
            return str(likely[key].split("_")[1])
    return None


def have_different_scripts(languages: Iterable[str]) -> bool:
    """True if the languages are known to be written in different scripts."""
    return len(set(map(usual_script, languages)) - {None}) > 1


def script_shares(lines: Iterable[str]) -> dict[str, float]:
    """The share of a text's letters that is in each script. Jpan and Kore include Han."""
    import numpy as np  # It is slow to import, and `bench --help` loads this module.

    by_code = np.bincount(np.frombuffer("".join(lines).encode("utf-32-le", "surrogatepass"), "<u4"))
    counts = {chr(code): int(by_code[code]) for code in np.flatnonzero(by_code).tolist()}
    letters = "".join(regex.findall(r"\p{L}", "".join(counts)))
    total = max(1, sum(map(counts.__getitem__, letters)))
    return {
        script: sum(counts[letter] for letter in pattern.findall(letters)) / total
        for script, pattern in letter_patterns().items()
    }


@cache
def letter_patterns() -> dict[str, regex.Pattern[str]]:
    """A pattern for the letters of each script. The order settles ties, so Korean text is Kore, not Hang."""
    scripts = {tag.split("_")[1] for tag in get_global("likely_subtags").values()}
    patterns = {}
    for script in dict.fromkeys(["Latn", *_PARTS, *sorted(scripts)]):
        parts = _PARTS.get(script, [script])
        try:
            patterns[script] = regex.compile("|".join(rf"\p{{Script={part}}}" for part in parts))
        except regex.error:  # A variant such as Fraktur, or a script that is newer than the regex package.
            continue
    return patterns
