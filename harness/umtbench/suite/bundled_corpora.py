"""The corpora that a suite names with `use:`. They are described in suites/corpora."""

from collections.abc import Iterable
from typing import Any

from umtbench.common import locations
from umtbench.common.config import read_yaml
from umtbench.common.errors import InputError
from umtbench.common.names import unknown
from umtbench.suite.language_tables import LanguageRow, choose_language, read_language_table

_Keys = dict[str, Any]
_NOT_PARTS = ("script", "pairs", "sha256")  # The other columns of a table are the corpus's parts.


class BundledCorpora:
    """A file is read only when one of its corpora is asked for, because reading YAML is slow."""

    def __init__(self) -> None:
        self._folder = locations.SUITES / "corpora"
        self._files = {path.stem: path for path in sorted(self._folder.glob("*.yaml"))}
        self._contents: dict[str, dict[str, _Keys]] = {}

    def names(self) -> list[str]:
        return [f"{group}/{name}" for group in self._files for name in self._group(group)]

    def find(self, name: str) -> _Keys | None:
        group, _, member = name.partition("/")
        return self._group(group).get(member) if member and group in self._files else None

    def languages(self, name: str) -> list[str]:
        """Every language that the corpus has text in."""
        corpus = self.find(name) or {}
        if "debian" in corpus:
            more = [language for language, row in self._table(name).items() if row["sha256"]]
            return sorted([*corpus["debian"]["sha256"], *more])
        groups = corpus["files"] if isinstance(corpus["files"], list) else [corpus["files"]]
        return sorted({language for files in groups for language in files})

    def expand(self, entry: object, codes: Iterable[str], where: str) -> object:
        """Replace `use: debian/manuals` by that corpus, in the languages `codes`. Other keys override it."""
        if not isinstance(entry, dict) or "use" not in entry:
            return entry
        name = str(entry["use"])
        if (corpus := self.find(name)) is None:
            raise InputError(f"{where}.use: {unknown('bundled corpus', name, self.names())}")
        own_keys = {key: value for key, value in entry.items() if key != "use"}
        if "debian" in corpus and "debian" not in own_keys:
            multiway = own_keys.get("multiway")
            codes = [*codes, *map(str, multiway if isinstance(multiway, list) else ())]
            corpus = corpus | self._debian_keys(name, corpus["debian"], codes, f"{where}: {name}")
        return corpus | own_keys

    def _debian_keys(self, name: str, recipe: _Keys, codes: Iterable[str], owner: str) -> _Keys:
        """The recipe with the languages that a suite needs from the corpus's table, and no others.

        So a cell that takes only English from the corpus gets all of it, and downloads no translation.
        """
        if not (other_codes := sorted(set(codes) - recipe["sha256"].keys())):
            return {}
        table, available = self._table(name), self.languages(name)
        left_out = [language for language in table if language not in available]
        chosen = {code: choose_language(code, available, owner, left_out) for code in other_codes}
        for code, language in chosen.items():
            if language in left_out:
                raise InputError(
                    f"{owner} leaves out '{code}', because Debian has only {table[language]['pairs']} "
                    f"translated pairs of it in {language}; `bench list` shows the languages of each corpus"
                )
        more = {language: _translation(table[language]) for language in chosen.values() if language in table}
        renamed = {code: language for code, language in chosen.items() if code != language}
        return {"debian": recipe | {"more_translations": more}, "codes": renamed}

    def _table(self, name: str) -> dict[str, LanguageRow]:
        return read_language_table(self._folder / f"{name}.tsv")

    def _group(self, group: str) -> dict[str, _Keys]:
        if group not in self._contents:
            self._contents[group] = read_yaml(self._files[group])
        return self._contents[group]


def _translation(row: LanguageRow) -> _Keys:
    locales = [locale or None for column, locale in row.items() if column not in _NOT_PARTS]
    return {"script": row["script"], "locales": locales, "sha256": row["sha256"]}
