"""Reads and scores files of outputs for a comparison."""

import os
import re
from collections import Counter
from collections.abc import Sequence

from umtbench.common import digest
from umtbench.common.errors import InputError
from umtbench.common.names import escaped
from umtbench.common.units import counted
from umtbench.compare.inputs import ComparedCell, Inputs
from umtbench.compare.settings import CompareSettings
from umtbench.error_analysis.analyser import Analyser, Outputs, TestText
from umtbench.error_analysis.words import count_words
from umtbench.external_metrics.loader import load_headline, load_metric
from umtbench.language.normalization import normalized
from umtbench.runner.metrics.opening import open_metrics
from umtbench.scoring.files import read_files
from umtbench.scoring.metrics import Scoring
from umtbench.scoring.metrics.bleu import BLEU
from umtbench.scoring.metrics.chrf import CHRF
from umtbench.scoring.statistics import left_out_warnings, measure
from umtbench.scoring.tokenizers import default_tokenizer
from umtbench.sources.formats.request import Side
from umtbench.sources.textfile import TextFile

MAX_FILES = 100


def read_file_inputs(settings: CompareSettings) -> Inputs:
    if len(settings.hyp) > MAX_FILES:
        raise InputError(f"hyp= has {len(settings.hyp):,} files, over the limit of {MAX_FILES}")
    titles = [escaped(file.title) for file in settings.hyp]
    if repeated := [title for title, count in Counter(titles).items() if count > 1]:
        raise InputError(f"hyp= has {repeated[0]} twice")
    named = list(map(load_metric, settings.metrics))
    headline = load_headline(settings.metric or BLEU.name, named)
    text = read_files(
        settings.hyp,
        settings.ref,
        settings.src,
        settings.documents,
        language=settings.language,
        normalize=settings.normalize,
    )
    tokenizer = settings.tokenize or default_tokenizer(text.language, text.references)
    scoring = Scoring(tokenizer, settings.lowercase, settings.normalize, text.language)
    training = _count_training(settings.train, scoring) if settings.train else None
    names = list(settings.names) or short_names(titles)

    systems, signatures, warnings = [], dict[str, None](), list(text.warnings)
    with open_metrics([headline, BLEU, CHRF, *named], settings=settings.for_metrics) as metrics:
        for name, lines, faults in zip(names, text.outputs, text.faults, strict=True):
            measured = measure(metrics, lines, text.references, scoring, text.source)
            statistics = {metric: measurement.statistics for metric, measurement in measured.items()}
            systems.append(Outputs(name, {1: lines}, {1: statistics}, faults))
            signatures |= {f"{metric.title} {m.signature}": None for metric, m in measured.items()}
            warnings += [f"{name}: {warning}" for warning in left_out_warnings(measured)]

    test = TestText(
        digest.of_values(text.references),
        text.source,
        text.references,
        text.documents,
        scoring,
        training,
        text.numbers,
    )
    size = counted(len(text.numbers), "line")
    units = counted(len(set(text.documents)), "document") if text.documents else "the test's lines"
    subject = ", ".join([*without_shared_folder([escaped(file.title) for file in settings.ref]), size])
    cell = ComparedCell(
        "", (settings.src.language if settings.src else None, text.language), Analyser(test), systems, ""
    )
    note = f"Intervals and tests resample {units}. They leave out the luck of training."
    if not text.documents:
        note += " If the lines come from documents, give documents=, or the intervals may be too narrow."
    origins = dict(zip(names, without_shared_folder(titles), strict=True))
    return Inputs(
        subject, metrics, origins, False, [cell], signatures=list(signatures), notes=[note], warnings=warnings
    )


def without_shared_folder(paths: Sequence[str]) -> list[str]:
    """A page may be published, and its readers have no use for the author's folders."""
    start = os.path.commonprefix(paths).rfind("/") + 1  # noqa: RUF071 (cut at a slash)
    return [path[start:] for path in paths]


def short_names(paths: Sequence[str]) -> list[str]:
    """Drop the parts, between slashes and dots, with which all the paths end or start. 0.5 is one part."""
    parts = [re.split(r"(/|(?<!\d)\.|\.(?!\d))", path) for path in paths]
    for shared in (slice(-2, None), slice(2)):
        while min(map(len, parts)) > 2 and len({tuple(row[shared]) for row in parts}) == 1:
            for row in parts:
                del row[shared]
    names = ["".join(row) for row in parts]
    return names if all(name.strip("./") for name in names) else list(paths)


def _count_training(file: TextFile, scoring: Scoring) -> Counter[str]:
    language = file.language or scoring.language
    lines = file.lines(Side(language, "corpus", (language,) if language else ()))
    if not (counts := count_words(map(normalized, lines) if scoring.normalize else lines, scoring)):
        raise InputError(f"train={file} holds no words")
    return counts
