"""From systems and prepared cells to jobs."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime

from umtbench import digest
from umtbench.containers.sandbox import Sandbox
from umtbench.errors import InputError
from umtbench.jobs import identity
from umtbench.jobs.entrants import Entrant
from umtbench.jobs.folder import ResultsFolder
from umtbench.jobs.model import Job, Until
from umtbench.jobs.scorer import Scorer
from umtbench.prepare.model import PreparedCell
from umtbench.settings import RunSettings
from umtbench.suite.loader import SuiteFile
from umtbench.suite.model import Cell
from umtbench.suite.protocol import CellOutline
from umtbench.system.loader import System

LEXICON_RERUNS = 2


@dataclass(frozen=True)
class PlannedJob:
    job: Job
    system: System
    sandbox: Sandbox | None


def seeds_of(entrant: Entrant, settings: RunSettings, *, has_dictionary: bool) -> list[tuple[int, Until]]:
    """The runs of one system on one cell. The paper measures stability on reruns of the mapping alone."""
    if settings.seeds:
        return [(seed, "end") for seed in range(1, settings.seeds + 1)]
    reruns = LEXICON_RERUNS if has_dictionary and entrant.system.manifest.can_stop_at_lexicon else 0
    return [(seed, "end" if seed == 1 else "lexicon") for seed in range(1, reruns + 2)]


def check_split(settings: RunSettings, suite: SuiteFile, cell: Cell) -> None:
    if settings.split == "dev" and not suite.suite.dev_names(cell):
        raise InputError(f"split=dev: {cell.id} has no dev set; set its `dev` in {suite.path}")


@dataclass(frozen=True)
class Planner:
    settings: RunSettings
    suite: SuiteFile
    folder: ResultsFolder
    scorer: Scorer

    def jobs(self, entrant: Entrant, cell: Cell, data: PreparedCell) -> Iterator[PlannedJob]:
        manifest, system, split = entrant.system.manifest, entrant.setting, self.settings.split
        tests, dictionary = data.tests[split], data.dictionaries.get(split)
        tokenize = self.suite.suite.tokenizer(cell)
        floors = {test.name: self.scorer.translations(test.source, test, tokenize).scores for test in tests}
        given = identity.training_input(manifest, system, cell.pair, data)
        cache = identity.of_cache(manifest, system, given)
        setting = digest.of_values(
            [self.suite.suite.name, self.suite.tier, split, system.name, system.label, cell.id],
            [cache, system.params, given.params, manifest.translate, manifest.lexicon],
            [[test.name, test.source, test.references] for test in tests],
            [dictionary, tokenize, self.scorer.version],
        )
        for seed, wanted in seeds_of(entrant, self.settings, has_dictionary=dictionary is not None):
            # A full run holds what a lexicon rerun would give, and its failure must not be hidden by one.
            until = "end" if self.folder.outcome(identity.of_job(setting, seed, "end")) else wanted
            job = Job(
                id=identity.of_job(setting, seed, until),
                setting=setting,
                training=identity.of_training(cache, given, seed, until),
                cache=cache,
                suite=self.suite.suite.name,
                tier=self.suite.tier,
                split=split,
                system=system,
                cell=CellOutline.of(cell, self.suite.suite),
                data=data,
                tokenize=tokenize,
                floors=floors,
                seed=seed,
                until=until,
                runtime="docker" if entrant.sandbox else "local",
                warnings=[*data.warnings, *self._warnings(entrant, cell, data)],
                planned=datetime.now(UTC),
            )
            yield PlannedJob(job, entrant.system, entrant.sandbox)

    def _warnings(self, entrant: Entrant, cell: Cell, data: PreparedCell) -> Iterator[str]:
        manifest, preset = entrant.system.manifest, entrant.setting.preset
        if preset and preset in manifest.preset_tokens:
            low, high = manifest.preset_tokens[preset]
            tokens = min(data.training["src"].tokens, data.training["trg"].tokens)
            if not low <= tokens <= high:
                yield (
                    f"preset '{preset}' is meant for {low:,} to {high:,} tokens a side, "
                    f"but the smaller side has {tokens:,}"
                )
        if cell.condition == "supervised" and self.settings.split == "dev":
            yield "split=dev scores a supervised system on text that it may have tuned on"
