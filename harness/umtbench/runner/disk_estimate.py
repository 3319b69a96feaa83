"""What a run would download and how much disk it would take, worked out without the network."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from umtbench.language.writing_systems import script_of
from umtbench.prepare.corpora import Corpora, View
from umtbench.sources.remote import Remote, mirror_folder
from umtbench.sources.sides import Side
from umtbench.suite.model import Cell, Suite
from umtbench.suite.texts import DictionaryFiles, tokens_for

# Rough bytes of UTF-8 for each word and its space, by script. Most others take three bytes a letter.
_BYTES_A_TOKEN = {"Latn": 6.5, "Cyrl": 14.0, "Grek": 13.0, "Arab": 11.0, "Hebr": 11.0}
_OTHER_BYTES_A_TOKEN = 18.0
_COMPRESSED_SHARE = 0.4
# While a corpus is prepared, it lies in the engine, in a sort and in a draft.
_WORKING_COPIES = 3


@dataclass(frozen=True)
class Download:
    of: str
    """The corpus, test or dictionary."""
    urls: tuple[str, ...]
    """Empty for Debian's packages."""
    size: int | None
    """In bytes, mostly estimated."""
    by_hand: tuple[str, ...] = ()
    """The names of the files, if their server may refuse programs."""


@dataclass(frozen=True)
class Needs:
    """Sizes are in bytes."""

    downloads: list[Download]
    cache: int
    text: int
    working: int
    unknown: list[str]
    """The corpora whose size is not in these figures."""

    @property
    def copies(self) -> str:
        """Where files that are fetched by hand go."""
        return str(mirror_folder() or "a folder, and name it in BENCH_MIRROR")


def needs_of(suite: Suite, cells: Sequence[Cell]) -> Needs:
    corpora = Corpora(suite)
    views = list(dict.fromkeys(view for cell in cells for view in corpora.views(cell)))
    sizes = {(view, code): _text_bytes(suite, view, code) for view in views for code in view.languages}
    found = [each for view in views if not corpora.is_here(view) for each in _of_corpus(suite, view, sizes)]
    for cell in cells:
        for name in sorted({*suite.test_names(cell), *suite.dev_names(cell)} & suite.tests.keys()):
            found += [
                _download(name, [remote], remote.size) for remote in suite.tests[name].missing(cell.pair)
            ]
        if isinstance(cell.dictionary, DictionaryFiles):
            remotes = (file.remote for file in cell.dictionary.all())
            found += [_download("dictionary", [r], r.size) for r in remotes if r and not r.is_here]
    downloads = list(reversed({each.urls or each.of: each for each in reversed(found)}.values()))
    heads = sum(
        sizes[view, side.language] or 0
        for view in views
        for side in suite.corpora[view.corpus].sides(view.languages)
        if side.max_tokens and side.missing()
    )
    return Needs(
        downloads,
        cache=sum(each.size or 0 for each in downloads) + heads,
        text=sum(
            dict(side for cell in cells for side in _training_bytes(suite, corpora, cell, sizes)).values()
        ),
        working=_WORKING_COPIES * sum(size or 0 for size in sizes.values()),
        unknown=sorted({view.corpus for (view, _), size in sizes.items() if size is None}),
    )


_Sizes = dict[tuple[View, str], int | None]


def _bytes_of(tokens: int, language: str) -> int:
    return round(tokens * _BYTES_A_TOKEN.get(script_of(language), _OTHER_BYTES_A_TOKEN))


def _text_bytes(suite: Suite, view: View, language: str) -> int | None:
    corpus = suite.corpora[view.corpus]
    known = [n for tokens in (corpus.max_tokens, corpus.about.tokens) if (n := tokens_for(tokens, language))]
    sizes = [_bytes_of(tokens, language) for tokens in known]
    if not corpus.debian:
        files = corpus.sides(view.languages)[view.languages.index(language)].files
        if all(file.file for file in files):
            sizes.append(
                sum(round(f.path().stat().st_size / (_COMPRESSED_SHARE if f.is_packed else 1)) for f in files)
            )
    return min(sizes, default=None)


def _download(name: str, remotes: Sequence[Remote], size: int | None) -> Download:
    by_hand = tuple(name for remote in remotes if remote.by_hand for name in remote.names)
    return Download(name, tuple(url for remote in remotes for url in remote.urls), size, by_hand)


def _of_corpus(suite: Suite, view: View, sizes: _Sizes) -> Iterator[Download]:
    corpus = suite.corpora[view.corpus]
    if corpus.debian:
        yield Download(view.corpus, (), corpus.about.download)
    together: dict[tuple[Remote, ...], list[Side]] = {}
    for side in corpus.sides(view.languages):
        together.setdefault(tuple(side.missing()), []).append(side)
    for remotes, sides in together.items():
        guess = round(_COMPRESSED_SHARE * sum(sizes[view, side.language] or 0 for side in sides)) or None
        exact = all(remote.size for remote in remotes) and not sides[0].max_tokens
        name = f"{view.corpus} ({' '.join(side.language for side in sides)})"
        if budget := sides[0].max_tokens:
            name += f", to {budget:,} tokens"
        if remotes:
            yield _download(name, remotes, sum(remote.size or 0 for remote in remotes) if exact else guess)


def _training_bytes(
    suite: Suite, corpora: Corpora, cell: Cell, sizes: _Sizes
) -> Iterator[tuple[object, int]]:
    """Each side's size, under a key that cells with the same text share."""
    for language, name in zip(cell.pair, (cell.corpus, cell.target_corpus or cell.corpus), strict=True):
        view, budget = corpora.view(name, cell, language), tokens_for(cell.max_tokens, language)
        halved = name == cell.corpus and cell.part == "half" and corpora.is_parallel(view)
        size = (sizes[view, language] or 0) // (2 if halved else 1)
        order = (cell.condition == "supervised", cell.condition == "disjoint" and language == cell.pair[1])
        yield (
            (view, language, budget, halved, order),
            min(size, _bytes_of(budget, language)) if budget else size,
        )
