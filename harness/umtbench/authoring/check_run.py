"""Runs a system on the made-up corpus, through the same code as any other run."""

import json
from collections.abc import Sequence
from pathlib import Path

from umtbench.authoring.awkward_lines import training_lines
from umtbench.authoring.made_up_corpus import made_up
from umtbench.authoring.settings import CheckSettings
from umtbench.common.text import write_lines
from umtbench.results.folder import ResultsFolder
from umtbench.results.model import Outcome, StepFailed, Translation
from umtbench.runner.run import run_suite
from umtbench.runner.settings import RunSettings
from umtbench.runner.translate import translate_lines
from umtbench.runtimes.settings import RuntimeSettings
from umtbench.system.manifest import Manifest

DEFAULT_SECONDS = 300
PRESET = "check"


class CheckRun:
    """One training in its own results folder, so that two of them share nothing, not even `{cache}`."""

    def __init__(self, settings: CheckSettings, manifest: Manifest, folder: Path, *, awkward: bool) -> None:
        self.awkward = awkward
        self.words = made_up().words.lines if manifest.lexicon else []
        self.warnings: list[str] = []
        self._settings, self._folder, self._out = settings, folder, folder / "runs"
        self._condition = "supervised" if manifest.supervision == "bitext" else "parallel"
        runtime = {key: getattr(settings, key) for key in RuntimeSettings.model_fields}
        self._runtime = RuntimeSettings(**runtime | {"timeout": settings.timeout or DEFAULT_SECONDS})
        self._preset = settings.preset or (PRESET if PRESET in manifest.presets else None)
        self._job = ""

    def run(self, words: Sequence[str], *, reruns: bool = False) -> list[Outcome]:
        """Train, unless that is done, then look up the words and translate the test.

        The outcome of seed 1 comes first. With `reruns`, those of seeds that stop at the lexicon follow.
        """
        rows = run_suite(
            RunSettings(
                **dict(self._runtime),
                suite=str(self._write_suite(words)),
                system=(self._settings.system,),
                preset=self._preset,
                params=self._settings.params,
                seeds=None if reruns else 1,
                out=self._out,
            )
        )
        jobs = {row.seed: row.job for row in rows}
        self._job = jobs[1]
        folder = ResultsFolder.open(self._out)
        # Warnings about the made-up text are not the system's fault.
        about_text = {warning for job in folder.jobs() for warning in job.data.warnings}
        warnings = [warning for row in rows if row.final for warning in row.warnings]
        self.warnings = [warning for warning in warnings if warning not in about_text]
        return [outcome for seed in sorted(jobs) if (outcome := folder.outcome(jobs[seed]))]

    def translate(self, lines: list[str]) -> list[str]:
        """Translate with the last stage. Raises StepFailed."""
        return translate_lines(self._job, lines, out=self._out, settings=self._runtime)

    def look_up(self, words: list[str]) -> list[str]:
        """Look up the words in the stage that gives BLI. Raises StepFailed."""
        [outcome] = self.run(words)
        if outcome.failure:
            raise StepFailed(outcome.failure)
        return self.read(outcome.lexicons[0].translation)

    def read(self, translation: Translation) -> list[str]:
        return ResultsFolder.open(self._out).store.read(translation.output)

    def _write_suite(self, words: Sequence[str]) -> Path:
        corpus, languages = made_up(), self._settings.languages
        awkward = [(line, corpus.translated(line)) for line in training_lines()] if self.awkward else []
        files = {}
        parts = {"train": corpus.training + awkward, "dev": corpus.dev, "test": corpus.test}
        for name, pairs in parts.items():
            files[name] = {"files": dict(zip(languages, (f"{name}.src", f"{name}.trg"), strict=True))}
            write_lines(self._folder / f"{name}.src", (source for source, _ in pairs))
            write_lines(self._folder / f"{name}.trg", (target for _, target in pairs))
        cell = {"pair": languages, "condition": self._condition, "corpus": "train", "part": "all"}
        cell |= {"dev": "dev", "test": "test", "tokenize": "13a"}
        if words:
            write_lines(self._folder / "words.tsv", (f"{word}\t{corpus.dictionary[word]}" for word in words))
            cell["dictionary"] = "words.tsv"
        corpora = {"train": {"parallel": True, **files.pop("train")}}
        suite = {"name": "check", "corpora": corpora, "tests": files, "cells": [cell]}
        suite["near_duplicates"] = "keep"  # The awkward lines must reach the system.
        write_lines(self._folder / "suite.yaml", [json.dumps(suite, indent=1)])
        return self._folder / "suite.yaml"
