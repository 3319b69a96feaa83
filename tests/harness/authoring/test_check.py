"""`bench check` on a system with deliberate faults. Each must show under its own check alone."""

import json
import shutil
import tempfile
from pathlib import Path

import pytest


@pytest.fixture
def check(project):
    shutil.copytree(Path(__file__).with_name("faulty_system"), project.root / "faulty")

    def run(faults, *keys, status):
        done = project.bench("check", "system=faulty", f"system.faults={faults}", "format=json", *keys)
        assert done.status == status, done.out + done.err
        return {finding["check"]: finding for finding in json.loads(done.out)}

    return run


def faults_of(findings):
    faults = {check: found for check, found in findings.items() if found["status"] in ("fail", "warn")}
    assert all(found["remedy"] for found in faults.values())
    return {check: found["status"] for check, found in faults.items()}


def test_a_sound_system_passes_everything_and_nothing_is_left_behind(
    project, check, monkeypatch, tmp_path_factory
):
    monkeypatch.setattr(tempfile, "tempdir", str(project.root))
    # The cache keeps the hashes of large files, which many builds of Python are.
    monkeypatch.setenv("BENCH_CACHE", str(tmp_path_factory.mktemp("cache")))
    before = set(project.root.rglob("*"))
    findings = check("stages", status=0)
    assert {found["status"] for found in findings.values()} == {"pass"}
    assert findings["stages"]["detail"] == "mapping, rough, final"
    assert set(project.root.rglob("*")) == before


def test_dropped_and_split_lines_do_not_cancel_out(check):
    findings = check("drops-blanks,splitlines,skips-unknown,own-folder", status=1)
    assert faults_of(findings) == dict.fromkeys(["blank-lines", "line-ends", "lexicon", "folder"], "fail")
    assert "wrote 3 lines for 7" in findings["blank-lines"]["detail"]
    assert "wrote 12 lines for 8" in findings["line-ends"]["detail"]
    assert "wrote 45 lines for 48" in findings["lexicon"]["detail"]
    assert "checkpoint" in findings["folder"]["detail"]


def test_crashes_on_awkward_lines_come_with_their_logs(check):
    findings = check("long-exits,bars-exit,latin-1,train-bars,until-exits", status=1)
    assert faults_of(findings) == dict.fromkeys(
        ["long-lines", "markup", "scripts", "train", "lexicon"], "fail"
    )
    logs = {
        "long-lines": "long-exits",
        "markup": "bars-exit",
        "train": "train-bars",
        "lexicon": "until-exits",
    }
    for name, fault in logs.items():
        assert findings[name]["log_tail"].endswith(f"the log of {fault}")
    assert "trains on plain text" in findings["train"]["remedy"]
    assert "Latin-1" in findings["scripts"]["detail"]


def test_blank_lines_moved_to_the_end_are_caught_though_the_count_is_right(check):
    findings = check("moves-blanks,word-pairs", status=1)
    assert faults_of(findings) == {"blank-lines": "fail", "lexicon": "fail"}
    assert findings["blank-lines"]["detail"] == "the translation of line 2 came out on line 1"


def test_sorted_lines_and_words_fail(check):
    findings = check("sorts,sorts-words", status=1)
    assert faults_of(findings) == {"order": "fail", "lexicon": "fail", "output": "warn"}
    assert "sorted by length" in findings["order"]["detail"]


def test_a_seed_that_does_not_repeat_and_faults_of_form_are_warnings(project, check):
    project.manifest(
        "faulty", translate="{python} -S faulty.py translate {params} {model} x {input} {output}"
    )
    findings = check("unseeded,tokenises,escapes,drops-joiners,stages", status=0)
    assert faults_of(findings) == dict.fromkeys(["seed", "output", "markup", "scripts", "stages"], "warn")
    assert "does not repeat its output: 48 of 96 lines" in findings["seed"]["detail"]


def test_blank_output_has_no_order_to_judge_and_a_lexicon_needs_a_stage(check):
    findings = check("blank,stages,no-lexicon-stage", status=1)
    assert faults_of(findings) == {"order": "warn", "output": "warn", "lexicon": "fail"}


@pytest.mark.parametrize(
    ("faults", "keys", "name", "detail"),
    [
        ("train-hangs", ["timeout=0.5s"], "train", "ran past the limit"),
        ("drops-last", [], "translate", "wrote 47 lines for 48"),
        ("stages,stages-json", [], "stages", "stages.json is not readable"),
        ("stages,rough-exits", [], "stages", "(stage rough)"),
    ],
)
def test_a_job_that_fails_skips_what_needs_it(project, check, faults, keys, name, detail):
    project.manifest("faulty", lexicon=None)
    findings = check(faults, *keys, status=1)
    assert faults_of(findings) == {name: "fail"}
    assert detail in findings[name]["detail"]
    assert findings["order"]["status"] == findings["seed"]["status"] == "skip"


def test_the_table_gives_cause_remedy_and_log_and_out_keeps_the_rest(project, check):
    project.manifest("faulty", lexicon=None)
    done = project.bench("check", "system=faulty", "preset=broken", "out=faulty/kept")
    assert done.status == 1
    for text in ("train: exited with status 1", "FAIL train: `train` must", "    | the log of train-exits"):
        assert text in done.out
    # Though it lies in the system's folder, what is kept is not taken for the system's own files.
    assert done.out.endswith("2 passed, 1 failed, 0 warned, 11 skipped\n")
    assert list(project.root.glob("faulty/kept/check-*/first/runs/trainings/*/logs/train.log"))


@pytest.mark.parametrize(
    ("keys", "skipped"),
    [
        ({"train": None, "pretraining": "monolingual"}, ["train", "lexicon"]),
        ({"supervision": "bitext", "train": "test -s {dev_trg} -a {src_lang} = pt-BR"}, ["lexicon"]),
    ],
)
def test_supervised_systems_and_those_without_train_pass(project, check, keys, skipped):
    project.manifest("faulty", lexicon=None, **keys)
    findings = check("none", "pair=pt-BR,ja", status=0)
    assert not faults_of(findings)
    assert [name for name, found in findings.items() if found["status"] == "skip"] == skipped


@pytest.mark.parametrize(
    ("manifest", "keys", "message"),
    [
        ({"supervision": None}, [], "the key 'supervision' is missing"),
        ({"train": "no-such-program {src}"}, [], "'no-such-program' was not found"),
        ({"assets": "weights"}, [], "there is no file or folder"),
        ({}, ["system.fault=1"], "did you mean 'faults'"),
        ({}, ["preset=huge"], "unknown preset 'huge'"),
        ({}, ["pair=fr"], "two different languages"),
        ({}, ["out=suite.yaml"], "cannot use suite.yaml"),
    ],
)
def test_bad_input_is_not_a_failed_check(project, check, manifest, keys, message):
    project.manifest("faulty", **manifest)
    done = project.bench("check", "system=faulty", *keys)
    assert (done.status, done.out) == (2, "")
    assert message in done.err
