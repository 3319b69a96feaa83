"""`bench submit`: packs one system's results into a small folder for the leaderboard."""

import gzip
import logging
import shlex
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import JsonValue

from umtbench.analysis.runs import SystemRuns, by_system
from umtbench.common import digest, written
from umtbench.common.atomic import write_text
from umtbench.common.errors import InputError
from umtbench.common.folders import remove_folder
from umtbench.common.written import KEEPER, SUBMISSION
from umtbench.html.site import slug
from umtbench.leaderboard.settings import SubmitSettings
from umtbench.leaderboard.submission import (
    FORMAT,
    SEEDS,
    ClaimedScores,
    KeeperList,
    Submission,
    SubmittedCell,
    SubmittedRun,
    SubmittedSystem,
    data_hashes,
    packed_file,
    read_json,
)
from umtbench.results.comparable import split_comparable
from umtbench.results.current import current_results
from umtbench.results.folder import ResultsFolder
from umtbench.results.model import Cost, Job
from umtbench.results.rows import JobResult, signatures
from umtbench.results.statistics import read_statistics
from umtbench.results.system_records import SystemDescription, SystemSetting
from umtbench.scoring.lexicon import mark_answers
from umtbench.settings import run_command
from umtbench.suite.loader import load_suite
from umtbench.suite.protocol import runs_cell
from umtbench.system.loader import bundled_systems, load_system

log = logging.getLogger(__name__)


def submit(settings: SubmitSettings) -> Path:
    """Write the submission into the board's folder, and return its path."""
    folder = ResultsFolder.open(settings.out)
    runs = _choose_system(folder, settings)
    jobs = [one for result in runs.results for one in result.with_same_run]
    results = [r for r in jobs if r.job.until == "end" and r.job.seed in SEEDS and r.outcome]
    _check_results(runs, results)
    target = settings.to / _folder_name(results[0].job, keeper=settings.keeper)
    _check_target(target, settings)
    keeper = KeeperList.read(settings.to)

    settings.to.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=settings.to, prefix=".") as scratch:
        draft = Path(scratch, "entry")
        submission = _submission(runs, results, _Packer(folder, draft, settings.keeper), settings.by)
        # A board refuses keys that it does not know, so only an entry that needs these has them.
        usual = {"imported": False, "weights": None, "network": False, "reads_text": True}
        left_out: dict[str, Any] = {"system": {k for k in usual if getattr(runs.system, k) == usual[k]}}
        left_out["cost"] = set() if submission.cost.counts else {"counts"}
        varying = (name for name, cell in submission.cells.items() if not cell.same_for_any_seed)
        left_out["cells"] = {name: {"same_for_any_seed": True} for name in varying}
        write_text(draft / SUBMISSION, submission.model_dump_json(indent=1, exclude=left_out) + "\n")
        remove_folder(target)
        draft.rename(target)
    if settings.keeper:
        entries = keeper.entries | {target.name: digest.of_values(read_json(target / SUBMISSION))}
        listing = KeeperList(entries=dict(sorted(entries.items())))
        write_text(settings.to / KEEPER, listing.model_dump_json(indent=1) + "\n")
    return target


def _check_target(target: Path, settings: SubmitSettings) -> None:
    """Refuse to replace any file that `bench submit` did not write."""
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


def _choose_system(folder: ResultsFolder, settings: SubmitSettings) -> SystemRuns:
    candidates = [
        (runs, {"system": runs.system.name, "label": runs.system.label, "suite": c.suite, "tier": c.tier})
        for c in split_comparable(current_results(folder))
        if c.split == "test" and not (c.is_earlier or c.is_sweep)
        for runs in by_system(c.results)
    ]
    if not candidates:
        raise InputError(
            f"{settings.out} has no results on the test split that can be submitted; "
            "results of sweeps, or from before a change to the suite, do not count"
        )
    wanted = settings.model_dump(include={"system", "label", "suite", "tier"}, exclude_none=True)
    # As in `bench run`, the system may be given as a folder, and the suite as a file.
    if settings.system and settings.system not in {keys["system"] for _, keys in candidates}:
        with suppress(InputError):
            wanted["system"] = load_system(settings.system).manifest.name
    if settings.suite and Path(settings.suite).is_file():
        wanted["suite"] = load_suite(settings.suite).suite.name
    matches = [(runs, keys) for runs, keys in candidates if wanted.items() <= keys.items()]
    if not settings.system:
        matches = [(runs, keys) for runs, keys in matches if not runs.system.baseline]
    elif not settings.label:
        matches = [(runs, keys) for runs, keys in matches if not runs.system.label] or matches
    if len(matches) == 1:
        return matches[0][0]
    choices = dict.fromkeys(_as_arguments(keys) for _, keys in matches or candidates)
    if matches and len(choices) == 1:
        raise InputError(
            f"the cells of {matches[0][0].system.title} ran with different code or parameters; "
            "run them all with the same code and parameters"
        )
    problem = "several runs fit" if matches else "no run fits"
    raise InputError(f"{problem} in {settings.out}; choose one of:" + "".join(f"\n  {c}" for c in choices))


def _as_arguments(keys: Mapping[str, str | None]) -> str:
    return shlex.join(f"{key}={value}" for key, value in keys.items() if value)


