"""Writing systems: the one that a language usually has, and the one that a text is in."""

from collections import Counter
from collections.abc import Iterable

import regex

# The usual script of languages not written in Latin letters. A subtag, as in sr-Latn, overrides it.
_SCRIPTS = {
    "Arab": "ar ara arb ckb fa fas ps pus sd ug ur urd",
    "Armn": "hy hye",
    "Beng": "as asm bn ben",
    "Cyrl": "ba be bel bg bul cv kk kaz ky kir mk mkd mn mon ru rus sah sr srp tg tgk tt tat uk ukr",
    "Deva": "bho hi hin mai mr mar ne nep npi sa san",
    "Ethi": "am amh ti tir",
    "Geor": "ka kat",
    "Grek": "el ell",
    "Gujr": "gu guj",
    "Guru": "pa pan",
    "Hans": "cmn yue zh zho",
    "Hebr": "he heb yi yid",
    "Jpan": "ja jpn",
    "Khmr": "km khm",
    "Knda": "kn kan",
    "Kore": "ko kor",
    "Laoo": "lo lao",
    "Mlym": "ml mal",
    "Mymr": "my mya",
    "Orya": "or ori",
    "Sinh": "si sin",
    "Taml": "ta tam",
    "Telu": "te tel",
    "Thai": "th tha",
    "Tibt": "bo bod dz dzo",
}
_MIXED = {"Hans": ["Han"], "Hant": ["Han"], "Jpan": ["Han", "Hira", "Kana"], "Kore": ["Han", "Hang"]}


def script_of(language: str) -> str:
    """The ISO 15924 code of a language's script; Latin where it is not known."""
    code, *subtags = language.replace("_", "-").split("-")
    named = [subtag.title() for subtag in subtags if len(subtag) == 4 and subtag.isalpha()]
    usual = [script for script, codes in _SCRIPTS.items() if code.lower() in codes.split()]
    return (*named, *usual, "Latn")[0]


def script_shares(lines: Iterable[str]) -> dict[str, float]:
    """Each known script's share of the text's letters. Jpan and Kore include Han."""
    letters = Counter(regex.findall(r"\p{L}", "\n".join(lines)))
    shares = {}
    for script in ("Latn", *_SCRIPTS, "Hant"):
        pattern = regex.compile("|".join(rf"\p{{Script={part}}}" for part in _MIXED.get(script, [script])))
        shares[script] = sum(n for letter, n in letters.items() if pattern.match(letter)) / max(
            1, letters.total()
        )
    return shares
