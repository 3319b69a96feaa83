"""The report and the formats of `bench results`."""

import csv
import io
import platform
import shlex

import pytest
from sacrebleu.metrics import BLEU, CHRF, TER

from umtbench.report import system_errors
from umtbench.results.model import Cost, Failure, Outcome, Training
from umtbench.runtimes.calls import Limits, Usage
from umtbench.suite.loader import load_suite
from umtbench.suite.protocol import CellOutline, check_protocol


def test_tables_3_and_4_have_floor_ceiling_and_loss(project, report):
    project.bitext("novels", 30)
    project.supervised_system()
    project.suite(
        {"condition": "supervised"},
        {"condition": "parallel"},
        {},
        {"condition": "different-domain", "target_corpus": "novels"},
        {"condition": "monolingual", "corpus": "novels"},
        corpora={"novels": {"files": project.files("novels"), "credit": "By a novelist."}},
        baselines=["sup"],
    )
    project.run("cells=*/supervised/*,*/disjoint/*,*/monolingual/*", "system.fault=blank", "preset=big")
    floor = f"{project.rows()[0]['floor_bleu']:.1f}"
    shared = {
        "Pair": "fr-en",
        "Test": "news",
        "System": "toy",
        "Floor": floor,
        "Supervised": "100.0 ±0.0 sup on parl",
    }
    [[conditions]], [[datasets]] = report.tables("Data conditions"), report.tables("Datasets")
    assert conditions == shared | {
        "Corpus": "parl",
        "Parallel": "not run",
        "Disjoint": "0.0 ▼ ±0.0 (−100.0) at the floor",
        "Different domain: novels": "not run",
    }
    assert datasets == shared | dict.fromkeys(["parl", "novels"], "0.0 ▼ ±0.0 at the floor")
    for text in (
        "preset: big",
        "is meant for 1,000,000",
        "only 2 of 4 unsupervised cells run",
        "By a novelist.",
    ):
        assert text in report.text()
    assert "isolates nothing" in report.text() and "tok:13a" in report.text()


def test_every_seed_is_shown_with_the_collapse_rate(project, report):
    project.suite({"dictionary": "extracted"})
    summary = " ".join(project.run("seeds=3", "system.collapse_seeds=1,2").out.split())
    assert (
        "1-3 0.00 / 0.00 / 100.00" in summary
        and "ok, 2 of 3 runs at the floor, 2 of 3 lexicons collapsed" in summary
    )
    seeds = report.row("BLI by seed", "system-toy")
    assert [seeds[f"Seed {seed}"] for seed in (1, 2, 3)] == ["0.0 ○", "0.0 ○", "100.0"]
    assert "automatically extracted" in seeds["Dictionary"]
    rate = "2 of 3 [9%–99%]"
    assert list(report.row("Stability").values())[2:] == ["0.0", "100.0", "33.3", "57.7", rate, rate, "100"]
    # Student's t with two degrees of freedom is 4.303, and the standard error is 33.3.
    assert report.row("Datasets")["parl"] == "33.3 ▼ ±143.4 mean of 0.0, 0.0, 100.0 2 of 3 at the floor"
    assert report.row("Verdicts")["Stability"] == "Unstable unstable in 1 of 1 cell"
    gain = report.tables("Gain over the floor")[0][0]["fr-en disjoint parl"]
    assert float(gain.split()[0]) > 5 and gain.endswith(" ▼○") and "✓" not in gain
    [exported] = report.csv("stability")
    assert (round(float(exported["Collapsed low"]), 3), exported["Collapsed as shown"]) == (0.094, rate)


def test_a_mean_that_leaves_out_a_failed_seed_says_so(project, report):
    project.run("seeds=2", "system.fault=exit-seed-2", status=1)
    assert report.tables("Datasets")[0][0]["parl"] == "100.0 † ±0.0 mean of 1 of 2 seeds: 100.0, failed"
    assert report.csv("datasets")[0]["parl note"] == "mean of 1 of 2 seeds: 100.0, failed"
    for suffix, mark in (("md", "†"), ("tex", r"$\dagger$")):
        text = (report.files / f"datasets.{suffix}").read_text()
        assert f"0.0 {mark}" in text and "leaves out seeds that failed" in text


