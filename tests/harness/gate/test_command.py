"""`bench gate` on folders that `bench run` made."""

import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

CELL, OTHER_CELL = "fr-en/disjoint/parl", "en-fr/disjoint/parl"


@pytest.fixture(autouse=True)
def lossy(project):
    shutil.copytree(Path(__file__).with_name("lossy_system"), project.root / "lossy")
    project.bitext("test", 150)


def run(project, out, *words, seeds=1, status=0, **params):
    settings = [f"system.{name}={value}" for name, value in params.items()]
    project.run("system=lossy", f"out={out}", f"seeds={seeds}", *settings, *words, status=status)


def gate(project, *words, baseline="old", candidate="new", status):
    finished = project.bench("gate", f"baseline={baseline}", f"candidate={candidate}", *words)
    assert finished.status == status, finished.out + finished.err
    return finished


def cells(project, *words, **keys):
    verdict = json.loads(gate(project, "format=json", *words, **keys).out)
    return {cell["cell"]: cell for cell in verdict["cells"]}


def outcome(project, *words, **keys):
    return cells(project, *words, **keys)[CELL]["outcome"]


def refusal(project, *words, **keys):
    finished = gate(project, *words, **keys, status=2)
    assert finished.out == ""
    return finished.err


def test_a_loss_fails_unless_the_margin_allows_it_and_a_gain_passes(project):
    run(project, "old", seeds=3)
    run(project, "new", seeds=3, errors=0.3)
    shown = gate(project, "markdown=reports/gate.md", "junit=gate.xml", status=1).out
    assert "FAIL: a regression in 1 of 1 cell" in shown
    assert "training noise" not in shown
    assert f"**REGRESSION: loss** in {CELL}: BLEU fell by" in Path("reports/gate.md").read_text()
    suite = ElementTree.parse("gate.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("1", "1")
    assert suite.find(f"testcase[@name='{CELL}']/failure").get("type") == "loss"

    loss = -cells(project, status=1)[CELL]["change"]
    assert outcome(project, f"margin={loss - 0.01}", status=1) == "loss"
    assert outcome(project, f"margin={loss + 0.01}", status=0) == "ok"
    assert outcome(project, "junit=gate.xml", baseline="new", candidate="old", status=0) == "ok"
    assert not ElementTree.parse("gate.xml").findall(".//failure")
    assert "1.000" not in gate(project, baseline="new", candidate="old", status=0).out

    same = cells(project, "margin=0", candidate="old", status=0)[CELL]
    assert (same["outcome"], same["change"], same["p_value"]) == ("ok", 0, 1)


def test_one_seed_says_that_training_noise_is_not_covered(project):
    run(project, "old")
    run(project, "new", errors=0.3)
    shown = gate(project, "markdown=gate.md", "junit=gate.xml", status=1).out
    for text in (shown, Path("gate.md").read_text(), Path("gate.xml").read_text()):
        assert "training noise is not covered" in text


def test_scores_are_the_reported_ones_with_blank_references_and_another_tokeniser(project):
    pairs = project.bitext("test", 150)
    project.write("long.en", [f"{en} {en}" if n % 5 else "" for n, (_, en) in enumerate(pairs)])
    project.write("gaps.en", [en if n % 2 else " " for n, (_, en) in enumerate(pairs)])
    project.suite(tests={"news": {"files": {"fr": "test.fr", "en": ["long.en", "gaps.en"]}}}, tokenize="char")
    run(project, "old", seeds=2, copy_seeds=[2])
    seeds = cells(project, candidate="old", status=0)[CELL]["candidate"]
    assert seeds == [
        {key: row[key] for key in ("seed", "bleu", "below_floor")} | {"score": row["bleu"]}
        for row in project.rows("old")
    ]
    assert [seed["below_floor"] for seed in seeds] == [False, True]


def test_the_last_stage_on_the_headline_test_is_compared_and_names_may_differ(project):
    project.bitext("other", 5)
    project.suite({"test": ["news", "other"]}, tests={"other": {"files": project.files("other")}})
    project.run("out=old", "system.stages=true")
    run(project, "new")
    cell = cells(project, status=1)[CELL]
    assert (cell["test"], cell["baseline"][0]["bleu"]) == ("news", pytest.approx(100))


def test_a_collapse_of_every_seed_is_a_regression_and_one_more_is_undecided(project):
    for count in range(4):
        run(project, f"with{count}", seeds=3, copy_seeds=[1, 2, 3][:count])
    assert outcome(project, "margin=100", baseline="with0", candidate="with3", status=1) == "collapse"
    for count in range(3):
        cell = cells(project, baseline=f"with{count}", candidate=f"with{count + 1}", status=3)[CELL]
        assert (cell["outcome"], cell["regression"]) == ("large-unclear", False)
        assert cell["reason"].endswith("to decide it, run the gate with max_seeds=12")
        assert (
            f"{count + 1} of 3 seeds are no better than copying the source, against {count}" in cell["reason"]
        )


def test_further_seeds_run_on_both_sides_and_only_where_the_gate_is_undecided(project):
    def seeds(out, cell):
        return len(project.rows(out, cell=cell))

    project.suite({}, {"condition": "parallel"})
    other = "fr-en/parallel/parl"
    run(project, "old", "timeout=7m", seeds=3)
    run(project, "new", f"cells={other}", seeds=3)
    run(project, "new", f"cells={CELL}", seeds=3, copy_seeds=[2, 3, 4, 5, 6])
    assert outcome(project, status=3) == "large-unclear"

    # The baseline's folder now holds other code, whose seeds must not be mixed with the first ones.
    script = Path("lossy/lossy.py")
    code = script.read_text()
    script.write_text(f"{code}# edited\n")
    assert "has changed since the first seeds ran" in refusal(project, "max_seeds=12")
    assert seeds("old", CELL) == 3
    script.write_text(code)

    for _ in range(2):
        assert outcome(project, "max_seeds=12", status=1) == "collapse"
        assert [seeds(out, cell) for out in ("old", "new") for cell in (CELL, other)] == [6, 3, 6, 3]
    assert {row["time_limit"] for row in project.rows("old")} == {420}


def test_a_job_that_newly_fails_is_a_regression_and_an_old_failure_is_not(project):
    run(project, "old", seeds=2)
    run(project, "new", seeds=2, crash_seeds=[2], status=1)
    cell = cells(project, status=1)[CELL]
    assert cell["outcome"] == "failed"
    assert "seed 2 failed at train" in cell["reason"]
    assert not cells(project, baseline="new", candidate="old", status=0)[CELL]["regression"]

    run(project, "flaky", seeds=2, crash_seeds=[1], status=1)
    assert "Some seeds fail on both sides" in gate(project, baseline="flaky", status=0).out
    run(project, "broken", seeds=2, crash_seeds=[1, 2], status=1)
    assert outcome(project, baseline="flaky", candidate="broken", status=1) == "failed"
    assert "no full run of the baseline" in refusal(project, baseline="broken")


def test_the_outcome_of_a_cell_that_one_side_lacks_or_fails(project):
    project.suite({}, {"pair": "en-fr"})
    run(project, "both")
    run(project, "one", f"cells={CELL}")
    shutil.copytree("one", "broken")
    run(project, "broken", f"cells={OTHER_CELL}", crash_seeds=[1], status=1)
    for baseline, candidate, expected, status in [
        ("both", "one", "missing", 1),
        ("one", "both", "new", 0),
        ("one", "broken", "failed", 1),
        ("broken", "both", "fixed", 0),
        ("broken", "broken", "still-failing", 0),
    ]:
        verdicts = cells(project, baseline=baseline, candidate=candidate, status=status)
        assert (verdicts[CELL]["outcome"], verdicts[OTHER_CELL]["outcome"]) == ("ok", expected)
    assert list(cells(project, "cells=fr-en/*", baseline="both", candidate="one", status=0)) == [CELL]
    assert "cells= matches nothing" in refusal(project, "cells=de-*", baseline="both", candidate="one")

    # The job is still in the folder, but its score is from before the cell was dropped.
    shutil.copytree("both", "dropped")
    project.suite()
    run(project, "dropped")
    assert cells(project, baseline="both", candidate="dropped", status=1)[OTHER_CELL]["outcome"] == "missing"


def test_a_pending_job_fails_a_candidate_and_disqualifies_a_baseline(project):
    run(project, "old", seeds=2)
    shutil.copytree("old", "new")
    next(Path("new").glob("jobs/*/outcome.json")).unlink()
    assert outcome(project, status=1) == "pending"
    assert "the baseline is unfinished" in refusal(project, baseline="new", candidate="old")


def test_several_systems_are_matched_by_name_and_the_suites_baselines_are_left_out(project):
    project.suite(baselines=["copy"])
    project.run("system=lossy,toy", "out=old")
    run(project, "new")
    verdict = json.loads(gate(project, "format=json", status=1).out)
    assert {cell["system"]: cell["outcome"] for cell in verdict["cells"]} == {"lossy": "ok", "toy": "missing"}
    run(project, "new", "label=worse", errors=0.5)
    assert outcome(project, "system=lossy", status=0) == "ok"
    assert "lossy" in refusal(project, "system=losy")


@pytest.mark.parametrize(
    ("change", "words", "cause"),
    [
        (lambda p: p.bitext("train", 190), [], "other training text"),
        (lambda p: p.bitext("test", 149), [], "other test text (source, references)"),
        (lambda p: p.write("test.en", ["One."] * 150), [], "other test text (references)"),
        (lambda p: p.suite(tokenize="char"), [], "tok:char"),
        (lambda p: p.suite(name="yours"), [], "the suite is mine in the baseline and yours"),
        (
            lambda p: p.suite(tiers={"paper": {}}),
            ["tier=paper"],
            "the tier is small in the baseline and paper",
        ),
        (
            lambda p: p.suite(corpus={"held_out": {"dev": 10}}),
            ["split=dev"],
            "the split is test in the baseline and dev",
        ),
        (lambda p: p.suite({"pair": "en-fr"}), [], "no cell in common"),
    ],
)
def test_results_that_are_not_comparable_are_refused(project, change, words, cause):
    run(project, "old")
    change(project)
    run(project, "new", *words)
    assert cause in refusal(project)


def test_a_refusal_replaces_the_files_of_an_earlier_verdict(project):
    run(project, "old")
    files = "markdown=gate.md", "junit=gate.xml"
    gate(project, *files, candidate="old", status=0)
    assert "candidate=new: there are no results" in refusal(project, *files)
    assert "NO VERDICT" in Path("gate.md").read_text()
    assert "there are no results" in ElementTree.parse("gate.xml").find(".//error").get("message")
    assert "margin" in refusal(project, "margin=-1", candidate="old")
    assert "margin" in refusal(project, "margin=nan", candidate="old")
    assert "same file" in refusal(project, "markdown=x", "junit=x", candidate="old")
    assert "cannot use lossy" in refusal(project, "junit=lossy", candidate="old")


def test_only_the_index_jobs_and_text_are_needed_and_they_must_be_intact(project):
    run(project, "old")
    expected, (row,) = cells(project, candidate="old", status=0), project.rows("old")
    for name in ("jobs", "text"):
        shutil.copytree(f"old/{name}", f"new/{name}")
    shutil.copy("old/umtbench-index.json", "new")
    for name in ("old", "lossy"):
        shutil.rmtree(name)
    files = sorted(Path("new").rglob("*"))
    assert cells(project, baseline="new", status=0) == expected
    assert sorted(Path("new").rglob("*")) == files

    record = Path("new/jobs", row["job"], "outcome.json")
    record.write_text(record.read_text().replace(repr(row["bleu"]), "99.0"))
    assert "a BLEU of 99.000000, but this installation scores" in refusal(project, baseline="new")
    Path("new", row["output"]).write_text("edited\n")
    assert f"the output of lossy {CELL} seed 1, was edited" in refusal(project, baseline="new")


def test_names_are_escaped_in_every_format(project):
    name = "<b>x</b> | *a* [b](c) `d` &amp; ]]> @e #1 http://f www.g\n# h\x1b"
    project.manifest("lossy", name=name)
    project.suite(
        {"corpus": "a|<i>_b_"}, corpora={"a|<i>_b_": {"parallel": True, "files": project.files("train")}}
    )
    run(project, "old")
    run(project, "new", crash_seeds=[1], status=1)
    assert "\x1b" not in gate(project, "markdown=gate.md", "junit=gate.xml", status=1).out
    plain = name.replace("\n", " ").replace("\x1b", " ")

    case = ElementTree.parse("gate.xml").find(".//testcase")
    assert (case.get("classname"), case.get("name")) == (f"mine.{plain}", "fr-en/disjoint/a|<i>_b_")

    blocks = MarkdownIt().enable("table").parse(Path("gate.md").read_text())
    spans = [span for block in blocks for span in block.children or []]
    assert {span.type for span in spans} == {"text", "strong_open", "strong_close"}
    texts = [span.content for span in spans]
    assert "fr-en/disjoint/a|<i>_b_" in texts
    assert f"Candidate {plain} against" in "".join(texts).replace("\u200b", "")
    assert not any(link in "".join(texts) for link in ("@e", "#1", "://", "www."))


def test_a_variant_beside_the_baselines_own_jobs_must_be_chosen(project):
    run(project, "old")
    shutil.copytree("old", "new")
    run(project, "new", "label=worse", errors=0.3)
    assert "candidate_label=" in refusal(project)
    assert outcome(project, "candidate_label=worse", status=1) == "loss"
    assert (
        outcome(project, "baseline_system=lossy", "candidate_label=worse", baseline="new", status=1) == "loss"
    )


def test_strict_fails_what_is_unclear_and_an_interval_stays_within_bleus_range(project):
    project.run("out=old", "seeds=3")
    project.manifest(pretraining="monolingual")
    project.run("out=new", "seeds=3", "system.collapse_seeds=2,3")
    cell = cells(project, "junit=gate.xml", status=3)[CELL]
    assert (cell["outcome"], cell["low"]) == ("large-unclear", -100)
    assert ElementTree.parse("gate.xml").find(".//failure").get("type") == "large-unclear"
    assert cell["reason"].startswith("BLEU is unchanged among the working seeds; 2 of 3 seeds")
    shown = gate(project, "strict=true", status=1).out
    assert "REGRESSION: large-unclear" in shown
    assert "different tracks" in shown


def test_any_metric_can_be_tested_in_its_own_direction(project):
    project.metric()
    run(project, "old", "metric=./misses", errors=0.1)
    run(project, "new", "metrics=./misses", errors=0.14)
    shutil.rmtree(project.root / "new/scores")
    run(project, "old", "label=later")
    assert "misses rose by" in gate(project, "system=lossy", status=1).out
    assert project.bench("remove", "out=old", "label=later").status == 0
    text = gate(project, status=1).out  # The baseline's headline is the default, and has no margin.
    assert "misses rose by" in text and "over 0 misses" in text and "A lower misses is better" in text
    cell = cells(project, status=1)[CELL]
    [old], [new] = (project.rows(out) for out in ("old", "new"))
    assert cell["change"] == pytest.approx(new["metrics"]["misses"] - old["metrics"]["misses"])
    assert 0 < cell["low"] < cell["change"] < cell["high"] and cell["candidate"][0]["bleu"] == new["bleu"]
    assert outcome(project, "margin=1", status=0) == "ok"
    assert outcome(project, "metric=misses", baseline="new", candidate="old", status=0) == "ok"
    assert cells(project, "metric=ter", status=1)[CELL]["change"] == pytest.approx(new["ter"] - old["ter"])
    assert cells(project, "metric=chrf++", status=1)[CELL]["change"] < 0

    run(project, "bare", errors=0.14)
    assert "has no score of misses" in refusal(project, candidate="bare")
    project.write("misses/more.py", "")
    run(project, "bare", "metrics=./misses", errors=0.14)
    assert "not comparable" in refusal(project, candidate="bare")


def test_further_seeds_get_the_metrics_of_the_first(project):
    project.metric()
    run(project, "old", "metrics=./misses")
    run(project, "old")
    run(project, "new", "metrics=./misses", errors=0.101)
    project.bench("gate", "baseline=old", "candidate=new", "metric=misses", "max_seeds=2")
    assert [list(row["metrics"]) for out in ("old", "new") for row in project.rows(out)] == [["misses"]] * 4
