"""Finding the translation in a language model's reply, and counting the replies that held more or less.

A rule removes text only if the source cannot account for it. So a doubtful preamble stays in the output.
"""

import logging
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass

import regex
from anyascii import anyascii

from umtkit.stats import count

log = logging.getLogger(__name__)

_COURTESY = r"(?:sure|certainly|of course|okay|ok)[,.!]"
_HERE_IS = rf"(?:{_COURTESY} )?here(?: is|['’]s) "
# A model that is asked in English sometimes announces its translation in the target language.
_TRANSLATION = r"translat|tradu[ckizç]|übersetz|vertal|перев[оеё]д|अनुवाद|ترجم|翻[译訳譯]|번역"
_OFFER = regex.compile(rf"{_COURTESY} I\b.*\b(?:help|translate)\b.*", regex.I)
_REMARK = regex.compile(
    r"[(\[*_ ]*(?:note|explanation|alternative|literal|let me know|I hope|(?:this|the) translation|or\b|---)",
    regex.I,
)
_LABEL = regex.compile(r"(?P<head>[^:]+):[*_]*\s+(?P<rest>.+)", regex.S)
# These two are applied to text in Latin letters. The colon of 10:30 or of https:// separates nothing.
_SEPARATOR = regex.compile(r":(?![\d/])|(?<=\S) -+ |(?<=\w)--")
_SENTENCE_BREAK = regex.compile(r"[.!?|][\"')> ]*[A-Za-z]")
_QUOTATION = regex.compile(r"[\"“„«]([^\"“”„«»]+)[\"”“»]")
_SPEECH = regex.compile(r"^\p{Pd}|(?<!\w)['’]|['’](?!\w)|(?!['’])\p{Quotation_Mark}")
_BOLD = regex.compile(r"\*\*([^*]+)\*\*")
_FENCE = regex.compile(r"```\w*")


@dataclass(frozen=True)
class Reply:
    """What a model wrote for one line. `cut_off` says that it stopped at the token limit."""

    text: str
    cut_off: bool = False


@dataclass(frozen=True)
class Reading:
    translation: str
    had_preamble: bool
    had_several_lines: bool


def read_replies(
    sources: Sequence[str], replies: Sequence[Reply], languages: Iterable[str] = ()
) -> list[str]:
    """One line for each reply. The kinds of reply are counted in the job's figures, with a note for each.

    `languages` are the names that the prompt uses, which a model may repeat as a label: `English: ...`.
    """
    names = tuple(languages)
    pairs = list(zip(sources, replies, strict=True))
    # If the chat template opens the reasoning, a reply that is cut off in it has no tag at all.
    starts_in_reasoning = any(
        "</think>" in reply.text and "<think>" not in reply.text and "</think>" not in source
        for source, reply in pairs
    )
    opening = "<think>" if starts_in_reasoning else ""
    readings = [
        read_reply(source, opening + reply.text if reply.cut_off else reply.text, names)
        for source, reply in pairs
    ]
    kinds = {
        "replies_with_preamble": (
            sum(reading.had_preamble for reading in readings),
            "began with a preamble, which was removed",
        ),
        "replies_with_several_lines": (
            sum(reading.had_several_lines for reading in readings),
            "had several lines, of which those after the translation were removed",
        ),
        "replies_empty": (
            sum(not reading.translation for reading in readings),
            "held no translation, and are scored as blank lines",
        ),
        "replies_cut_off": (
            sum(reply.cut_off for reply in replies),
            "were cut off at the token limit, and are scored as they are",
        ),
    }
    for figure, (number, description) in kinds.items():
        count(figure, number)
        if number:
            log.warning("%d of %d replies %s.", number, len(replies), description)
    return [reading.translation for reading in readings]


def read_reply(source: str, text: str, languages: Sequence[str] = ()) -> Reading:
    # JSON can carry half of a surrogate pair, which UTF-8 cannot.
    text = _without_reasoning(source, text.encode(errors="ignore").decode())
    lines = [line for line in map(str.strip, text.split("\n")) if line]
    if "```" not in source:
        lines = [line for line in lines if not _FENCE.fullmatch(line)]
    if not lines:
        return Reading("", had_preamble=False, had_several_lines=False)

    body = lines
    while (shorter := _without_opening_lines(source, body, languages)) != body:
        body = shorter
    body = [_without_label(source, body[0], languages), *body[1:]]
    had_preamble = body != lines
    paragraph_starts = {line.strip() for line in regex.findall(r"\n\s*\n(.+)", text)}
    translation = _joined(source, body, paragraph_starts)
    if "*" not in source and (bold := _BOLD.fullmatch(translation)):
        translation = bold[1].strip()
    # Translators do add quotation marks to speech, so these are removed only together with a preamble.
    if had_preamble and not _SPEECH.search(source.strip()) and (quoted := _QUOTATION.fullmatch(translation)):
        translation = quoted[1].strip()
    return Reading(translation, had_preamble, had_several_lines=len(body) > 1)


