"""What a system's commands are given, and how their output is scored."""

import os

import pytest
import sacrebleu

from umtbench.system.command import fill
from umtbench.system.params import conform

WORDS = ["frba\tenba", "frca\tenca", "frca\tother", "frda\tenda", "frga\tsecretword"]


def test_a_spy_finds_no_alignment_no_references_and_no_test_lines(project):
    project.write("train.fr", [fr for fr, _ in project.test[:3] + project.train])
    project.write("train.en", [en for _, en in project.test[:3] + project.train])
    project.write("words.tsv", WORDS)
    project.supervised_system()
    project.suite({"condition": "supervised"}, {"condition": "parallel", "dictionary": "words.tsv"})
    project.run("system=sup")
    project.run("system.fault=spy", "seeds=1")
    supervised, spy = project.calls()
    src, trg = spy["texts"]
    assert sorted(src) == sorted(supervised["texts"][0]) and src[0] in spy["nearby"]
    assert sum(pair in project.train for pair in zip(src, trg, strict=True)) < 6
    for aligned in supervised["texts"][:2]:
        assert "\n".join(aligned[:3]) not in spy["nearby"]
    dev_lines = supervised["texts"][2] + supervised["texts"][3]
    assert not [line for line in (*dev_lines, *sum(project.test, ())) if line in spy["nearby"]]
    for call in (spy, project.calls("translate")[-1], project.calls("lexicon")[-1]):
        assert not [
            line for line in ("secretword", *(en for _, en in project.test)) if line in call["nearby"]
        ]


def test_stages_side_tests_and_the_default_plan(project):
    project.bitext("side", 8)
    project.write("words.tsv", WORDS)
    tests = {"side": {"files": project.files("side")}}
    project.suite({"test": ["news", "side"], "dictionary": "words.tsv"}, tests=tests)
    project.run("system.stages=true")
    rows = project.rows()
    assert [(row["seed"], row["until"], row["stage"], row["test"], row["final"]) for row in rows] == [
        (1, "end", "mapping", None, False),
        (1, "end", "rough", "news", False),
        (1, "end", "refined", "news", True),
        (1, "end", "refined", "side", True),
        (2, "lexicon", "mapping", None, False),
        (3, "lexicon", "mapping", None, False),
    ]
    assert {(row["bli"], row["coverage"], row["lexicon_collapsed"]) for row in rows} == {(75, 100, False)}
    rough, references = (
        [fr.replace("fr", "en", 4) for fr, _ in project.test],
        [[en for _, en in project.test]],
    )
    assert rows[1]["bleu"] == sacrebleu.corpus_bleu(rough, references).score
    assert rows[1]["chrf"] == sacrebleu.corpus_chrf(rough, references).score
    assert (project.root / "runs" / rows[1]["output"]).read_text().splitlines() == rough
    assert [rows[0]["bleu"], round(rows[2]["bleu"]), rows[2]["below_floor"]] == [None, 100, False]
    assert rows[2]["stats"]["weight"] == 1
    assert min(rows[2]["seconds"], rows[2]["cpu_seconds"]) > 0 and rows[2]["peak_memory"] > 10**6
    assert len({call["cache"] for call in project.calls()}) == 1


def test_a_command_that_cannot_tell_stages_apart_is_scored_once(project):
    project.manifest(translate="cp {input} {output}")
    project.run("system.stages=true")
    assert [row["stage"] for row in project.rows()] == ["refined"]


def test_a_lexicon_with_one_word_of_four_scores_25(project):
    project.write("words.tsv", WORDS)
    project.suite({"dictionary": "words.tsv"})
    project.run("system.fault=one-word", "seeds=1")
    [row] = project.rows()
    assert (row["bli"], row["coverage"]) == (25, 25)


def test_copy_is_the_floor_and_baselines_keep_their_own_settings(project):
    project.supervised_system()
    project.suite({"condition": "supervised"}, {}, baselines=["copy", "sup"])
    project.run("system.weight=2", "label=heavy", "preset=big")
    copy, sup, toy = project.rows()
    assert (copy["system"], copy["below_floor"], copy["label"]) == ("copy", True, None)
    assert copy["bleu"] == sup["floor_bleu"] == toy["floor_bleu"] > 0
    assert (sup["condition"], sup["params"]["weight"], sup["preset"]) == ("supervised", 1, None)
    assert (toy["params"]["weight"], toy["preset"], toy["label"]) == (2, "big", "heavy")


def test_blank_output_scores_zero_and_is_below_the_floor(project):
    project.run("system.fault=blank")
    [row] = project.rows()
    assert (row["status"], row["bleu"], row["below_floor"]) == ("ok", 0, True)