def test_the_report_explains_a_run_in_which_every_job_failed(project, report):
    project.run("system.fault=exit", status=1)
    assert "Every job failed" in report.text()
    assert report.tables("Datasets")[0][0]["parl"] == "failed"
    assert "exited with status 3" in report.text() and "a <b>bold</b> claim" in report.text()
    assert "exited with status 3" in report.text("cell-fr-en-disjoint-parl")
    assert not report.page().xpath("//b")


def test_the_report_shows_stages_notes_and_warnings(project, report):
    finished = project.run(
        "system.stages=true", "system.fault=tokenise", "system.note=discounts <i>fell</i> back"
    )
    assert list(report.row("By stage", "system-toy")) == ["Cell", "Floor", "rough", "refined"]
    assert "discounts <i>fell</i> back" in report.text()
    assert "looks tokenised" in finished.err and "looks tokenised" in report.text()


@pytest.mark.parametrize("change", ["corpus", "test", "signature", "split", "tier"])
def test_results_that_are_not_comparable_never_share_a_table(project, report, change):
    cells = [{"condition": "supervised"}, {}]
    project.supervised_system()
    project.suite(*cells)
    project.run("system=sup")
    if change in ("corpus", "test"):
        project.bitext({"corpus": "train", "test": "test"}[change], 90)
    project.suite(
        *cells, **{"signature": {"tokenize": "char"}, "tier": {"tiers": {"paper": {}}}}.get(change, {})
    )
    project.run(*(["split=dev"] if change == "split" else []))
    assert len(report.page().xpath("//article")) == 2
    assert report.tables("Data conditions")[0][0]["Supervised"] == "not run"
    assert project.bench("results", "format=latex").out.count("% mine, tier") == 2


def test_cells_run_under_different_parameters_never_share_a_row(project, report):
    project.suite({}, {"condition": "parallel"})
    project.run()
    project.run("cells=*/disjoint/*", "system.weight=2")
    [rows] = report.tables("Data conditions")
    assert {row["System"]: (row["Parallel"], row["Disjoint"]) for row in rows} == {
        "toy, setting 1 of 2": ("not run", "100.0 ±0.0"),
        "toy, setting 2 of 2": ("100.0 ±0.0", "not run"),
    }


def test_special_characters_are_escaped_in_every_format(project, report):
    project.manifest(name="=1+1")
    project.run("label=a_b% <b>|[red]")
    [row] = csv.DictReader(io.StringIO(project.bench("results", "format=csv").out))
    assert (row["system"], row["final"], row["bli"], round(float(row["bleu"]))) == ("'=1+1", "true", "", 100)
    assert (
        r"=1+1 (a\_b\% \textless{}b\textgreater{}\textbar{}{[}red{]})"
        in project.bench("results", "format=latex").out
    )
    assert r"=1+1 (a\_b% \<b\>\|\[red\])" in project.bench("results", "format=markdown").out
    assert "=1+1 (a_b% <b>|[red])" in project.bench("results").out
    assert "=1+1 (a_b% <b>|[red])" in report.text()
    assert report.csv("scores")[0]["System"] == "'=1+1 (a_b% <b>|[red])"


def unmet_steps(name):
    suite = load_suite(name).suite
    cells = [CellOutline.of(cell, suite) for cell in suite.cells]
    return [step.lacks for step in check_protocol(cells, {cell.id for cell in cells})]


def test_the_stress_test_meets_the_protocol_and_smoke_does_not():
    assert unmet_steps("stress-test") == [[]] * 5
    assert unmet_steps("smoke") == [
        ["only 1 of 2 language pairs", "no pair with different scripts"],
        ["only 1 of 3 domains"],
        ["fr-en has no different-domain cell"],
        ["0 of 2 pairs marked as low_resource"],
        [],
    ]


def test_cells_that_the_suite_later_resized_or_dropped_are_earlier_data(project, report):
    project.suite({}, {"condition": "parallel"}, {"pair": "en-fr"})
    project.run()
    project.suite({"max_lines": 20}, {"condition": "parallel", "max_lines": 20})
    project.run("cells=*/disjoint/*")
    assert {row["cell"]: row["earlier_data"] for row in project.rows()} == {
        "fr-en/disjoint/parl": False,
        "fr-en/parallel/parl": True,
        "en-fr/disjoint/parl": True,
    }
    assert report.tables("Data conditions")[0][0]["Parallel"] == "not run"


