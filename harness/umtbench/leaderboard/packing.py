"""`bench submit`: one system's results as a small folder."""

import gzip
import logging
import shlex
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import numpy as np

from umtbench.analysis.runs import SystemRuns, by_system
from umtbench.common import digest, written
from umtbench.common.atomic import write_text
from umtbench.common.errors import InputError
from umtbench.common.folders import remove_folder
from umtbench.html.site import slug
from umtbench.leaderboard.settings import SubmitSettings
from umtbench.leaderboard.submission import (
    FORMAT,
    KEEPER,
    SEEDS,
    SUBMISSION,
    Claim,
    Keeper,
    Run,
    Submission,
    SubmittedCell,
    SubmittedSystem,
    data_hashes,
    file_of,
    read_json,
)
from umtbench.results.comparable import split_comparable
from umtbench.results.current import current_results
from umtbench.results.folder import ResultsFolder
from umtbench.results.model import Cost, Job, SystemDescription
from umtbench.results.rows import JobResult, signatures
from umtbench.results.statistics import read_statistics
from umtbench.scoring.lexicon import mark_answers
from umtbench.scoring.statistics import FORMAT_1_COLUMNS
from umtbench.settings import RunSettings
from umtbench.suite.loader import load_suite
from umtbench.suite.protocol import runs_cell
from umtbench.system.loader import bundled_systems, load_system

log = logging.getLogger(__name__)


def submit(settings: SubmitSettings) -> Path:
    """Write the submission into the board's folder, and give its path."""
    folder = ResultsFolder.open(settings.out)
    runs = _choose(folder, settings)
    results = [r for r in runs.results if r.job.until == "end" and r.job.seed in SEEDS and r.outcome]
    _check(runs, results)
    target = settings.to / _folder_name(results[0].job, keeper=settings.keeper)
    _check_target(target, settings)
    keeper = Keeper.of(settings.to)

    settings.to.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=settings.to, prefix=".") as scratch:
        draft = Path(scratch, "entry")
        submission = _submission(runs, results, _Packer(folder, draft, settings.keeper), settings.by)
        write_text(draft / SUBMISSION, submission.model_dump_json(indent=1) + "\n")
        remove_folder(target)
        draft.rename(target)
    if settings.keeper:
        entries = keeper.entries | {target.name: digest.of_values(read_json(target / SUBMISSION))}
        listing = Keeper(entries=dict(sorted(entries.items())))
        write_text(settings.to / KEEPER, listing.model_dump_json(indent=1) + "\n")
    return target


def _check_target(target: Path, settings: SubmitSettings) -> None:
    """Only what `bench submit` wrote may be replaced."""
    if target.is_symlink() or (target.exists() and not target.is_dir()):
        raise InputError(f"{target} is not a submission's folder; move it elsewhere, or set to=")
    if target.exists() and not settings.replace:
        raise InputError(f"{target} exists; pass replace=true if it is yours, or run under another label=")
    for path in sorted(target.rglob("*")):
        if path.is_symlink() or not (path.is_dir() or written.is_submitted(path)):
            raise InputError(
                f"{path} was not written by `bench submit`, and would be deleted; move it elsewhere"
            )
    listing = settings.to / KEEPER
    if settings.keeper and (listing.is_symlink() or (listing.exists() and not written.is_keeper(listing))):
        raise InputError(f"{listing} is not a board keeper's list; move it elsewhere, or set to=")


def _choose(folder: ResultsFolder, settings: SubmitSettings) -> SystemRuns:
    comparable_sets = [
        e
        for e in split_comparable(current_results(folder))
        if e.split == "test" and not (e.is_earlier or e.is_sweep)
    ]
    everyone = [
        (runs, {"system": runs.system.name, "label": runs.system.label, "suite": e.suite, "tier": e.tier})
        for e in comparable_sets
        for runs in by_system(e.results)
    ]
    if not everyone:
        raise InputError(
            f"{settings.out} has no results on the test split of a suite as it now stands, sweeps aside"
        )
    wanted = settings.model_dump(include={"system", "label", "suite", "tier"}, exclude_none=True)
    # Both may be given as they were to `bench run`.
    if settings.system and settings.system not in {keys["system"] for _, keys in everyone}:
        with suppress(InputError):
            wanted["system"] = load_system(settings.system).manifest.name
    if settings.suite and Path(settings.suite).is_file():
        wanted["suite"] = load_suite(settings.suite).suite.name
    found = [(runs, keys) for runs, keys in everyone if wanted.items() <= keys.items()]
    if not settings.system:
        found = [(runs, keys) for runs, keys in found if not runs.system.baseline]
    elif not settings.label:
        found = [(runs, keys) for runs, keys in found if not runs.system.label] or found
    if len(found) == 1:
        return found[0][0]
    choices = {shlex.join(f"{k}={v}" for k, v in keys.items() if v): None for _, keys in found or everyone}
    if found and len(choices) == 1:
        raise InputError(
            f"the cells of {found[0][0].system.title} ran with different code or parameters; "
            "run them all with one setting"
        )
    problem = "several runs fit" if found else "no run fits"
    raise InputError(f"{problem} in {settings.out}; choose one of:" + "".join(f"\n  {c}" for c in choices))


