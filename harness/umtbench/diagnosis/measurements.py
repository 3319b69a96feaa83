"""The measurements of two corpora. The toolkit computes most signals, in another process."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from umtbench.common.errors import InputError
from umtbench.common.text import printable, write_lines
from umtbench.diagnosis.corpus_statistics import SCRIPT_LINES, CorpusSample, CorpusStatistics, sample_corpus
from umtbench.diagnosis.settings import DiagnoseSettings
from umtbench.diagnosis.style_distance import style_distance
from umtbench.language.writing_systems import usual_script

_MAX_SHARED = 0.5  # The share of the smaller corpus's lines that may also be in the other.


class CorpusSignals(BaseModel, frozen=True):
    """docs/diagnose.md defines each signal."""

    usable: float
    shared_strings: int
    shared_words: float
    agreed: int
    agreement: float
    agreed_in_quarter: int
    closeness: float
    eigenvector_distance: float
    style_distance: float


class ForecastInputs(CorpusSignals, frozen=True):
    """Everything that a forecast depends on."""

    source_tokens: int
    target_tokens: int
    """Both counts are of distinct lines."""
    wrong_script_rate: float
    """The higher of the two corpora's rates."""

    @property
    def fewer_tokens(self) -> int:
        return min(self.source_tokens, self.target_tokens)

    @property
    def more_tokens(self) -> int:
        return max(self.source_tokens, self.target_tokens)


class CorpusMeasurements(BaseModel, frozen=True):
    source: CorpusStatistics
    target: CorpusStatistics
    signals: CorpusSignals

    @property
    def inputs(self) -> ForecastInputs:
        return ForecastInputs(
            **dict(self.signals),
            source_tokens=self.source.distinct_tokens,
            target_tokens=self.target.distinct_tokens,
            wrong_script_rate=max(side.wrong_script_rate or 0 for side in (self.source, self.target)),
        )


def measure_corpora(settings: DiagnoseSettings) -> CorpusMeasurements:
    files = zip((settings.src, settings.trg), settings.pair, strict=True)
    source, target = (sample_corpus(file, language, settings.pair) for file, language in files)
    _check_files(source, target)
    signals = _measure_signals(source, target)
    return CorpusMeasurements(source=source.statistics, target=target.statistics, signals=signals)


def _check_files(source: CorpusSample, target: CorpusSample) -> None:
    common = len(np.intersect1d(source.hashes, target.hashes, assume_unique=True))
    first, second = source.statistics, target.statistics
    fewer = min(len(source.hashes), len(target.hashes))
    if common > _MAX_SHARED * fewer:
        raise InputError(
            f"src= and trg= hold the same text ({common:,} of {fewer:,} distinct lines); "
            f"give a file in '{first.language}' and one in '{second.language}'"
        )
    usual = usual_script(first.language), usual_script(second.language)
    if usual[0] != usual[1] and (second.script, first.script) == usual:
        raise InputError(
            f"the files look swapped: src= is in the script of '{second.language}' ({first.script}) and "
            f"trg= in that of '{first.language}' ({second.script}); exchange them, or the pair's languages"
        )


def _measure_signals(*samples: CorpusSample) -> CorpusSignals:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-P", "-m", "umtkit.signals"]
        for number, sample in enumerate(samples):
            write_lines(path := Path(folder, str(number)), sample.lines)
            command += [sample.statistics.language, str(path)]
        result = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if result.returncode:
        cause = result.stderr.strip().rpartition("\n")[2] or f"exit status {result.returncode}"
        raise InputError(f"the toolkit failed ({printable(cause)}); `bench doctor` may say why")
    signals = json.loads(result.stdout)
    if "refused" in signals:
        raise InputError(signals["refused"])
    distance = style_distance(*(sample.lines[:SCRIPT_LINES] for sample in samples))
    return CorpusSignals(**signals, style_distance=distance)
