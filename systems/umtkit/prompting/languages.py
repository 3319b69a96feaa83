"""Languages by any of their codes, and their English names. The facts are CLDR's."""

from collections.abc import Iterable
from dataclasses import dataclass

import regex
from babel.core import Locale, get_global

from umtkit.errors import ToolkitError

_POSIX_SCRIPTS = {"latin": "Latn", "cyrillic": "Cyrl", "devanagari": "Deva"}  # as in sr@latin
_NO_REGION = "XX"  # mBART's, as in en_XX
# CLDR lacks these aliases. NLLB has the first three codes, and M2M has the last two.
_ALIASES = {"pbt": "ps", "quy": "qu", "fuv": "ff", "no": "nb", "ns": "nso"}


@dataclass(frozen=True)
class Language:
    base: str
    script: str  # the usual one, if the code names none
    region: str  # empty, if the code names none

    @staticmethod
    def of(code: str) -> "Language":
        """Read a code such as de, deu, deu_Latn, pt-BR or sr@latin."""
        written, *subtags = regex.split("[-_@]", code.lower())
        alias = get_global("language_aliases").get(written, written)
        base, *implied = alias.split("_")
        base = _ALIASES.get(base, base)
        tags = [_POSIX_SCRIPTS.get(tag, tag) for tag in subtags] + implied
        script = next((tag.title() for tag in tags if len(tag) == 4), "")
        region = next((tag.upper() for tag in tags if len(tag) == 2 or tag.isdigit()), "")
        region = "" if region == _NO_REGION else region
        return Language(base, script or _usual_script(base, region), region)

    @property
    def english_name(self) -> str | None:
        english = Locale("en")
        if self.base not in english.languages:
            return None
        name = str(english.languages[self.base])
        if self.base == "zh":  # Neither script can be taken for granted.
            return str(english.languages.get(f"zh_{self.script}", name))
        if self.script != _usual_script(self.base) and self.script in english.scripts:
            return f"{name} ({english.scripts[self.script]} script)"
        return str(english.languages.get(f"{self.base}_{self.region}", name))


def _usual_script(base: str, region: str = "") -> str:
    likely = get_global("likely_subtags")
    usual = likely.get(f"{base}_{region}") or likely.get(base)
    return str(usual.split("_")[1]) if usual else ""


def read_overrides(entries: Iterable[str]) -> dict[str, str]:
    """Read the parameter `languages`, which says what the model calls a language."""
    overrides = {}
    for entry in entries:
        code, _, name = (part.strip() for part in entry.partition("="))
        if not code or not name:
            raise ToolkitError(f"system.languages: write '{entry}' as CODE=NAME, as in gsw=Swiss German")
        overrides[code] = name
    return overrides


def name_in_prompt(code: str, overrides: dict[str, str]) -> str:
    if name := overrides.get(code) or Language.of(code).english_name:
        return name
    raise ToolkitError(
        f"the prompt needs the English name of the language '{code}'; pass system.languages='{code}=NAME'"
    )
