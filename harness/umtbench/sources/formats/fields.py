"""Taking one field of text from each record of JSON Lines or Parquet."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from umtbench.common.errors import InputError
from umtbench.common.names import listed
from umtbench.sources.formats.headings import NOT_TEXT, heading_language, heading_names
from umtbench.sources.formats.languages import LanguageChooser, nearest
from umtbench.sources.formats.request import Request

Records = Iterable[tuple[str, dict[str, Any] | str]]
"""Each record after its place in the file. A record may be its text alone."""

_TRANSLATION = "translation"
_SOURCE = re.compile(r"(?:^|[._])(?:src|source|input|prompt)(?:$|[._])", re.IGNORECASE)
_MAX_LISTED = 12
_MISSING = object()


def field_texts(records: Records, request: Request) -> Iterator[str]:
    """A record whose field is null or missing gives a blank line."""
    if isinstance(request.column, int):
        raise InputError(f"{request.name} has named fields; give a field's name as `column`, not a number")
    field = _NamedField(request, request.column) if request.column else _DefaultField(request)
    for where, record in records:
        value = record if isinstance(record, str) else field.take(_by_language(record))
        if isinstance(value, str):
            yield request.one_line(value, where)
        elif value is None or type(value) is int:
            yield "" if value is None else str(value)
        elif isinstance(value, dict | list):
            raise InputError(
                f"{request.name}, {where}: the field holds {str(value)[:60]}, which is not text; give a "
                "path into it as `column`, as in refs.0, or save one record for each sentence"
            )
        else:
            yield request.bad_line(where, f"the field holds {value}, which is not text")
    field.check()


def _by_language(record: dict[str, Any]) -> dict[str, Any]:
    """Hugging Face's layout for a varying set of languages has two lists. The first text of each is kept."""
    match record.get(_TRANSLATION):
        case {"language": list(codes), "translation": list(texts)} if len(codes) == len(texts):
            return record | {_TRANSLATION: dict(zip(map(str, codes[::-1]), texts[::-1], strict=True))}
    return record


class _NamedField:
    """A field that the user gave by its name, or by a path such as `translation.en` or `refs.0`."""

    def __init__(self, request: Request, name: str) -> None:
        self._request, self._name = request, name
        self._is_found, self._others = False, list[str]()

    def take(self, record: dict[str, Any]) -> object:
        value = record.get(self._name, _MISSING)
        if value is _MISSING:
            value = _follow(
                record, self._name.split(".") if "." in self._name else [_TRANSLATION, self._name]
            )
        if value is _MISSING:
            self._others = self._others or [path for path, _ in _leaves(record)]
            return None
        self._is_found = True
        return value

    def check(self) -> None:
        if self._others and not self._is_found:
            raise InputError(
                f"{self._request.name} has no field '{self._name}'; it has "
                f"{listed(self._others, _MAX_LISTED)}; choose one as `column`"
            )


class _DefaultField:
    """The field that the side's language names, or else the only field of text."""

    def __init__(self, request: Request) -> None:
        self._request, self._chooser = request, LanguageChooser(request)
        self._only: str | None = None
        self._classify = lru_cache(maxsize=256)(self._languages_and_others)
        self.check = self._chooser.check

    def take(self, record: dict[str, Any]) -> object:
        texts = {path: value for path, value in _leaves(record) if isinstance(value, str | None)}
        languages, others = self._classify(tuple(texts))
        if languages:
            return self._chooser.choose({code: texts[path] for code, path in languages.items()})
        if not others:
            return None
        self._only = self._only or others[0]
        is_translation = self._request.role in ("output", "reference")
        if others != [self._only] or (is_translation and _SOURCE.search(self._only)):
            raise self._ambiguous(list(dict.fromkeys([self._only, *others])))
        return texts[self._only]

    def _languages_and_others(self, paths: tuple[str, ...]) -> tuple[dict[str, str], list[str]]:
        """The path of each language's text, and the other paths of text."""
        request, wanted = self._request, self._request.language
        named = {path: code for path in paths if (code := self._language_of(path))}
        # id and mt are the codes of Indonesian and Maltese, but more often they mean something else.
        if named and wanted in paths and not nearest(wanted, list(named.values())):
            named[wanted] = wanted
        others = [p for p in paths if p not in named and not NOT_TEXT.fullmatch(p.rpartition(".")[2])]
        # An output is often saved beside the data set that it translates, whose text is the reference.
        has_language = not wanted or nearest(wanted, list(named.values()))
        is_data_set = any(path.startswith(f"{_TRANSLATION}.") for path in named)
        if named and others and (request.role == "output" or not (has_language or is_data_set)):
            raise self._ambiguous([*named, *others])
        return {code: path for path, code in named.items()}, others

    def _language_of(self, path: str) -> str | None:
        parent, _, name = path.rpartition(".")
        if parent == _TRANSLATION and not name.isdigit():
            return name
        names = [] if parent else heading_names(name)
        is_wanted = self._request.language and nearest(self._request.language, names)
        return names[0] if names and (is_wanted or heading_language(name, self._request.languages)) else None

    def _ambiguous(self, paths: list[str]) -> InputError:
        return InputError(
            f"{self._request.name} has text in {listed(paths, _MAX_LISTED)}; give the field to read, "
            f"as {self._request.example('column', 'FIELD')}"
        )


def _follow(value: Any, steps: list[str]) -> Any:
    for step in steps:
        value = dict(_items(value)).get(step, _MISSING)
    return value


def _leaves(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """Each value that is not an object or a list, after its path."""
    if not isinstance(value, dict | list):
        yield path, value
    for step, inner in _items(value):
        yield from _leaves(inner, f"{path}.{step}" if path else step)


def _items(value: Any) -> Iterable[tuple[str, Any]]:
    if isinstance(value, list):
        return ((str(number), item) for number, item in enumerate(value))
    return value.items() if isinstance(value, dict) else ()
