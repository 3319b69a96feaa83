"""Telling a row of headings from a row of text."""

from collections.abc import Sequence

import regex

from umtbench.language.codes import base_language, language_named

NOT_TEXT = regex.compile(r"(?:.*_|doc|seg|u)?id|index|url|domain|date|timestamp", regex.IGNORECASE)
"""The names of columns and fields that describe a sentence."""

_MAX_LENGTH = 40
_WORDS = (
    "source|src|input|original|target|trg|tgt|reference|ref|gold|label|translation|"
    "hypothesis|hyp|output|prediction|pred|mt|candidate|generated|response|system|"
    "text|sentence|segment|line|word|term|id|docid|doc|document|index|lang|language"
)
_USUAL_WORD = regex.compile(rf"(?<!\p{{L}})({_WORDS})s?(?!\p{{L}})[ _]?(\d*)")
_REMARK = regex.compile(r"[(\[][^()\[\]]*[)\]]")
_TEXT = regex.compile(r"\p{Sentence_Terminal}$|^\d+$")


def heading_language(field: str, languages: Sequence[str]) -> str | None:
    """The language that a heading names, as `French`, `fr-CA`, `text_fr` and `Source (fr)` do."""
    return next(filter(None, (language_named(name, languages) for name in heading_names(field))), None)


def heading_names(field: str) -> list[str]:
    """The parts of a heading that could be a language's code or name."""
    if len(text := field.strip().lower()) > _MAX_LENGTH:
        return []
    outside = _USUAL_WORD.sub("", _REMARK.sub("", text)).strip(" _-:")
    return [outside] if outside else [remark[1:-1] for remark in _REMARK.findall(text)]


def meaning(field: str, languages: Sequence[str]) -> str | None:
    """A value that is the same for headings that say the same. None if the field is not a usual heading."""
    text = field.strip().lower()
    if language := heading_language(field, languages):
        # Many short words are the code of some language, as `non` and `no` are.
        is_other_code = len(text) <= 3 and languages[1:] and language not in map(base_language, languages)
        return None if is_other_code else language
    is_usual = len(text) <= _MAX_LENGTH and not _USUAL_WORD.sub("", _REMARK.sub("", text)).strip(" _-:")
    words = " ".join(map("".join, _USUAL_WORD.findall(text)))
    return words if is_usual and words else None


def are_headings(fields: Sequence[str], languages: Sequence[str]) -> bool:
    """True if two fields are headings with different meanings, and none is a sentence or a number.

    So `French, English` are headings, and `anglais, English` is a word with its translation.
    """
    filled = [field.strip() for field in fields if field.strip()]
    if not filled or any(len(field) > _MAX_LENGTH or _TEXT.search(field) for field in filled):
        return False
    return len({meaning(field, languages) for field in filled} - {None}) >= min(2, len(filled))