def _without_reasoning(source: str, text: str) -> str:
    """Some chat templates write `<think>` themselves, and a reply that is cut off has no `</think>`."""
    if text.count("</think>") > source.count("</think>"):
        # The reasoning may quote the source, so count the source's own tags from the end.
        return "</think>".join(text.split("</think>")[-1 - source.count("</think>") :])
    return "" if text.lstrip().startswith("<think>") and "<think>" not in source else text


def _without_opening_lines(source: str, lines: list[str], languages: Sequence[str]) -> list[str]:
    """Remove whole lines that announce the translation, or that repeat the source under a label."""
    if len(lines) > 2 and _OFFER.fullmatch(lines[0]) and regex.match(_HERE_IS, lines[1], regex.I):
        lines = lines[1:]
    if len(lines) > 1 and any(lines[0] == f"{name}: {source.strip()}" for name in languages):
        lines = lines[1:]
    if len(lines) > 1 and _is_title(source, lines[0], lines[1], languages):
        return lines[1:]
    if len(lines) > 1 and _ends_in_colon(lines[0]):
        head = lines[0].strip("*_#:： ")
        certain = _is_announcement(head, languages) or (len(source) > 20 and source.strip() in head)
        # Any other line about a translation is a preamble only if no colon of the source can explain it.
        likely = regex.search(_TRANSLATION, head, regex.I) and not _SEPARATOR.search(anyascii(source))
        rest = "" if _REMARK.match(lines[1]) else lines[1]
        # A colon inside the source rarely ends a line of the reply, so it needs a word for translation too.
        possible = _ends_in_colon(source) or head in languages or regex.search(_TRANSLATION, source, regex.I)
        if (certain or likely) and not (possible and _source_explains(source, head, rest)):
            return lines[1:]
    return lines


def _is_title(source: str, line: str, following: str, languages: Sequence[str]) -> bool:
    """Whether a line is only a courtesy such as `Sure!`, or a heading such as `### Translation`."""
    if _ends_in_colon(line) or _REMARK.match(following):
        return False
    head = line.strip("*_# ")
    if regex.fullmatch(_COURTESY, head, regex.I):
        start = regex.match(r"[^,.!?]*", anyascii(source).strip("\"'<>- "))
        # A source that opens with a few words and a pause, as in `Bien sûr !`, explains a courtesy.
        return start is not None and len(start[0].split()) > 2
    return head != line and not regex.search(r"[*_#]", source) and _is_announcement(head, languages)


def _without_label(source: str, line: str, languages: Sequence[str]) -> str:
    if label := _LABEL.fullmatch(line):
        head = label["head"].strip("*_# ")
        if _is_announcement(head, languages) and not _source_explains(source, head, label["rest"]):
            return label["rest"]
    return line


def _is_announcement(head: str, languages: Sequence[str]) -> bool:
    language = "|".join(map(regex.escape, languages)) or "(?!)"
    forms = (
        rf"{_HERE_IS}.*\b(?:translat(?:ion|ed)|(?:in|into) (?:{language}))\b.*",
        rf"(?:{_COURTESY} )?(?:the |my )?(?:(?:{language}) )?(?:translation|translated (?:text|sentence))"
        rf"(?: (?:in|into|to) (?:{language})| \((?:{language})\)|(?: (?:of|from) .*)? (?:is|would be))?",
        rf"(?:in )?(?:{language})",
    )
    return bool(regex.fullmatch("|".join(forms), head, regex.I))


def _source_explains(source: str, head: str, rest: str) -> bool:
    """Whether `head` may translate the start of the source, as `Translation:` does `Traduction :`."""
    source, rest = anyascii(source), anyascii(rest)
    first = _SEPARATOR.search(source)
    if not first or first.start() > 2 * len(anyascii(head)) + 5:
        return False
    return len(_SEPARATOR.findall(rest)) < len(_SEPARATOR.findall(source))


def _joined(source: str, lines: list[str], paragraph_starts: Container[str]) -> str:
    """The first line, and as many more as the source needs. A model may put each sentence on its own line."""
    translation = lines[0]
    for line in lines[1:]:
        announces_more = _ends_in_colon(translation) and not (_ends_in_colon(source) or _REMARK.match(line))
        if not announces_more and not _continues(source, translation, line, line in paragraph_starts):
            break
        translation = f"{translation} {line}"
    return translation


def _continues(source: str, kept: str, line: str, starts_paragraph: bool) -> bool:
    """Lengths are compared in Latin letters, in which a text and its translation are about equally long."""
    source, kept, line = (anyascii(text).strip() for text in (source, kept, line))
    if 3 * len(kept) < len(source):
        return True
    if _REMARK.match(line):
        return False
    if starts_paragraph and len(_SENTENCE_BREAK.findall(kept)) >= len(_SENTENCE_BREAK.findall(source)):
        return False
    # With the line, the ratio of the two lengths is nearer to 1.
    return len(kept) * (len(kept) + 1 + len(line)) < len(source) ** 2


def _ends_in_colon(text: str) -> bool:
    return text.strip().rstrip("*_").endswith((":", "："))
