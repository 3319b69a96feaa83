"""The corpus source `files`: text files on the user's disk, or published at an address."""

from collections.abc import Iterator, Sequence
from typing import Self

from pydantic import model_validator

from umtbench.common.config import OneOrMore
from umtbench.sources.document_ids import id_file, read_with_documents
from umtbench.sources.formats.request import Side
from umtbench.sources.interface import CorpusSource, CorpusText, TextRow, tokens_for
from umtbench.sources.language_files import FilesByLanguage, LanguageFiles
from umtbench.sources.remote import Remote
from umtbench.sources.sizes import Download
from umtbench.sources.textfile import TextFile

_COMPRESSED_SHARE = 0.4  # The size of compressed text, as a share of its plain size.


class FilesSource(CorpusSource):
    files: OneOrMore[FilesByLanguage]
    """Several groups, if each language pair has its own files."""
    documents: TextFile | None = None
    """A file with the id of each line's document."""

    takes_max_tokens = True

    @model_validator(mode="after")
    def _check_files(self) -> Self:
        if not any(self.files):
            raise ValueError("give the text as `files: {LANGUAGE: FILE}`")
        if self.documents and not (self.parallel and len(self.files) == 1):
            raise ValueError("`documents` needs `parallel: true`, and one group of aligned `files`")
        for group in self.files:
            texts = [_text_of(file, language) for language, files in group.items() for file in files]
            if len(set(texts)) < len(texts):
                raise ValueError(
                    "it names the same text twice; in a table, give each language its own `column`, "
                    "and give a file with several languages its `format` if its name does not show it"
                )
        return self

    @property
    def languages(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(language for group in self.files for language in group))

    def aligns(self, pair: Sequence[str]) -> bool:
        return self.parallel and any(set(pair) <= group.keys() for group in self.files)

    def sides(self, languages: Sequence[str]) -> list[LanguageFiles]:
        """The files of each language, from the first group that has all the languages."""
        group = next(group for group in self.files if set(languages) <= group.keys())
        return [
            LanguageFiles(group[code], Side(code, "corpus", tuple(group)), tokens_for(self.max_tokens, code))
            for code in languages
        ]

    def read(self, languages: tuple[str, ...]) -> CorpusText:
        sides, names = self.sides(languages), list[str]()
        text = read_with_documents(sides, id_file(self.documents, sides) if self.documents else None)
        if not (text.has_documents and self.parallel):
            return CorpusText(enumerate(row for _, row in text.rows))

        def numbered() -> Iterator[tuple[int, TextRow]]:
            numbers: dict[str, int] = {}
            for name, row in text.rows:
                if name not in numbers:
                    numbers[name] = len(names)
                    names.append(name)
                yield numbers[name], row

        return CorpusText(numbered(), names)

    def fingerprint(self, languages: tuple[str, ...]) -> object:
        ids = [self.documents.fingerprint()] if self.documents else []
        return [side.fingerprint() for side in self.sides(languages)] + ids

    def describe(self, languages: tuple[str, ...]) -> str:
        return ", ".join(dict.fromkeys(map(str, self.sides(languages))))

    def is_remote(self, languages: tuple[str, ...]) -> bool:
        return any(file.url for side in self.sides(languages) for file in side.files)

    def missing_downloads(self, name: str, languages: tuple[str, ...]) -> list[Download]:
        # Languages that come from the same files, as from one archive, share a download.
        languages_by_files: dict[tuple[Remote, ...], list[str]] = {}
        for code, side in zip(languages, self.sides(languages), strict=True):
            if missing := side.missing():
                languages_by_files.setdefault(tuple(missing), []).append(code)
        sizes, downloads = self.estimate_sizes(languages), []
        for remotes, codes in languages_by_files.items():
            title = f"{name} ({' '.join(codes)})"
            size = round(_COMPRESSED_SHARE * sum(sizes.get(code, 0) for code in codes))
            if budget := tokens_for(self.max_tokens, codes[0]):
                title += f", to {budget:,} tokens"
            elif all(remote.size for remote in remotes):
                size = sum(remote.size or 0 for remote in remotes)
            extracted_size = sum(sizes[code] for code in codes if tokens_for(self.max_tokens, code))
            downloads.append(Download.of_files(title, remotes, size or None, extracted_size))
        return downloads

    def estimate_sizes(self, languages: tuple[str, ...]) -> dict[str, int]:
        sizes = super().estimate_sizes(languages)
        for code, side in zip(languages, self.sides(languages), strict=True):
            if all(file.file for file in side.files):
                size = sum(
                    round(file.path().stat().st_size / (_COMPRESSED_SHARE if file.is_packed(code) else 1))
                    for file in side.files
                )
                sizes[code] = min(size, sizes.get(code, size))
        return sizes


def _text_of(file: TextFile, language: str) -> tuple[TextFile, str | None]:
    """A value that is the same for keys that give the same text. In most formats, the language chooses it."""
    # An archive without `member` gets a better message when it is read: a list of its contents.
    is_unknown = file.in_archive(language) and not file.member
    is_fixed = not is_unknown and (file.column is not None or file.format_for(language) == "text")
    return file, None if is_fixed else language
