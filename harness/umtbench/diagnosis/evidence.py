"""All that is measured of two corpora. The toolkit gives its part from another process."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from umtbench.common.errors import InputError
from umtbench.common.text import printable, write_lines
from umtbench.diagnosis.settings import DiagnoseSettings
from umtbench.diagnosis.style import style_distance
from umtbench.diagnosis.survey import SCRIPT_LINES, CorpusSample, Survey, sample
from umtbench.language.writing_systems import usual_script

_MOST_IN_COMMON = 0.5  # of the smaller corpus's lines


class Signals(BaseModel, frozen=True):
    """docs/diagnose.md defines each."""

    usable: float
    shared_strings: int
    shared_words: float
    agreed: int
    agreement: float
    agreed_in_quarter: int
    closeness: float
    eigenvector_distance: float
    style_distance: float


class Figures(Signals, frozen=True):
    """What a forecast depends on."""

    source_tokens: int
    target_tokens: int
    """Of distinct lines."""
    wrong_script_rate: float
    """The higher of the two."""

    @property
    def fewer_tokens(self) -> int:
        return min(self.source_tokens, self.target_tokens)

    @property
    def more_tokens(self) -> int:
        return max(self.source_tokens, self.target_tokens)


class CorpusMeasurements(BaseModel, frozen=True):
    source: Survey
    target: Survey
    signals: Signals

    @property
    def figures(self) -> Figures:
        return Figures(
            **dict(self.signals),
            source_tokens=self.source.distinct_tokens,
            target_tokens=self.target.distinct_tokens,
            wrong_script_rate=max(side.wrong_script_rate or 0 for side in (self.source, self.target)),
        )


def gather(settings: DiagnoseSettings) -> CorpusMeasurements:
    source, target = map(sample, (settings.src, settings.trg), settings.pair)
    _check_files(source, target)
    return CorpusMeasurements(source=source.survey, target=target.survey, signals=_signals(source, target))


def _check_files(source: CorpusSample, target: CorpusSample) -> None:
    common = len(np.intersect1d(source.hashes, target.hashes, assume_unique=True))
    first, second = source.survey, target.survey
    if common > _MOST_IN_COMMON * (fewer := min(len(source.hashes), len(target.hashes))):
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


def _signals(*samples: CorpusSample) -> Signals:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-P", "-m", "umtkit.signals"]
        for number, own in enumerate(samples):
            write_lines(path := Path(folder, str(number)), own.lines)
            command += [own.survey.language, str(path)]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2] or f"exit status {done.returncode}"
        raise InputError(f"the toolkit failed ({printable(cause)}); `bench doctor` may say why")
    found = json.loads(done.stdout)
    if "refused" in found:
        raise InputError(found["refused"])
    return Signals(**found, style_distance=style_distance(*(own.lines[:SCRIPT_LINES] for own in samples)))
