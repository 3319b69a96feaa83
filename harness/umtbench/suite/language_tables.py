"""The tables that list the languages of a bundled corpus or test set."""

import csv
from collections.abc import Collection
from pathlib import Path

from umtbench.common.errors import InputError
from umtbench.language.variants import matching_codes, related_codes
from umtbench.language.writing_systems import usual_script

LanguageRow = dict[str, str]


def read_language_table(path: Path) -> dict[str, LanguageRow]:
    """The rows of a TSV file with a heading, by their column `language`. A dash reads as an empty field."""
    rows = csv.DictReader(path.read_text("utf-8").splitlines(), delimiter="\t")
    return {row.pop("language"): {k: "" if v == "-" else v for k, v in row.items()} for row in rows}


def choose_language(code: str, available: Collection[str], owner: str, unusable: Collection[str] = ()) -> str:
    """The available code that a suite's code means. `owner` begins an error message.

    An `unusable` code can be chosen too, so that the caller can say why it has no text.
    """
    matches = matching_codes(code, [*available, *unusable])
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise InputError(f"{owner} has several languages that fit '{code}'; write {' or '.join(matches)}")
    if related := related_codes(code, available):
        script = usual_script(code)
        wanted = f" (script {script})" if script and script not in map(usual_script, related) else ""
        raise InputError(
            f"{owner} has no '{code}' text{wanted}; it has this language as {', '.join(related)}"
        )
    raise InputError(f"{owner} has no '{code}' text; its languages are {', '.join(sorted(available))}")
