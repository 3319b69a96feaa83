"""Recipes: their stages, their checkpoints and the shared cache."""

import json
import logging
import os
from dataclasses import dataclass
from functools import partial

import numpy as np
import pytest
from tests.toolkit.defaults import defaults

from umtkit import files
from umtkit.commands.smt import lexicon
from umtkit.contract.checkpoints import cached, checkpointed
from umtkit.contract.job import JobArguments
from umtkit.contract.model import FORMAT, StoredModel
from umtkit.contract.recipe import current_job, recipe
from umtkit.errors import ToolkitError
from umtkit.fingerprint import fingerprint
from umtkit.ragged import Ragged
from umtkit.smt.decoder import Translator
from umtkit.smt.kneser_ney import LanguageModelSettings, kneser_ney
from umtkit.smt.phrase_table import PhraseTable
from umtkit.stats import JobStats, collecting, count
from umtkit.text.preprocess import TextSettings, tokenize

CALLS = []


@dataclass(frozen=True)
class Numbers:
    values: np.ndarray

    def lexicon(self, device):
        return {3: 4}


@cached
def doubled(numbers):
    CALLS.append("doubled")
    count("doublings")
    logging.getLogger("umtkit").warning("A note.")
    current_job().vocabulary.ids(["added"])
    return Numbers(2 * numbers.values)


@checkpointed
def unchanged(value):
    CALLS.append("unchanged")
    return value


@pytest.fixture
def train(tmp_path):
    """Runs a function as the rest of a recipe, and returns the job's stats."""
    CALLS.clear()

    def run(stages, model="model", until="end", seed=1, **params):
        @recipe
        def command(job):
            job.pipeline = tokenize("en", ["a"], "en", ["b"], defaults(TextSettings)).pipeline
            stages(job)

        files.write_json(tmp_path / "params", params)
        paths = {"params": tmp_path / "params", "cache": tmp_path / "cache"}
        arguments = JobArguments(tmp_path / model, paths, "xx", "yy", seed, 1, "cpu", "", until, JobStats())
        with collecting(arguments.stats):
            command(arguments)
        return arguments.stats

    return run


def stage_names(tmp_path):
    return [stage["name"] for stage in json.loads((tmp_path / "model/stages.json").read_text())]


def double_three_numbers(job):
    assert doubled(Numbers(np.arange(3))).values.tolist() == [0, 2, 4]
    assert job.vocabulary.words() == ["a", "b", "added"]


def test_a_resumed_job_gets_the_result_stats_and_new_words_of_a_finished_step(train):
    def interrupted(job):
        double_three_numbers(job)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(interrupted)
    assert train(double_three_numbers) == JobStats({"doublings": 1}, {}, ["A note."])
    assert CALLS == ["doubled"]


def test_only_a_job_with_the_same_seed_and_smt_parameters_uses_the_cache(train):
    first = train(double_three_numbers, "first", mine=1, neural=False, network_width=8)
    reused = train(double_three_numbers, "reused", mine=1, neural=True, network_width=16)
    assert (len(CALLS), reused.figures) == (1, first.figures)
    assert "SMT stages were finished earlier" in reused.notes[0]
    train(double_three_numbers, "other seed", mine=1, seed=2)
    train(double_three_numbers, "other parameter", mine=2)
    with pytest.raises(ToolkitError, match="the recipe saved no lexicon"):
        train(double_three_numbers, "lexicon only", mine=1, until="lexicon")
    assert len(CALLS) == 4


def test_a_step_after_a_swapped_stage_is_computed_again(train):
    train(double_three_numbers, "original")

    def swapped(job):
        assert doubled(Numbers(np.arange(1, 4))).values.tolist() == [2, 4, 6]

    assert train(swapped, "swapped").notes == ["A note."]


def test_the_cache_copies_a_file_once_where_it_cannot_link(train, tmp_path, monkeypatch):
    def no_links(original, path):
        raise OSError("cross-device link")

    values = np.random.default_rng(0).random(10**4)
    monkeypatch.setattr(os, "link", no_links)
    train(lambda job: doubled(Numbers(values)), "first")
    train(lambda job: doubled(Numbers(values)), "second", seed=2)
    assert len([path for path in (tmp_path / "cache").iterdir() if path.stat().st_size > 10**4]) == 1
    train(lambda job: doubled(Numbers(values)), "third", seed=2)
    assert len(CALLS) == 2


