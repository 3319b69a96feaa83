"""The test sets that a suite names with `use:`. They are described in suites/test-sets."""

from collections.abc import Collection
from typing import Any

from pydantic import Field

from umtbench.common import locations
from umtbench.common.config import Config, parse, read_yaml
from umtbench.common.errors import InputError
from umtbench.suite.language_tables import LanguageRow, choose_language, read_language_table

_FOLDER = "test-sets"


class BundledTest(Config):
    """A test set that has the same lines in many languages."""

    credit: str
    languages: str
    """The name of a table with a row for each language."""
    aliases: dict[str, str] = Field(default_factory=dict)
    file: dict[str, Any]
    """The keys of one language's file. A name in braces stands for a column of the language's row."""
    documents: dict[str, Any]

    def table(self) -> dict[str, LanguageRow]:
        return read_language_table(locations.SUITES / _FOLDER / self.languages)

    def files(self, codes: Collection[str], owner: str) -> dict[str, dict[str, Any]]:
        """The keys of each code's file. `owner` begins an error message."""
        table = self.table()
        files = {}
        for code in sorted(codes):
            language = self.aliases.get(code) or choose_language(code, table, owner)
            files[code] = {
                key: value.format(language=language, **table[language]) if isinstance(value, str) else value
                for key, value in self.file.items()
            }
        return files


def bundled_tests() -> dict[str, BundledTest]:
    path = locations.SUITES / _FOLDER / "sets.yaml"
    return {name: parse(BundledTest, keys, path) for name, keys in read_yaml(path).items()}


def expand_test(entry: object, codes: Collection[str], where: str) -> object:
    """Replace `use: ntrex` by that test's files in the languages `codes`. Other keys override its own."""
    if not isinstance(entry, dict) or "use" not in entry:
        return entry
    name, tests = str(entry["use"]), bundled_tests()
    if name not in tests:
        raise InputError(
            f"{where}.use: unknown bundled test '{name}'; choose from {', '.join(tests)}, "
            "or name one of sacreBLEU's sets with the key `sacrebleu`"
        )
    if both := entry.keys() & {"files", "sacrebleu"}:
        raise InputError(f"{where}: give either `use` or `{min(both)}`")
    test = tests[name]
    # A test that no cell uses must still have a file.
    files = test.files(codes or ["en"], f"{where}: {name}")
    own_keys = {key: value for key, value in entry.items() if key != "use"}
    return {"files": files, "documents": test.documents, "credit": test.credit} | own_keys
