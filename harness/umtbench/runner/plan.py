"""From systems and prepared cells to jobs."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime

from umtbench.common import digest
from umtbench.common.errors import InputError
from umtbench.prepare.model import PreparedCell
from umtbench.prepare.preparer import Preparer
from umtbench.prepare.sampling import SampleSpec
from umtbench.results import identity
from umtbench.results.folder import ResultsFolder
from umtbench.results.model import Job, Point, SystemSetting, Until
from umtbench.results.scorer import Scorer
from umtbench.runner.ready import ReadySystem
from umtbench.runner.sweeps import trials
from umtbench.runner.systems import ConfiguredSystem
from umtbench.settings import RunSettings
from umtbench.suite.loader import SuiteFile
from umtbench.suite.model import Cell, Suite
from umtbench.suite.protocol import CellOutline


@dataclass(frozen=True)
class PlannedJob:
    job: Job
    system: ReadySystem


def seeds_of(
    entrant: ConfiguredSystem, settings: RunSettings, suite: Suite, *, has_dictionary: bool
) -> list[tuple[int, Until]]:
    """The runs of one system on one cell. The paper measures stability on reruns of the mapping alone."""
    if settings.seeds:
        return [(seed, "end") for seed in range(1, settings.seeds + 1)]
    reruns = suite.lexicon_reruns if has_dictionary and entrant.system.manifest.can_stop_at_lexicon else 0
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
    preparer: Preparer

    def jobs(self, ready: ReadySystem, cell: Cell, data: PreparedCell) -> Iterator[PlannedJob]:
        entrant = ready.entrant
        if not self.suite.suite.sweep:
            seeds = seeds_of(
                entrant,
                self.settings,
                self.suite.suite,
                has_dictionary=self.settings.split in data.dictionaries,
            )
            yield from self._jobs(ready, entrant.setting, cell, data, seeds, None)
            return
        sampler, tests = self.preparer.sampler(cell, data), data.tests[self.settings.split]
        for trial in trials(entrant, self.suite.suite, self.settings):
            try:
                if (longest := max(trial.sweep.test_lines, default=0)) > tests[0].source.lines:
                    raise InputError(
                        f"test_lines={longest} is more than the test's {tests[0].source.lines:,} lines"
                    )
                sample = sampler.sample(SampleSpec.of(trial.sweep, trial.values, trial.seed, tests[:1]))
            except InputError as error:
                raise InputError(f"{cell.id}, sweep '{trial.sweep.name}': {error}") from None
            point = Point(
                sweep=trial.sweep,
                values=dict(trial.values),
                repeat=trial.repeat,
                pool=data.training,
                base=entrant.setting.params,
                unknown=sample.unknown,
            )
            system = entrant.setting.model_copy(update={"params": entrant.setting.params | trial.params})
            yield from self._jobs(ready, system, cell, sample, [(trial.seed, "end")], point)

    def _jobs(
        self,
        ready: ReadySystem,
        system: SystemSetting,
        cell: Cell,
        data: PreparedCell,
        seeds: list[tuple[int, Until]],
        point: Point | None,
    ) -> Iterator[PlannedJob]:
        entrant = ready.entrant
        manifest, split = entrant.system.manifest, self.settings.split
        tests, dictionary = data.tests[split], data.dictionaries.get(split)
        scoring = self.suite.suite.scoring(cell)
        floors = {test.name: self.scorer.translations(test.source, test, scoring).scores for test in tests}
        given = identity.training_input(manifest, system, cell.pair, data)
        cache = identity.of_cache(manifest, system, entrant.runtime, given)
        setting = digest.of_values(
            [self.suite.suite.name, self.suite.tier, split, system.name, system.label, cell.id],
            [cache, system.params, given.params, manifest.translate, manifest.lexicon],
            [[test.name, test.source, test.references] for test in tests],
            [dictionary, scoring, self.scorer.version],
            point and [*point.key, point.sweep.test_lines, point.sweep.test_repeats],
        )
        for seed, wanted in seeds:
            # A full run holds what a lexicon rerun would give, and its failure must not be hidden by one.
            until = "end" if self.folder.outcome(identity.of_job(setting, seed, "end")) else wanted
            job = Job(
                id=identity.of_job(setting, seed, until),
                setting=setting,
                training=identity.of_training(cache, given, seed, until),
                cache=cache,
                suite=self.suite.suite.name,
                suite_file=self.suite.origin,
                tier=self.suite.tier,
                split=split,
                system=system,
                cell=CellOutline.of(cell, self.suite.suite),
                data=data,
                tokenize=scoring.tokenize,
                lowercase=scoring.lowercase,
                point=point,
                floors=floors,
                seed=seed,
                until=until,
                runtime=entrant.runtime,
                warnings=[*data.warnings, *self._warnings(entrant, cell, data, point)],
                planned=datetime.now(UTC),
                command=self.settings.command(),
            )
            yield PlannedJob(job, ready)

    def _warnings(
        self, entrant: ConfiguredSystem, cell: Cell, data: PreparedCell, point: Point | None
    ) -> Iterator[str]:
        manifest, preset = entrant.system.manifest, entrant.setting.preset
        if preset and preset in manifest.preset_tokens:
            low, high = manifest.preset_tokens[preset]
            whole = point.pool if point else data.training
            tokens = min(whole["src"].tokens, whole["trg"].tokens)
            if not low <= tokens <= high:
                yield (
                    f"preset '{preset}' is meant for {low:,} to {high:,} tokens a side, "
                    f"but the smaller side has {tokens:,}"
                )
        if point and point.sweep.train_on_test:
            yield f"the sweep '{point.sweep.name}' trains on its test, so its scores are only a bound"
        if cell.condition == "supervised" and self.settings.split == "dev":
            yield "split=dev scores a supervised system on text that it may have tuned on"