@pytest.mark.parametrize("value", [None, (1, 2), Numbers([1, 2]), Numbers(np.array([{}]))])
def test_a_result_that_cannot_be_stored_is_returned_with_a_note(train, value):
    results = []
    [note] = train(lambda job: results.append(unchanged(value))).notes
    assert results[0] is value
    assert note.startswith("The result of unchanged has no checkpoint, because ")


@pytest.mark.parametrize("function", [lambda: None, partial(print)])
def test_a_function_without_a_name_of_its_own_cannot_have_a_checkpoint(function):
    with pytest.raises(ToolkitError, match="define it with `def`"):
        checkpointed(function)


def test_a_stored_result_cannot_be_changed_in_place(train):
    with pytest.raises(ValueError, match="read-only"):
        train(lambda job: unchanged(Numbers(np.arange(3))).values.fill(0))


def test_a_fingerprint_depends_only_on_the_content(tmp_path):
    numbers = Numbers(np.arange(10**6))
    files.write_arrays(tmp_path / "stored", numbers)
    mapped = files.read_arrays(tmp_path / "stored", Numbers)
    assert fingerprint(mapped) == fingerprint(numbers) != fingerprint(Numbers(mapped.values[::-1]))
    assert fingerprint(np.zeros((2, 3))) != fingerprint(np.zeros((3, 2)))

    def local_function():
        pass

    assert fingerprint(local_function) != fingerprint(local_function)


def test_the_lexicon_command_ignores_case_by_the_sources_rules(train, tmp_path):
    def stages(job):
        job.pipeline = tokenize("tr", ["Irmak"], "en", ["river"], defaults(TextSettings)).pipeline
        job.stage("words", Numbers(np.zeros(1)))

    train(stages)
    paths = {name: tmp_path / name for name in ("input", "output")}
    files.write_lines(paths["input"], ["ırmak", "irmak", "IRMAK"])
    lexicon(JobArguments(tmp_path / "model", paths, "", "", 1, 1, "cpu", "words", "", JobStats()))
    assert list(files.Lines(paths["output"])) == ["river", "", "river"]


@pytest.mark.parametrize(("until", "stages"), [("lexicon", ["first"]), ("end", ["first", "second"])])
def test_until_lexicon_ends_the_recipe_at_its_first_lexicon(train, tmp_path, until, stages):
    train(lambda job: [job.stage(name, Numbers(np.arange(1))) for name in ("first", "second")], until=until)
    assert stage_names(tmp_path) == stages
    assert StoredModel(tmp_path / "model").lexicon("first") == {"a": "b"}


def test_an_unchanged_result_is_a_stage_unless_it_is_skipped(train, tmp_path):
    def stages(job):
        result = job.stage("first", Numbers(np.arange(1)))
        job.stage("off", job.skip_stage(result))
        job.stage("unchanged", result)

    train(stages)
    assert stage_names(tmp_path) == ["first", "unchanged"]


@pytest.mark.parametrize(
    ("name", "result", "message"),
    [
        ("mapping", None, "stage 'mapping' cannot be saved: it is a NoneType; return a Translator"),
        ("first", Numbers(np.arange(1)), "the name 'first' is already used"),
    ],
)
def test_a_wrong_stage_is_refused_with_its_name(train, name, result, message):
    with pytest.raises(ToolkitError, match=message):
        train(lambda job: [job.stage("first", Numbers(np.arange(1))), job.stage(name, result)])


def test_each_stage_translates_with_its_own_language_model(train, tmp_path):
    scores, text = np.zeros((1, 4), np.float32), Ragged.from_rows([[4, 4, 4]])
    table = PhraseTable.of(
        Ragged.from_rows([[3]]), np.arange(2), Ragged.from_rows([[4]]), scores, scores[:, :0]
    )
    orders = {"first": 2, "same": 2, "other": 3}

    def stages(job):
        for name, order in orders.items():
            job.stage(
                name,
                Translator.untuned(table, kneser_ney(text, defaults(LanguageModelSettings, order=order))),
            )

    train(stages)
    model = StoredModel(tmp_path / "model")
    assert {name: len(model.translator(name).lm.ends) - 1 for name in orders} == orders
    assert not (tmp_path / "model/same/lm").exists()


def test_a_newer_model_format_is_refused(tmp_path):
    files.write_json(tmp_path / "model.json", {"format": FORMAT + 1})
    with pytest.raises(ToolkitError, match="upgrade"):
        StoredModel(tmp_path)