def test_the_ceiling_prefers_a_system_with_a_score_and_lists_the_users_parameters(project, report):
    project.supervised_system()
    project.suite({"condition": "supervised"}, {})
    project.run("system=sup", "system.fault=exit", "label=a", status=1)
    project.run("system=sup,toy", "system.weight=3", "label=b")
    assert report.tables("Datasets")[0][0]["Supervised"] == "100.0 ±0.0 sup (b) on parl weight=3"


def test_the_protocols_last_step_is_judged_for_each_system(project, report):
    project.suite({}, {"condition": "parallel"})
    project.run()
    project.run("cells=*/disjoint/*", "label=trial")
    lacks = [report.words(lack) for lack in report.page().xpath("//ol[@class='protocol']/li[5]/small")]
    assert lacks == ["toy (trial): only 1 of 2 unsupervised cells run"]


def test_three_metrics_are_sacrebleus_and_the_csv_does_not_round_them(project, report):
    project.run("system.fault=deciphers-4")
    [row], [scores] = project.rows(), report.csv("scores")
    output = (project.root / "runs" / row["output"]).read_text().splitlines()
    references = [[en for _, en in project.test]]
    for name, metric in (("BLEU", BLEU()), ("chrF", CHRF()), ("TER", TER())):
        expected = metric.corpus_score(output, references).score
        assert float(scores[name]) == pytest.approx(expected) == row[name.lower()]
        assert 0 < float(scores[f"{name} margin"]) < 10
        assert str(metric.get_signature()) in report.text()


def test_paired_tests_find_only_real_differences_and_only_within_a_track(project, report):
    project.manifest("seen", name="seen", pretraining="monolingual")
    project.run("system=toy,seen")
    project.run("label=same")
    project.run("label=worse", "system.fault=deciphers-4")
    for page in (None, "cell-fr-en-disjoint-parl"):
        [[toy, same, worse]] = report.tables("Paired tests", page)
        assert list(toy) == ["System", "toy", "toy (same)", "toy (worse)"]
        assert toy["toy (same)"] == same["toy"] == "+0.0 (p = 1.000)"
        loss = 100 - round(project.rows(label="worse")[0]["bleu"], 1)
        assert (toy["toy (worse)"], worse["toy"]) == tuple(f"{sign}{loss:.1f} ∗ (p < 0.001)" for sign in "+−")


def test_sizes_and_vocabulary_overlap_are_of_the_prepared_text(project, report):
    for name, words in (("one", "red green blue"), ("two", "Red, green grey pink")):
        project.write(f"{name}.en", [f"{words} {number}" for number in range(10)] + ["rare"])
    cells = [{"condition": "different-domain", "target_corpus": name} for name in ("one", "two")]
    project.suite(*cells, corpora={name: {"files": {"en": f"{name}.en"}} for name in ("one", "two")})
    project.run()
    [[first, second]] = report.tables("Vocabulary overlap, fr-en")
    assert (list(first.values())[1:], list(second.values())[1:]) == (
        ["3", "100.0", "40.0"],
        ["4", "40.0", "100.0"],
    )
    assert [row["Target tokens"] for row in report.csv("training-text")] == ["41", "51"]


def test_each_training_is_scored_on_every_test(project, report):
    project.suite({"test": ["news", "parl"]})
    project.run("system.fault=deciphers-4")
    [matrix] = report.csv("training-text-by-test")
    assert {test: float(matrix[test]) for test in ("news", "parl")} == {
        r["test"]: r["bleu"] for r in project.rows()
    }
    assert "in domain" in matrix["parl note"] and "in domain" not in matrix["news note"]


