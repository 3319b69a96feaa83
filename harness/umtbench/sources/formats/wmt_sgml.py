"""The SGML of NIST's and WMT's test sets up to 2020. It is not XML: segments hold bare & and < signs."""

import html
import re
from collections.abc import Iterator
from html.parser import HTMLParser
from typing import IO

from umtbench.common.errors import InputError
from umtbench.language.codes import language_named
from umtbench.sources.formats.plain import plain_lines
from umtbench.sources.formats.request import Request, Segment
from umtbench.sources.formats.wmt import Kind, TestSetBuilder, Version

_KINDS: dict[str, Kind] = {"srcset": "src", "refset": "ref", "tstset": "hyp"}
# Only whole references are replaced. html.unescape alone would also change ?a=1&copy=2.
_REFERENCE = re.compile(r"&(?:amp|lt|gt|quot|apos|#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6});")
_CDATA = re.compile(r"<!\[CDATA\[(.*)\]\]>", re.DOTALL)
_SEGMENT_TAG = re.compile(r"</?seg[\s>]", re.IGNORECASE)


def read_wmt_sgml(stream: IO[bytes], request: Request) -> Iterator[Segment]:
    parser = _Parser(request)
    try:
        parser.feed("\n".join(plain_lines(stream, request)))
    except AssertionError as error:  # HTMLParser's error for a declaration that it does not know.
        raise parser.error_here(str(error)) from None
    if parser.open_elements or parser.rawdata.strip():
        raise parser.error_here("the file ends before its last closing tag, so it may be cut off")
    return parser.builder.segments()


class _Parser(HTMLParser):
    CDATA_CONTENT_ELEMENTS = ("seg",)  # type: ignore[misc]

    def __init__(self, request: Request) -> None:
        super().__init__(convert_charrefs=False)
        self.builder = TestSetBuilder(request)
        self.open_elements: dict[str, dict[str, str | None]] = {}
        """The attributes of the current set, document and segment."""
        self._request = request
        self._kind: Kind = "src"
        self._content: list[str] = []
        self._sets = 0
        self._sets_with: dict[tuple[str | None, ...], dict[int, int]] = {}

    def error_here(self, cause: str) -> InputError:
        return InputError(f"{self._request.name}, line {self.getpos()[0]}: not valid SGML: {cause}")

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in _KINDS:
            self._kind, self._sets = _KINDS[tag], self._sets + 1
        if tag in (*_KINDS, "doc", "seg"):
            self.open_elements["set" if tag in _KINDS else tag] = dict(attrs)
            self._content = []

    def handle_data(self, data: str) -> None:
        if "seg" in self.open_elements:
            self._content.append(data)

    def handle_endtag(self, tag: str) -> None:
        if tag == "seg":
            self._add_segment()
        self.open_elements.pop("set" if tag in _KINDS else tag, None)
        if tag in _KINDS:
            self.open_elements.pop("doc", None)

    def _add_segment(self) -> None:
        text = "".join(self._content).strip()
        if "seg" not in self.open_elements or _SEGMENT_TAG.search(text):
            raise self.error_here("a <seg> and its </seg> do not pair up")
        if literal := _CDATA.fullmatch(text):
            text = literal[1]
        else:
            text = _REFERENCE.sub(lambda reference: html.unescape(reference[0]), text)
        test_set, document = (self.open_elements.get(name, {}) for name in ("set", "doc"))
        names = [test_set.get("refid"), test_set.get("sysid"), document.get("sysid")]
        distinct = dict.fromkeys(name for name in names if name and name != "ref")
        # Two sets that give the same document are two translations, even under one name.
        sets = self._sets_with.setdefault((self._kind, *distinct, document.get("docid")), {})
        repeat = sets.setdefault(self._sets, len(sets))
        name = " ".join([*distinct, str(repeat + 1)] if repeat else distinct)
        # Most files say srclang="any", which names no language.
        language = language_named(test_set.get("srclang" if self._kind == "src" else "trglang") or "")
        version = Version(self._kind, "" if self._kind == "src" else name, language)
        line = self._request.one_line(text.strip(), f"line {self.getpos()[0]}")
        self.builder.add(version, document.get("docid"), self.open_elements["seg"].get("id") or "", line)