def _check_results(runs: SystemRuns, results: Sequence[JobResult]) -> None:
    if not results:
        raise InputError(f"no full run of {runs.title} has ended, so there is nothing to submit")
    if any(step.edited for result in results if result.outcome for step in result.outcome.steps):
        raise InputError(f"the files of {runs.title} changed while it ran; repeat `bench run` first")
    cells = [c for c in results[0].suite.cells if runs_cell(runs.system.supervision, c.condition)]
    by_cell = _by_cell(runs, results)
    ended = sum(len(SEEDS) if is_fixed else len(seeds) for seeds, is_fixed in by_cell.values())
    expected = len(cells) * len(SEEDS)
    if ended < expected:
        advice = f"the entry will be listed but not ranked; run every cell with seeds={len(SEEDS)}"
        log.warning("%d of %d jobs have ended, so %s", ended, expected, advice)
    if not all(corpus.pinned for result in results for corpus in result.job.data.corpora):
        log.warning("a corpus was not the pinned text, so a board with the pinned text will refuse the entry")


def _by_cell(runs: SystemRuns, results: Sequence[JobResult]) -> dict[str, tuple[list[JobResult], bool]]:
    """Return each cell's jobs to pack, and whether the one that is packed stands for every seed."""
    by_cell = {}
    for name, group in groupby(results, key=lambda result: result.job.cell.id):
        seeds = sorted(group, key=lambda result: result.job.seed)
        is_fixed = runs.cells[name].is_fixed and not any(result.failed for result in seeds)
        by_cell[name] = (seeds[:1] if is_fixed else seeds), is_fixed
    return by_cell


def _folder_name(job: Job, *, keeper: bool) -> str:
    words = [job.system.name, job.system.label or "", job.suite, job.tier]
    name = slug(*words)
    if name != "-".join(word for word in words if word):
        # The hash separates systems whose names differ only in characters that `slug` drops.
        name += f"-{digest.of_values(words)[:6]}"
    return f"{name}-keeper" if keeper else name


@dataclass(frozen=True)
class _Packer:
    folder: ResultsFolder
    target: Path
    statistics: bool

    def pack(self, result: JobResult) -> SubmittedRun:
        if (final := result.headline) is None:
            return SubmittedRun.model_validate({"failure": result.status})
        job, store, lexicon = result.job, self.folder.store, result.lexicon
        output = store.read(final.translation.output)
        answers = store.read(lexicon.translation.output) if lexicon else None
        if self.statistics:
            rows = np.hstack(list(read_statistics(self.folder, job, final).values()))
            output = ["\t".join(np.format_float_positional(x, trim="-") for x in row) for row in rows]
            if answers is not None and job.dictionary:
                entries = job.dictionary.read(store)
                marks = mark_answers(entries, dict(zip(entries, answers, strict=True)), job.scoring.language)
                answers = list(map(str, marks))
        ter = final.measured.ter if final.measured else None
        bli = lexicon.score.bli if lexicon else None
        scores = ClaimedScores(bleu=final.bleu, chrf=final.scored.scores.chrf, ter=ter, bli=bli)
        lexicon_hash = self._add(answers) if answers else None
        return SubmittedRun(output=self._add(output), lexicon=lexicon_hash, scores=scores)

    def _add(self, lines: Sequence[str]) -> str:
        name = digest.of_lines(lines)
        path = self.target / packed_file(name, statistics=self.statistics)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(gzip.compress("".join(f"{line}\n" for line in lines).encode(), mtime=0))
        return name


def _submission(
    runs: SystemRuns, results: Sequence[JobResult], packer: _Packer, by: str | None
) -> Submission:
    system, job = runs.system, results[0].job
    outcomes = [result.outcome for result in results if result.outcome]
    machines = [step.machine for outcome in outcomes for step in outcome.steps if step.machine]
    cells = {}
    for name, (seeds, is_fixed) in _by_cell(runs, results).items():
        packed, data = {r.job.seed: packer.pack(r) for r in seeds}, data_hashes(runs.cells[name].job.data)
        cells[name] = SubmittedCell(data=data, runs=packed, same_for_any_seed=is_fixed)
    description = system.model_dump(include=set(SystemDescription.model_fields))
    description["params"] = _public_params(system)
    return Submission(
        format=FORMAT,
        suite=job.suite,
        tier=job.tier,
        system=SubmittedSystem(**description, image=system.image.id if system.image else None),
        by=by,
        date=max(result.job.planned for result in results).date(),
        command=_repeat_command(runs, job),
        machines=list({machine.model_dump_json(): machine for machine in machines}.values()),
        cost=Cost.of(outcomes),
        signatures=signatures(results),
        statistics=packer.statistics,
        cells=cells,
        preparation=min(result.job.data.preparation for result in results),
    )


def _repeat_command(runs: SystemRuns, job: Job) -> str:
    """Build the command from names only, because the original command may contain private paths.

    It never has `allow_network=true`: a keeper who repeats it in a container must decide on that.
    """
    system = runs.system
    if system.imported:
        return "The outputs were made elsewhere, and filed with `bench import`."
    keys = {
        "suite": job.suite,
        "system": system.origin if system.origin in bundled_systems() else f"./{system.name}",
        "tier": job.tier,
        "runtime": job.runtime,
        "gpus": system.gpus or None,
        "preset": system.preset,
        "label": system.label,
        "seeds": len(SEEDS),
    }
    names, params = list(system.overridden), _public_params(system)
    if system.weights and system.weights.revision:
        names.append(system.weights.param)
    return run_command(keys, {name: params[name] for name in names}, build={})


def _public_params(system: SystemSetting) -> dict[str, JsonValue]:
    """Name the weights by their commit on the hub, or by their folder's name without its path."""
    return system.params | ({system.weights.param: system.weights.pinned} if system.weights else {})