@pytest.mark.parametrize("tier", ["small", "paper"])
def test_the_papers_figures_are_shown_beside_ours_only_at_the_paper_tier(project, report, tier):
    corpora = {"un": {"parallel": True, "files": project.files("train")}}
    cells = [{"corpus": "un", "condition": c, "dictionary": "extracted"} for c in ("parallel", "disjoint")]
    project.suite(
        {"corpus": "un", "condition": "supervised"},
        *cells,
        corpora=corpora,
        name="stress-test",
        tiers={tier: {}},
    )
    project.run()
    [[_, *quoted]], [reruns] = report.tables("Data conditions"), report.tables("Stability")
    bleus = [["Marchisio et al. (quoted)", "n/a", "29.9", "27.6 (−2.3)", "27.0 (−2.9)"]]
    assert [list(row.values())[3:] for row in quoted] == (bleus if tier == "paper" else [])
    blis = [row["Mean"] for row in reruns if "quoted" in row["System"]]
    assert blis == (["49.09", "38.47"] if tier == "paper" else [])
    assert report.tables("Quoted Table 3")[0][1]["Different domain"] == "0.7 (−26.2)"


def test_the_command_in_the_report_repeats_the_run(project, report):
    project.run(
        "label=it's <mine>",
        "system.note=a b",
        "system.collapse_seeds=2,3",
        "seeds=2",
        "timeout=5m",
        "cells=*",
    )
    [command] = report.page().xpath("//dt[. = 'To repeat it']/following-sibling::dd[1]/pre/text()")
    assert project.bench(*shlex.split(command)[1:], "out=again").status == 0
    assert [row["job"] for row in project.rows("again")] == [row["job"] for row in project.rows()]
    assert platform.python_version() in report.text()


def test_gpu_time_counts_each_gpu_and_a_shared_training_once():
    limits = Limits(threads=1, seconds=99, memory=None, gpus=("a", "b"))
    shared = Training(id="t", name="train", stages=[], usage=Usage(seconds=10), limits=limits)
    failure = Failure(status="failed", step="translate", cause="", usage=Usage(seconds=1), limits=limits)
    cost = Cost.of([Outcome(training=shared), Outcome(training=shared, failure=failure)])
    assert (cost.seconds, cost.gpu_seconds) == (11, 22)


def test_a_new_report_removes_its_own_stale_files_and_no_others(project, report):
    project.suite({}, {"condition": "parallel"})
    project.run()
    mine = project.write("runs/report/notes.md", "mine")
    assert (report.files / "data-conditions.tex").exists()
    project.suite({})
    project.run("out=other")
    project.bench("report", "out=other", "to=runs/report")
    assert mine.exists() and not (report.files / "data-conditions.tex").exists()


def test_scores_are_still_reported_if_statistics_or_an_output_is_lost(project, report):
    project.run("system.fault=deciphers-4")
    before = report.csv("scores")
    [statistics] = project.root.glob("runs/scores/*.npy")
    statistics.unlink()
    assert project.bench("report").status == 0 and report.csv("scores") == before
    project.run("system.fault=deciphers-4", "out=second")
    (project.root / "second" / project.rows()[0]["output"]).unlink()
    assert project.bench("report", "out=second", "to=runs/report").status == 0
    assert report.csv("scores") == before
    assert "is missing or was edited" in report.text("cell-fr-en-disjoint-parl")


def test_a_systems_page_has_its_errors_and_its_lexicon_by_frequency(project, report, monkeypatch):
    project.write("words.tsv", ["frba\tenba", "frbi\twrong", "frzz\tenzz"])
    project.suite({"dictionary": "words.tsv"})
    project.run("system.fault=deciphers-4")
    faults = report.tables("Numbers, names and faults", "system-toy")[0][0]
    assert (
        faults["Untranslated words"].startswith(f"{100 * 2.5 / 7:.1f} ±")
        and faults["Empty lines"] == "0.0 ±0.0"
    )
    lexicon = report.row("BLI by frequency and stage", "system-toy")
    assert [lexicon[name].split()[0] for name in ("Unseen", "1–9", "10–99", "All words")] == [
        "100.0",
        "n/a",
        "50.0",
        "66.7",
    ]
    assert "against a copy of the source" in report.text("system-toy")

    monkeypatch.setattr(system_errors, "MAX_OUTPUTS", 1)
    project.run("label=second")
    assert "against toy (second)" in report.text("system-toy")
    assert "Some cells are not analysed here" in report.text("system-toy-second")
