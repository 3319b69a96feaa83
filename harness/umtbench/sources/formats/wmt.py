"""A WMT test set, in SGML or XML: the source, references and outputs, with their documents."""

from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple

from umtbench.common.errors import InputError
from umtbench.common.names import listed
from umtbench.sources.formats.languages import nearest, no_such_language
from umtbench.sources.formats.request import Request, Segment, SegmentId

Kind = Literal["src", "ref", "hyp"]

_MAX_LISTED = 30


class Version(NamedTuple):
    """The source, one translator's reference, or one system's output."""

    kind: Kind
    name: str
    language: str | None


class TestSetBuilder:
    """Gathers the segments of a file, and then gives those that a side asks for."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self._texts: dict[Version, dict[SegmentId, str]] = {}
        self._is_scored: dict[SegmentId, bool] = {}
        self._repeats: Counter[tuple[Version, str | None, str]] = Counter()

    def add(
        self, version: Version, document: str | None, key: str, text: str, *, is_scored: bool = True
    ) -> None:
        segment = SegmentId(document, key, self._repeats[version, document, key])
        self._repeats[version, document, key] += 1
        self._texts.setdefault(version, {})[segment] = text
        self._is_scored.setdefault(segment, is_scored)

    def segments(self) -> Iterator[Segment]:
        if not self._texts:
            raise InputError(f"{self._request.name} has no <seg> elements, so it is not a WMT test set")
        role, chosen = self._request.role, [self._texts[version] for version in self._choose()]
        for segment, is_scored in self._is_scored.items():
            if role == "output" and segment not in chosen[0]:
                continue
            texts = tuple(version.get(segment, "") for version in chosen)
            if role != "reference":
                texts = (next(filter(None, texts), ""),)
            elif not is_scored:
                texts = ("",) * len(texts)
            yield Segment(segment, texts, is_scored and (role != "reference" or any(texts)))

    def _choose(self) -> list[Version]:
        request, versions = self._request, list(self._texts)
        if request.column is not None:
            column = str(request.column)
            named = [v for v in versions if v.name == column] or [v for v in versions if v.kind == column]
            if not named:
                raise InputError(f"{request.name} has no '{column}'; {self._choices(versions)}")
            versions = named
        elif len({version.kind for version in versions}) > 1:
            versions = [v for v in versions if (v.kind == "hyp") == (request.role == "output")]
            if not versions:
                raise InputError(f"{request.name} has no system's output; {self._choices(list(self._texts))}")
        versions = self._in_language(versions)
        for kind in ("ref", "src") if request.role == "reference" else ("src", "ref"):
            versions = [version for version in versions if version.kind == kind] or versions
        if len(versions) > 1 and (request.role == "output" or versions[0].kind == "hyp"):
            raise InputError(f"{request.name} has several outputs; {self._choices(versions)}")
        if len({version.language for version in versions} - {None}) > 1:
            raise no_such_language(request, sorted({v.language for v in versions if v.language}))
        return versions

    def _in_language(self, versions: list[Version]) -> list[Version]:
        request = self._request
        if request.language is None or request.column is not None:
            return versions
        declared = list(dict.fromkeys(version.language for version in versions if version.language))
        matches = nearest(request.language, declared)
        kept = [v for v in versions if v.language in matches] or [v for v in versions if v.language is None]
        if not kept:
            raise no_such_language(request, declared)
        return kept

    def _choices(self, versions: list[Version]) -> str:
        names = list(dict.fromkeys(version.name or version.kind for version in versions))
        return f"choose from {listed(names, _MAX_LISTED)}, as {self._request.example('column', names[-1])}"
