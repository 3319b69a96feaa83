"""Scoring files of any format, as `bench score` does."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path

from umtbench.common.config import Config, parse
from umtbench.common.errors import InputError
from umtbench.language.codes import split_pair
from umtbench.scoring.diagnostics import output_warnings
from umtbench.scoring.normalizing import normalization_warnings
from umtbench.scoring.scores import Scores, drop_lines_without_reference, score
from umtbench.sources.alignment import read_aligned
from umtbench.sources.arguments import FileArguments
from umtbench.sources.formats.request import Role, Side
from umtbench.sources.language_files import LanguageFiles
from umtbench.sources.line_counts import filled_length
from umtbench.sources.textfile import TextFile

log = logging.getLogger(__name__)

MAX_SCORED_BYTES = 128 * 2**20
"""The limit for one file, because it is held in memory with all its n-grams."""

Files = Sequence[Path | str | Mapping[str, object] | TextFile]


class _ScoredFiles(Config):
    hyps: FileArguments
    refs: FileArguments


def score_files(
    hyps: Files,
    refs: Files,
    *,
    tokenize: str | None = None,
    lowercase: bool = False,
    normalize: bool = True,
    language: str | None = None,
) -> list[Scores]:
    """Score each file of `hyps` against all of `refs`, and log any sign that a score will mislead.

    A file is a path, or the keys that a suite takes, as in {"file": "pairs.tsv", "column": 2}.
    """
    files = parse(_ScoredFiles, {"hyps": hyps, "refs": refs}, "score_files")
    if not files.refs:
        raise InputError("no reference to score against; give at least one")
    language = language or next((file.language for file in (*files.refs, *files.hyps) if file.language), None)
    if language and (pair := split_pair(language)):
        raise InputError(
            f"{language} looks like a language pair; give only the target language, as language={pair[1]}, "
            f"or write a region in capitals, as {pair[0]}-{pair[1].upper()}"
        )
    # Two sides may read one address, and a download holds its lock until it ends.
    for file in (*files.refs, *files.hyps):
        file.path()

    def sides(of_files: Sequence[TextFile], role: Role) -> list[LanguageFiles]:
        side = Side(language, role, (language,) if language else (), MAX_SCORED_BYTES)
        return [LanguageFiles((file,), side) for file in of_files]

    text = read_aligned(sides(files.refs, "reference") + sides(files.hyps, "output"))
    rows = list(text.rows)
    del rows[filled_length(map("".join, rows)) :]
    columns = list(map(list, zip(*rows, strict=True)))
    count = len(columns) - len(files.hyps)
    references, outputs = columns[:count], columns[count:]
    # sacreBLEU too leaves out the segments of WMT's XML that have no reference.
    if normalize or text.ids:
        columns = drop_lines_without_reference(outputs, references)
        outputs, references = columns[: len(outputs)], columns[len(outputs) :]

    scores = [
        score(
            lines, references, tokenize=tokenize, lowercase=lowercase, normalize=normalize, language=language
        )
        for lines in outputs
    ]
    warnings = normalization_warnings(
        "the references", list(map(" ".join, zip(*references, strict=True))), normalize
    )
    for file, lines in zip(files.hyps, outputs, strict=True):
        warnings += normalization_warnings(file.title, lines, normalize)
        warnings += [
            f"{file.title}: {warning}" for warning in output_warnings(references[0], lines, references)
        ]
    for warning in warnings:
        log.warning("%s", warning)
    return scores