def _check(runs: SystemRuns, results: Sequence[JobResult]) -> None:
    if not results:
        raise InputError(f"no full run of {runs.title} has ended, so there is nothing to submit")
    if any(step.edited for result in results if result.outcome for step in result.outcome.steps):
        raise InputError(f"the files of {runs.title} changed while it ran; repeat `bench run` first")
    cells = [c for c in results[0].suite.cells if runs_cell(runs.system.supervision, c.condition)]
    ended, wanted = len(results), len(cells) * len(SEEDS)
    if ended < wanted:
        advice = f"run every cell with seeds={len(SEEDS)}"
        log.warning(
            "%d of %d jobs have ended, so this will be listed but not ranked; %s", ended, wanted, advice
        )
    if not all(corpus.pinned for result in results for corpus in result.job.data.corpora):
        log.warning("a corpus was not the pinned text, so a board that has that text will refuse this")


def _folder_name(job: Job, *, keeper: bool) -> str:
    words = [job.system.name, job.system.label or "", job.suite, job.tier]
    name = slug(*words)
    # Two systems whose names differ only in what a slug drops must not share a folder.
    exact = name == "-".join(filter(None, words))
    return "-".join([name, *([] if exact else [digest.of_values(words)[:6]]), *["keeper"] * keeper])


@dataclass(frozen=True)
class _Packer:
    folder: ResultsFolder
    target: Path
    statistics: bool

    def run(self, result: JobResult) -> Run:
        if (final := result.headline) is None:
            return Run.model_validate({"failure": result.status})
        job, store, lexicon = result.job, self.folder.store, result.lexicon
        output = store.read(final.translation.output)
        answers = store.read(lexicon.translation.output) if lexicon else None
        if self.statistics:
            tables = {m.name: table for m, table in read_statistics(self.folder, job, final).items()}
            rows = np.hstack([tables[name] for name in FORMAT_1_COLUMNS])
            output = ["\t".join(np.format_float_positional(x, trim="-") for x in row) for row in rows]
            if answers is not None and job.dictionary:
                entries = job.dictionary.read(store)
                answers = list(map(str, mark_answers(entries, dict(zip(entries, answers, strict=True)))))
        ter, bli = final.measured.ter if final.measured else None, lexicon.score.bli if lexicon else None
        claim = Claim(bleu=final.bleu, chrf=final.scored.scores.chrf, ter=ter, bli=bli)
        return Run(output=self._add(output), lexicon=self._add(answers) if answers else None, scores=claim)

    def _add(self, lines: Sequence[str]) -> str:
        name = digest.of_lines(lines)
        path = self.target / file_of(name, statistics=self.statistics)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(gzip.compress("".join(f"{line}\n" for line in lines).encode(), mtime=0))
        return name


def _submission(
    runs: SystemRuns, results: Sequence[JobResult], packer: _Packer, by: str | None
) -> Submission:
    system, job = runs.system, results[0].job
    outcomes = [result.outcome for result in results if result.outcome]
    machines = {
        step.machine.model_dump_json(): step.machine for o in outcomes for step in o.steps if step.machine
    }
    cells = {}
    for name, seeds in groupby(results, key=lambda result: result.job.cell.id):
        packed = {result.job.seed: packer.run(result) for result in seeds}
        cells[name] = SubmittedCell(data=data_hashes(runs.cells[name].job.data), runs=packed)
    description = system.model_dump(include=set(SystemDescription.model_fields))
    return Submission(
        format=FORMAT,
        suite=job.suite,
        tier=job.tier,
        system=SubmittedSystem(**description, image=system.image and system.image.id),
        by=by,
        date=max(result.job.planned for result in results).date(),
        command=_command(runs, job),
        machines=list(machines.values()),
        cost=Cost.of(outcomes),
        signatures=signatures(results),
        statistics=packer.statistics,
        cells=cells,
    )


def _command(runs: SystemRuns, job: Job) -> str:
    """By names alone: the command that was typed may hold the submitter's paths."""
    system = runs.system
    keys = {
        "suite": job.suite,
        "system": system.origin if system.origin in bundled_systems() else f"./{system.name}",
        "tier": job.tier,
        "preset": system.preset,
        "label": system.label,
        "params": {name: system.params[name] for name in system.overridden},
        "seeds": len(SEEDS),
        "runtime": job.runtime,
        "gpus": system.gpus or None,
    }
    return RunSettings.model_validate(keys).command()