def test_odd_test_lines_reach_the_system_and_come_back_one_for_one(project):
    lines = [
        "red\rboat",
        "one\u2028two",
        "three\u0085four",
        "",
        "word " * 2000,
        "a ||| [x] <unk> </s> &apos;\u00a0",
    ]
    lines += ["\u0dc1\u0dca\u200d\u0dbb\u0dd3 \u0928\u092e\u0938\u094d\u0924\u0947"]
    project.write("test.fr", lines)
    project.write("test.en", [line.upper() or "BLANK" for line in lines])
    project.run("system=toy,copy")
    assert project.calls("translate")[0]["input"] == lines
    for row in project.rows():
        assert (project.root / "runs" / row["output"]).read_bytes() == (project.root / "test.fr").read_bytes()


def test_several_references_and_a_tokeniser_are_in_the_signature(project):
    project.write("other.en", ["nothing alike"] * 12)
    tests = {"news": {"files": {"fr": "test.fr", "en": ["other.en", "test.en"]}}}
    project.suite(tests=tests, tokenize="char")
    project.run()
    [row] = project.rows()
    assert round(row["bleu"]) == 100
    assert "nrefs:2" in row["bleu_signature"] and "tok:char" in row["bleu_signature"]


def test_a_system_cannot_damage_shared_text(project):
    project.run("system.fault=spoil-input", "seeds=2", "jobs=1")
    first, second = project.calls()
    assert first["texts"] == second["texts"]


def test_one_training_serves_both_directions(project):
    project.manifest(bidirectional=True)
    project.suite({"condition": "parallel"}, {"condition": "parallel", "pair": "en-fr"})
    project.run()
    assert len(project.calls()) == 1
    assert {row["pair"]: round(row["bleu"]) for row in project.rows()} == {"fr-en": 100, "en-fr": 100}


def test_a_pretrained_system_needs_no_training_and_an_image_runs_locally_on_request(project):
    project.manifest(
        train=None, pretraining="monolingual", image="example/toy", translate="cp {input} {output}"
    )
    project.run("runtime=local")
    assert [row["status"] for row in project.rows()] == ["ok"] and project.calls() == []


def test_threads_are_set_and_never_exceed_the_cores(project, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "64")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1, 2}, raising=False)
    monkeypatch.setattr(os, "cpu_count", lambda: 3)
    finished = project.run("threads=2", "jobs=4", "seeds=2")
    assert [call["threads"] for call in project.calls()] == [["2"] * 4] * 2
    events = [line.split()[1] for line in finished.err.splitlines() if line.startswith("[")]
    assert events == ["started", "finished", "started", "finished"]


def test_the_longest_job_starts_first_and_time_left_is_estimated(project):
    project.suite({"max_lines": 5}, {"condition": "parallel"})
    assert " left" in project.run("jobs=1").err
    assert [len(call["texts"][0]) > 5 for call in project.calls()] == [True, False]


def test_values_are_filled_after_splitting():
    words = fill(
        ("sh", "{input}", "${HOME}", "{{print}}", "-o={output}"), {"input": "a b; {output}", "output": "c"}
    )
    assert words == ["sh", "a b; {output}", "${HOME}", "{print}", "-o=c"]


@pytest.mark.parametrize(
    ("text", "default", "value"),
    [("-1", 1, -1), ("1", 0.5, 1.0), ("1e-3", 0.5, 0.001), ("007", "", "007"), ("no", "en", "no"),
     ("false", True, False), ("1,2", [5], [1, 2]), ("[a, b]", ["x"], ["a", "b"]), ("3", None, 3),
     ("x", None, "x")],
)  # fmt: skip
def test_a_parameter_takes_the_type_of_its_default(text, default, value):
    assert repr(conform(text, default)) == repr(value)


@pytest.mark.parametrize(
    ("value", "default"), [("nan", 0.5), (True, 1), (1, True), ("1,x", [1]), (3, [1]), ([1], 1)]
)
def test_a_parameter_of_another_type_is_refused(value, default):
    with pytest.raises(ValueError, match=r"expected|JSON"):
        conform(value, default)


def test_a_preflight_sees_the_parameters_and_can_refuse_the_run(project):
    code = "import json, sys; sys.exit(json.load(open(sys.argv[1]))['note'] + sys.argv[2][3:] or None)"
    project.manifest(preflight=["{python}", "-S", "-c", code, "{params}", "{device}"])
    assert project.refused("system.note=install it") == "error: toy cannot run: install it"
    project.run()
    assert not list((project.root / "runs").glob(".preflight*"))
