"""Turns planned jobs into the `Job` records that are stored, by adding their text, floors and identities."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from umtbench.common import digest
from umtbench.common.errors import InputError
from umtbench.prepare.model import PreparedCell
from umtbench.prepare.preparer import Preparer
from umtbench.prepare.sampling import SampledCell, Sampler, SampleSpec
from umtbench.results import identity
from umtbench.results.folder import ResultsFolder
from umtbench.results.model import Job, Point
from umtbench.results.scorer import Scorer
from umtbench.runner.plan import PlannedJob, SweepRun
from umtbench.runner.prepared_system import PreparedSystem
from umtbench.runner.settings import RunSettings
from umtbench.suite.loader import SuiteFile
from umtbench.suite.protocol import CellOutline
from umtbench.system.weights.source import is_declared


@dataclass(frozen=True)
class JobBuilder:
    settings: RunSettings
    suite: SuiteFile
    folder: ResultsFolder
    scorer: Scorer
    preparer: Preparer

    def build(self, jobs: Sequence[PlannedJob], system: PreparedSystem, data: PreparedCell) -> Iterator[Job]:
        """Build the jobs of one system on one cell, whose prepared text is `data`."""
        sampler = None
        for planned in jobs:
            if run := planned.sweep_run:
                sampler = sampler or self.preparer.sampler(planned.cell, data)
                try:
                    sample = self._sample(run, sampler, data)
                except InputError as error:
                    raise InputError(f"{planned.cell.id}, sweep '{run.sweep.name}': {error}") from None
                point = Point(
                    sweep=run.sweep,
                    values=dict(run.values),
                    repeat=run.repeat,
                    pool=data.training,
                    base=system.setting.params,
                    unknown=sample.unknown,
                )
                yield self._job(planned, system, sample, point)
            # The plan cannot know that a corpus is too small to extract a dictionary from.
            elif planned.until == "end" or self.settings.split in data.dictionaries:
                yield self._job(planned, system, data, None)

    def _sample(self, run: SweepRun, sampler: Sampler, data: PreparedCell) -> SampledCell:
        test = data.tests[self.settings.split][0]
        if (longest := max(run.sweep.test_lines, default=0)) > test.source.lines:
            raise InputError(f"test_lines={longest} is more than the test's {test.source.lines:,} lines")
        return sampler.sample(SampleSpec.of(run.sweep, run.values, run.seed, [test]))

    def _job(
        self, planned: PlannedJob, prepared: PreparedSystem, data: PreparedCell, point: Point | None
    ) -> Job:
        cell, seed, split = planned.cell, planned.seed, self.settings.split
        system, manifest = prepared.setting, prepared.snapshot.system.manifest
        if planned.sweep_run:
            params = system.params | planned.sweep_run.params
            changes = {
                "params": params,
                "departures": manifest.departures_with(params),
                "reads_text": manifest.needs_text(params),
                "takes_seed": manifest.needs_seed(params),
            }
            system = system.model_copy(update=changes)
        if planned.weights:
            swept = bool(planned.sweep_run and planned.sweep_run.weights)
            weights = prepared.weights[planned.weights].record.model_copy(update={"swept": swept})
            system = system.model_copy(update={"weights": weights})
        tests = data.tests[split]
        scoring = self.suite.suite.scoring(cell, data.read_references(self.folder.store))
        training_input = identity.training_input(manifest, system, cell.pair, data)
        cache = identity.of_cache(manifest, system, prepared.runtime, training_input)
        setting = digest.of_values(
            [self.suite.suite.name, self.suite.tier, split, system.name, system.label, cell.id],
            [cache, system.given_params, training_input.params, manifest.translate, manifest.lexicon],
            [[test.name, test.source, test.references, test.documents] for test in tests],
            [data.dictionaries.get(split), scoring, self.scorer.version],
            [*point.key, point.sweep.test_lines, point.sweep.test_repeats] if point else None,
            *["no seed"] * bool(manifest.seed_params and not system.takes_seed),
        )
        # A full run includes a lexicon rerun's result. If the full run failed, no rerun may hide that.
        until = "end" if self.folder.outcome(identity.of_job(setting, seed, "end")) else planned.until
        given_seed = seed if system.takes_seed else 1
        return Job(
            id=identity.of_job(setting, seed, until),
            setting=setting,
            training=identity.of_training(manifest, cache, training_input, given_seed, until),
            cache=cache,
            translate_cache=identity.of_translate_cache(manifest, system, prepared.runtime, training_input),
            suite=self.suite.suite.name,
            suite_file=self.suite.origin,
            tier=self.suite.tier,
            split=split,
            system=system,
            cell=CellOutline.of(cell, self.suite.suite),
            data=data,
            tokenize=scoring.tokenize,
            lowercase=scoring.lowercase,
            normalize=scoring.normalize,
            point=point,
            floors={test.name: self.scorer.translations(test.source, test, scoring).scores for test in tests},
            seed=seed,
            until=until,
            runtime=prepared.runtime,
            warnings=[*data.warnings, *self._warnings(planned, data, point)],
            planned=datetime.now(UTC),
            command=self.settings.command(),
        )

    def _warnings(self, planned: PlannedJob, data: PreparedCell, point: Point | None) -> Iterator[str]:
        manifest, preset = planned.system.system.manifest, planned.system.setting.preset
        if preset and preset in manifest.preset_tokens and planned.cell.corpus:
            low, high = manifest.preset_tokens[preset]
            texts = point.pool if point else data.training
            tokens = min(data.count_words(side, texts) for side in ("src", "trg"))
            if not low <= tokens <= high:
                yield (
                    f"preset '{preset}' is meant for {low:,} to {high:,} tokens a side, "
                    f"but the smaller side has {tokens:,}"
                )
        weights = planned.weights
        if (
            weights
            and manifest.pretraining == "monolingual"
            and not is_declared(planned.system.system, weights)
        ):
            yield (
                f"the weights {weights.name} are not among those that the system names, so its track "
                "holds only if they too were pretrained on no parallel text"
            )
        if point and point.sweep.train_on_test:
            yield f"the sweep '{point.sweep.name}' trains on its test, so its scores are only a bound"
        if planned.cell.condition == "supervised" and self.settings.split == "dev":
            yield "split=dev scores a supervised system on text that it may have tuned on"
