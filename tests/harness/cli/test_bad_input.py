"""Bad input ends with status 2 and a message that names the cause, before anything trains."""

import gzip
import json

import pytest

from umtbench.common.text import MAX_FILE_BYTES, MAX_LINE_BYTES


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["seed=2"], "unknown key 'seed'; did you mean 'seeds'?"),
        (["seeds"], "arguments are key=value or --key value"),
        (["seeds=0"], "seeds: input should be greater than 0"),
        (["seeds=1", "seeds=2"], "seeds= is given twice"),
        (["out="], "out= has no value"),
        (["out=train.fr"], "cannot use train.fr as the results folder"),
        (["out=toy"], "is the folder of toy itself"),
        (["suite=stres-test"], "did you mean 'stress-test'?"),
        (["system=cpy"], "did you mean 'copy'?"),
        (["cells=fr-en/disjont/parl"], "did you mean 'fr-en/disjoint/parl'?"),
        (["preset=bigg"], "did you mean 'big'?"),
        (["system=copy", "preset=big"], "there are no presets in copy"),
        (["system.wieght=2"], "did you mean 'weight'?"),
        (["system.weight=0.5"], "system.weight: expected a whole number"),
        (["system.stages=maybe"], "system.stages: expected true or false"),
        (["runtime=docker"], "has neither a Dockerfile nor an `image`"),
        (["build.VERSION=2"], "no Dockerfile is built"),
        (["slurm.partition=gpu"], "needs executor=slurm"),
        (["executor=slurm", "slurm.time=90"], "slurm.time: write it as 30m"),
        (["executor=slurm", "slurm.qos=a\nb"], "on one line"),
        (["sweep=sizes"], "unknown sweep 'sizes'; there are none"),
        (["tier=paper"], "lacks the tier 'paper'"),
        (["suite=stress-test", "tier=huge"], "this version of stress-test lacks the tier 'huge'"),
        (["threads=100000"], "cores available"),
        (["timeout=soon"], "'soon' is not a duration"),
        (["memory=64"], "give a unit"),
    ],
)
def test_arguments(project, words, cause):
    assert cause in project.refused(*words)


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ({"conditon": "x"}, "suite.yaml: cells[0]: unknown key 'conditon'; did you mean 'condition'?"),
        ({"condition": "disjointed"}, "cells[0].condition: input should be 'supervised', "),
        ({"corpus": None}, "the key 'cells[0].corpus' is missing"),
        ({"corpus": "parll"}, "did you mean 'parl'?"),
        ({"test": "new"}, "did you mean 'news'?"),
        ({"pair": "pt-BR-en"}, "[pt-BR, zh-Hans]"),
        ({"pair": "de-en"}, "corpus 'parl' has no 'de' text"),
        ({"part": "all"}, "a disjoint cell needs two halves"),
        ({"condition": "different-domain"}, "needs `target_corpus`"),
        ({"condition": "monolingual"}, "'parl' is parallel"),
        ({"dev": "news"}, "both a test and a dev set"),
        ({"dictionary": "words.tsv"}, "there is no file"),
        ({"tokenize": "13b"}, "did you mean '13a'?"),
        ({"max_tokens": 2}, "no 'fr' text is left to train on"),
        ({"condition": "supervised"}, "toy has `supervision: none`"),
    ],
)
def test_cells(project, cell, cause):
    project.suite(cell)
    assert cause in project.refused()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name: a\nname: b\n", "line 2: not valid YAML: found duplicate key"),
        ("name: a\ncells:\n\t- x\n", "indent with spaces"),
        ("", "it is empty"),
        ("name: a\ntiers: [small]\n", "tiers: expected a mapping"),
        ("name: a\ncorpora: {m: {use: debian/manual}}\n", "did you mean 'debian/manuals'?"),
        ("#" * 2**21, "over the limit of 1 MiB"),
    ],
    ids=range(6),
)
def test_suite_files(project, text, cause):
    project.write("suite.yaml", text)
    message = project.refused()
    assert "suite.yaml" in message and cause in message


@pytest.mark.parametrize(
    ("word", "cause"),
    [("system.beam=0", "must be at least 1, not 0"), ("system.fault=exti", "did you mean 'exit'?")],
)
def test_values_outside_a_parameters_limits(project, word, cause):
    project.manifest(param_limits={"beam": {"min": 1}, "fault": {"choices": ["", "exit"]}})
    assert cause in project.refused(word)


