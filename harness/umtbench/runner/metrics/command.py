"""The harness's side of a metric's contract: what its command is given, and what is read back from it."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from umtbench.common.errors import InputError
from umtbench.common.file_hashes import signature
from umtbench.common.folders import fresh_folder, temporary_folder
from umtbench.common.names import listed
from umtbench.common.text import printable, write_lines
from umtbench.external_metrics.loader import MetricFolder
from umtbench.results.outputs import log_tail, output_limit, read_output
from umtbench.runner.reuse.revisions import Revision
from umtbench.runtimes.calls import Call, CommandResult, Limits
from umtbench.runtimes.manager import RuntimeManager
from umtbench.scoring.metrics import Measurement, References, Scoring, Source
from umtbench.scoring.metrics.external import ExternalMetric, MetricDescription
from umtbench.system.command import placeholders
from umtbench.system.environment import secrets
from umtbench.system.snapshot import Snapshot

log = logging.getLogger(__name__)

_LARGEST_SCORE = 1e15  # The bootstrap squares sums of scores.
_SIGNATURE_LENGTH = 300


class MetricFailed(InputError):
    """A metric's command failed, or what it wrote breaks the contract."""


@dataclass(frozen=True)
class PreparedCommand:
    runtimes: RuntimeManager
    runtime: str
    snapshot: Snapshot
    limits: Limits
    workspace: Path
    """A folder that the runtime can see."""
    revision: Revision | None
    """Records the outside files that the command uses. It is None if its scores are not stored."""

    def run(self, call: Call) -> CommandResult:
        if self.revision is None:
            return self.runtimes.run(self.runtime, self.snapshot, call)
        watched = {path: signature(path) for path in self.snapshot.in_place().values()}
        with self.revision.tracing(watched) as trace:
            call = replace(call, trace=Path(trace.name), locks=[trace.fileno()])
            return self.runtimes.run(self.runtime, self.snapshot, call)

    def changed_files(self) -> list[str]:
        return self.snapshot.changed() or (self.revision.changed(listings=False) if self.revision else [])


class CommandMetric(ExternalMetric):
    def __init__(self, folder: MetricFolder, code: str, version: str, command: PreparedCommand) -> None:
        """`code` is the hash in the signature. Unlike `version`, it is the same in every results folder."""
        manifest = folder.manifest
        shown = manifest.model_dump(include={"name", "decimals", "higher_is_better"})
        title = manifest.title or manifest.name
        super().__init__(MetricDescription(**shown, title=title, version=version, origin=folder.origin))
        self.is_slow, self._words, self._code, self._command = manifest.slow, manifest.score, code, command
        self._has_warned = False

    def measure(
        self, output: Sequence[str], references: References, scoring: Scoring, source: Source = None
    ) -> Measurement:
        """With several references, a line's score is its mean over those that are not blank."""
        used = placeholders(self._words)
        for name, value, key in (("src", source, "src"), ("trg_lang", scoring.language, "language")):
            if name in used and value is None:
                raise InputError(f"the metric {self.name} reads {{{name}}}, so it needs {key}=")
        references = references if "ref" in used else ()
        has_text = [[bool(line.strip()) for line in lines] for lines in references or [output]]
        weights = np.where(np.any(has_text, axis=0), has_text, True)
        scores, reported = [], ""
        for reference in references or [output]:  # A command without {ref} runs once, and gets no such file.
            numbers, reported = self._score({"src": source, "hyp": output, "ref": reference}, scoring)
            scores.append(numbers)
        means = np.average(scores, axis=0, weights=weights)
        if 0 < np.abs(means).max() < 10.0**-self.decimals and not self._has_warned:
            self._has_warned = True
            log.warning(
                "tables show all of an output's %s as 0; scale it up, or raise its `decimals`", self.name
            )
        parts = [f"nrefs:{len(references)}", f"code:{self._code}", reported]
        return Measurement(np.column_stack([means, np.ones(len(means))]), "|".join(filter(None, parts)))

    def _score(self, texts: dict[str, Source], scoring: Scoring) -> tuple[list[float], str]:
        """Run the command once. Return its numbers, and its part of the signature."""
        command, limits, count = self._command, self._command.limits, len(texts["hyp"] or ())
        with temporary_folder("metric-", command.workspace) as work:
            folders = {part: fresh_folder(work / part) for part in ("in", "out")}
            files = {name: folders["in"] / f"{name}.txt" for name in texts.keys() & placeholders(self._words)}
            for name, path in files.items():
                write_lines(path, texts[name] or ())
            files |= {name: folders["out"] / f"{name}.txt" for name in ("output", "signature")}
            values = {"threads": limits.threads, "device": limits.device, "trg_lang": scoring.language}
            call = Call(
                command=self._words,
                values={**files, **values},
                folders=folders,
                temporary=fresh_folder(work / "temporary"),
                output_bytes=output_limit(count),
                env=command.snapshot.environment(),
                secrets=secrets(command.snapshot.system.manifest),
                limits=limits,
                log=work / "log",
                writable=frozenset({"out"}),
            )
            problem = command.run(call).failure(limits)
            try:
                if problem:
                    raise InputError(f"it {problem[1]}")
                if changed := command.changed_files():
                    raise InputError(f"{listed(changed)} changed while it ran")
                lines = read_output(files["output"], count, call.output_bytes)
                return [_number(line, n) for n, line in enumerate(lines, 1)], _read_signature(
                    files["signature"]
                )
            except InputError as error:
                tail = [line for line in log_tail(call.log).splitlines() if not line.startswith("$ ")]
                cause = printable(f"the metric {self.name} failed: {error}".replace(f"{folders['out']}/", ""))
                raise MetricFailed("\n    | ".join([cause, *tail])) from None


def _number(line: str, position: int) -> float:
    try:
        number = float(line)
    except ValueError:
        number = math.nan
    if not abs(number) <= _LARGEST_SCORE:
        raise InputError(
            f"line {position} of its {{output}} is {line[:40]!r}; "
            f"it must be one number between -{_LARGEST_SCORE:g} and {_LARGEST_SCORE:g}"
        )
    return number


def _read_signature(path: Path) -> str:
    if not path.exists():
        return ""
    try:
        [line] = read_output(path, 1, _SIGNATURE_LENGTH)
    except InputError:
        raise InputError(f"its {{signature}} must be one line of under {_SIGNATURE_LENGTH} bytes") from None
    return printable(line.strip())
