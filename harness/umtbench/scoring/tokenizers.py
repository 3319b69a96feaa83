"""The tokeniser that BLEU uses for each script, unless the user names one."""

from collections.abc import Iterable, Sequence
from itertools import chain

import regex

from umtbench.language.segmentation import UNSPACED
from umtbench.language.writing_systems import script_shares, usual_script

# The first three are sacreBLEU's defaults for these languages. It has no word tokeniser for the others.
_BY_SCRIPT = {
    **dict.fromkeys(["Hans", "Hant", "Hani"], "zh"),
    **dict.fromkeys(["Jpan", "Hira", "Kana"], "ja-mecab"),
    **dict.fromkeys(["Kore", "Hang"], "ko-mecab"),
    **dict.fromkeys(["Thai", "Khmr", "Laoo", "Mymr", "Tibt"], "char"),
}
_LETTER = regex.compile(rf"{UNSPACED.pattern}|\p{{Hangul}}")
_MIN_SHARE = 0.25  # of the letters. Technical text in any script is full of Latin names.
_MIN_SHARE_BESIDE_HAN = 0.1  # Japanese and Korean may be written with many Chinese characters.


def default_tokenizer(language: str | None, references: Iterable[Sequence[str]]) -> str | None:
    """None means sacreBLEU's default, 13a. References in a script that 13a cannot split overrule the code."""
    return _BY_SCRIPT.get(usual_script(language or "und") or "") or _BY_SCRIPT.get(
        _main_script(references) or ""
    )


def _main_script(references: Iterable[Sequence[str]]) -> str | None:
    """The references' script, if it is one that needs its own tokeniser."""
    text = "".join(chain.from_iterable(references))
    if text.isascii() or not _LETTER.search(text):
        return None
    shares = script_shares([text])
    for script in ("Jpan", "Kore"):
        if shares[script] - shares["Hans"] < _MIN_SHARE_BESIDE_HAN * shares[script]:
            shares[script] = 0
    script = max(_BY_SCRIPT, key=lambda script: shares.get(script, 0))
    return script if shares[script] >= _MIN_SHARE else None
