"""Removing markup from programs' messages, and finding messages that are not plain language."""

import html
import re

_TAG = re.compile(r"</?(?:b|i|u|s|em|tt|big|small|sub|sup|span|emph|ahelp)(?:\s[^<>]*)?>", re.IGNORECASE)
_LINE_BREAK = re.compile(r"<br ?/?>|</?(?:p|h[1-6])>|\\n", re.IGNORECASE)
_ENTITY = re.compile(r"&(?:amp|lt|gt|quot|apos|#\d+);")
_BULLET = re.compile(r"^[ \t]*[*•-][ \t]+", re.MULTILINE)

# Languages in other scripts add the accelerator (the shortcut key) in brackets.
_APPENDED_ACCELERATOR = re.compile(r" ?\( ?(?:[_~] ?\w|\w[_~]) ?\)")
_ACCELERATOR = re.compile(r"[_~](?=[^\s_~)])")
_LABEL_WORDS = 15

_WESNOTH_CONTEXT = re.compile(r"^[^^\n]*\^")
_WESNOTH_HELP = re.compile(r"<(ref|bold|italic|header|format)>[^<]*?text='((?:\\.|[^'\\])*)'[^<]*</\1>")
_FREECIV_QUALIFIER = re.compile(r"^\?[^:\n]*:")
_FREECIV_TAG = re.compile(r"\[/[bciusl]\]|\[[bius]\]|\[[cl] \w+=[^\]]*\]")

_PLACEHOLDER = re.compile(
    r"""
    %[-+#.\d]*[^\W_]            # %s, %2d, %1$s, %1, %NAME
    | \$[\w({]                  # $name, $1, $(ARG1)
    | \#\w+\# | (?<!\w)\#\d     # LibreOffice's #name# and #1
    | \{[A-Z_]+\}               # Wesnoth's macros
    """,
    re.VERBOSE,
)
_DRAWING = re.compile(r"[\\/|_]{3}")


def libreoffice(message: str) -> str:
    return _plain(_without_accelerator(message.replace("%PRODUCTNAME", "LibreOffice")))


def wesnoth(message: str) -> str:
    message = _WESNOTH_HELP.sub(lambda tag: tag[2].replace("\\'", "'"), message)
    return _plain(_WESNOTH_CONTEXT.sub("", message))


def freeciv(message: str) -> str:
    message = _FREECIV_TAG.sub("", _FREECIV_QUALIFIER.sub("", message))
    return _plain(_without_accelerator(message))


def has_placeholder(message: str) -> bool:
    """True if the program fills in a part of the message.

    Such a message is left out: without its placeholder it is ungrammatical, and with it any system that
    copies unknown words earns BLEU.
    """
    return _PLACEHOLDER.search(message.replace("%%", "")) is not None


def is_drawing(message: str) -> bool:
    """True for a drawing in text, such as the map grids in Freeciv's help."""
    return _DRAWING.search(message) is not None


def _plain(message: str) -> str:
    message = _TAG.sub("", _LINE_BREAK.sub("\n", message))
    return _BULLET.sub("", _ENTITY.sub(lambda entity: html.unescape(entity[0]), message))


def _without_accelerator(message: str) -> str:
    message = _APPENDED_ACCELERATOR.sub("", message)
    # Only a short label has an accelerator, and only one. Other underscores belong to identifiers.
    if len(message.split()) <= _LABEL_WORDS and len(_ACCELERATOR.findall(message)) == 1:
        return _ACCELERATOR.sub("", message)
    return message