def test_two_cells_with_one_id(project):
    project.suite({}, {"max_lines": 5})
    assert "2 cells have the id fr-en/disjoint/parl" in project.refused()


def test_split_dev_without_a_dev_set(project):
    project.suite(corpus={"held_out": {"dev": 0}})
    assert "has no dev set" in project.refused("split=dev")


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"translate": "no-such-decoder {input} {output}"}, "the program 'no-such-decoder' was not found"),
        ({"translate": "{python} gone.py {input} {output}"}, "the script 'gone.py' was not found"),
        ({"translate": "./toy.py {input} {output}"}, "make it executable"),
        ({"python": "env/bin/python"}, "env/bin/python' was not found"),
        ({"translate": "cp {inptu} {output}"}, "did you mean 'input'?"),
        ({"translate": "cp '{input} {output}"}, "No closing quotation"),
        ({"train": "cat {input}"}, "{input} is not available to this command"),
        ({"train": "cat {dev_src}"}, "exists only with `supervision: bitext`"),
        ({"translate": "cat {input} > {output}"}, "no shell sees the command, so '>'"),
        ({"translate": "cat '|' {input} | tee {output}"}, "no shell sees the command, so '|'"),
        ({"train": "true && true"}, "no shell sees the command, so '&&'"),
        ({"param_limits": {"beam": {"max": 4}}}, "params: beam: must be at most 4, not 5"),
        ({"train": True}, "train: put the command in quotes"),
        ({"train": None}, "the key 'train' is missing"),
        ({"supervision": None}, "the key 'supervision' is missing"),
        ({"contract": 2}, "upgrade umtbench"),
        ({"depends": ["no_such_package"]}, "'no_such_package' is neither a path"),
        ({"assets": ["weights.bin"]}, "there is no file or folder"),
        ({"presets": {"big": {"weight": "heavy"}}}, "presets.big: weight: expected a whole number"),
        ({"translate_params": ["beem"]}, "did you mean 'beam'?"),
        ({"params": {"nested": {"a": 1}}}, "params.nested: a parameter is a number"),
    ],
)
def test_manifests(project, keys, cause):
    project.manifest(**keys)
    message = project.refused()
    assert "system.yaml" in message and cause in message


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("train.fr", "un\ndéjà\n".encode("latin-1"), "train.fr, line 2: not UTF-8"),
        ("test.en", "one\n".encode("utf-16"), "test.en, line 1: not UTF-8"),
        ("train.fr", b"x" * (MAX_LINE_BYTES + 1), "train.fr, line 1: over the limit of 1 MiB a line"),
        ("train.fr", gzip.compress(b"un\n" * 1000, mtime=0)[:-9], "cannot read"),
        ("test.en", b"one\n", "test.en has 1"),
        ("test.fr", b"un\r" * 12, "test.fr reads as one line"),
    ],
    ids=range(6),
)
def test_text_files(project, name, content, cause):
    project.write(name, content)
    assert cause in project.refused()


def test_a_huge_file_is_refused_without_being_read(project):
    with (project.root / "train.fr").open("wb") as sparse:
        sparse.truncate(MAX_FILE_BYTES + 1)
    assert "train.fr is over the limit of 64 GiB" in project.refused()


def test_sides_of_different_lengths(project):
    project.write("train.fr", ["un", "deux", "trois"])
    project.write("train.en", ["one", "two"])
    message = project.refused()
    assert "train.en has 2 lines" in message and "train.fr has 3" in message


def test_four_copies_of_one_sentence(project):
    project.write("train.fr", ["le chat"] * 4)
    project.write("train.en", ["the cat"] * 4)
    assert "at least 4 distinct pairs are needed" in project.refused()


@pytest.mark.parametrize("command", [["results"], ["report"], ["translate", "job=abc"]])
def test_a_folder_without_results(project, command):
    finished = project.bench(*command)
    assert finished.status == 2 and "there are no results in runs" in finished.err


def test_stored_files_of_a_newer_format_or_damaged(project):
    project.run()
    stored = [path for path in (project.root / "runs").rglob("*.json") if "work" not in path.parts]
    assert {json.loads(path.read_text())["format"] for path in stored} == {1}
    [outcome] = (path for path in stored if path.name == "outcome.json")
    for content, cause in [('{"format": 2}', "written by a newer umtbench"), ('{"form', "is damaged")]:
        outcome.write_text(content)
        finished = project.bench("results")
        assert finished.status == 2 and cause in finished.err and "outcome.json" in finished.err
    outcome.unlink()
    project.run()
    assert len(project.calls()) == 1
