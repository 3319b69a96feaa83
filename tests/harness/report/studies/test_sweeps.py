"""Sweeps, from the suite file to the report."""

import itertools
import json
import random
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest

from umtbench.api import RunSettings, list_jobs
from umtbench.report.studies.subsets import detectable_differences
from umtbench.scoring.metrics import Scoring
from umtbench.scoring.metrics.ter import TER
from umtbench.scoring.subsets import score_subsets

SUPERVISED = {"condition": "supervised", "part": "all"}
STUDIES = ["learning-curve", "tm-vs-lm", "phrase-length", "unlearning", "dev-size", "test-size"]


@pytest.fixture
def learner(project):
    """Write text that follows Zipf's law, and two equal systems: `guess` is unsupervised, `learn` is not."""
    words = ["".join(letters) for letters in itertools.product("abcdefghijklmn", repeat=3)]
    for name, size in (("train", 900), ("test", 120)):
        rng = random.Random(name)
        rows = [rng.choices(words, [1 / rank for rank in range(1, len(words) + 1)], k=9) for _ in range(size)]
        for side in ("fr", "en"):
            project.write(f"{name}.{side}", [" ".join(side + word for word in row) for row in rows])
    for name, supervision, texts in (
        ("guess", "none", "{src}"),
        ("learn", "bitext", "{src} {mono_trg} {dev_src}"),
    ):
        manifest = {
            "name": name,
            "supervision": supervision,
            "train": "{python} -S learner.py train {params} {model} " + texts,
            "translate": "{python} -S learner.py translate {params} {model} {input} {output} {stats}",
            "params": {"phrase_max_length": 7},
        }
        shutil.copy(
            Path(__file__).with_name("learner.py"),
            project.write(f"{name}/system.yaml", json.dumps(manifest)).parent,
        )


def test_subsets_are_random_aligned_and_without_replacement(project):
    project.supervised_system()
    project.suite(SUPERVISED, sweep={"axes": {"lines": [20, "50%"], "dev_lines": 5}, "repeats": 2})
    project.run("system=sup", "jobs=1")
    seen = set()
    for src, trg, dev_src, dev_trg, mono in (call["texts"] for call in project.calls()):
        assert set(zip(src + dev_src, trg + dev_trg, strict=True)) <= set(project.train)
        assert len(set(src)) == len(src) and mono == trg and len(dev_src) == 5
        seen.add(frozenset(src))
    pool = 200 - 13  # The dev set is held out.
    assert sorted(map(len, seen)) == [20, 20, round(pool / 2), round(pool / 2)]
    rows = project.rows()
    assert [(r["point"]["lines"], r["repeat"], r["seed"]) for r in rows] == [
        (20, 1, 1),
        (20, 2, 2),
        ("50%", 1, 1),
        ("50%", 2, 2),
    ]
    assert {(r["cell"], r["sweep"], r["earlier_data"]) for r in rows} == {
        ("fr-en/supervised/parl", "sweep", False)
    }
    assert "4 finished already" in project.run("system=sup").err


@pytest.mark.parametrize("condition", ["parallel", "disjoint"])
def test_an_unsupervised_subset_keeps_its_condition_and_hides_the_alignment(project, condition):
    project.suite({"condition": condition}, sweep={"axes": {"lines": 30}})
    project.run()
    [[src, trg]] = [call["texts"] for call in project.calls()]
    translations = [dict(project.train)[line] for line in src]
    assert len(src) == len(trg) == 30 and translations != trg
    assert len(set(translations) & set(trg)) == (30 if condition == "parallel" else 0)


def test_a_sweep_of_decoding_trains_once(project, report):
    sweep = {"axes": {"system.beam": [1, 2]}, "repeats": 2, "repeat_by": "system.noise"}
    project.manifest(
        params={
            "fault": "",
            "stages": False,
            "collapse_seeds": [],
            "weight": 1,
            "beam": 5,
            "note": "",
            "noise": 0,
        },
        translate_params=["beam", "noise"],
    )
    project.suite(sweep=sweep)
    project.run()
    assert len(project.calls()) == 1
    assert sorted((c["params"]["beam"], c["params"]["noise"]) for c in project.calls("translate")) == [
        (1, 1),
        (1, 2),
        (2, 1),
        (2, 2),
    ]
    [rows] = report.tables("Every point")
    assert [(row["System"], row["beam"]) for row in rows] == [("toy", "1"), ("toy", "2")]

    project.suite(sweep=sweep | {"axes": {"system.beam": [2, 3]}, "test_lines": 6})
    project.run()
    assert len(project.calls()) == 1 and len(project.calls("translate")) == 6
    assert {row["params"]["beam"]: row["earlier_data"] for row in project.rows()} == {
        1: True,
        2: False,
        3: False,
    }


@pytest.mark.parametrize(
    ("sweep", "words", "cause"),
    [
        (
            {"axes": {"system.depth": [1, 2]}},
            [],
            "toy cannot run the sweep 'sweep' of mine: it needs the parameter 'depth'",
        ),
        ({"axes": {"system.beam": [1, "wide"]}}, [], "beam: expected a whole number"),
        ({"axes": {"system.beam": [1, 2]}}, ["system.beam=3"], "leave out system.beam="),
        ({"axes": {"line": [1]}}, [], "did you mean 'lines'"),
        ({"axes": {"lines": [0.5]}}, [], "a size is a number of lines, or a share"),
        ({"axes": {"lines": ["150%"]}}, [], "a size is a number of lines, or a share"),
        ({"axes": {"lines": [5, 5]}}, [], "each of them once"),
        ({"axes": {"lines": [5, 500]}}, [], "lines=500 is more than the"),
        ({"axes": {"dev_lines": [5]}}, [], "dev_lines needs supervised cells"),
        ({"test_lines": [13]}, [], "more than the test's 12 lines"),
        ({"axes": {"lines": list(range(1, 200))}, "repeats": 100}, [], "over the limit of 10,000"),
        ({"name": "size"}, ["sweep=sise"], "did you mean 'size'"),
        ([{}, {}], [], "its own `name`"),
    ],
)
def test_a_sweep_that_cannot_run_is_refused_before_any_training(project, sweep, words, cause):
    project.suite(sweep=sweep)
    assert cause in project.refused(*words)


def test_a_learning_curve_shows_its_fit_and_the_pairs_needed_for_the_same_bleu(project, learner, report):
    project.draw_charts()
    sweep = {"name": "size", "axes": {"lines": [50, 100, 200, 400]}, "repeats": 2, "target_bleu": 90}
    project.suite(SUPERVISED, {}, sweep=sweep, baselines="learn", name="learning-curve")
    project.run("system=guess")
    rows = project.rows(system="guess")
    slope, start = np.polyfit(
        [np.log2(row["lines"]["src"]) for row in rows], [row["bleu"] for row in rows], 1
    )
    assert float(report.csv("size-the-fitted-logarithm")[0]["Gain for each doubling"]) == pytest.approx(slope)
    target = report.csv("size-lines-needed-for-a-target")[0]
    assert (
        float(target["Lines"]) == pytest.approx(2 ** ((90 - start) / slope))
        and "Extrapolation" in target["Basis"]
    )
    unknown = [float(row["Unknown words, %"]) for row in report.csv("size-every-point")[:4]]
    assert unknown == sorted(unknown, reverse=True) and 10 < unknown[-1] < unknown[0] < 50
    # The two systems are the same, so they need about the same number of lines.
    assert float(report.csv("size-worth-in-parallel-text")[2]["Pairs needed"]) == pytest.approx(200, rel=0.25)
    assert f"guess: {slope:.2f} [" in report.tables("Beside the paper")[0][0]["Measured here"]
    assert report.page().xpath("//*[@aria-label]/@aria-label") == ["BLEU", "Unknown words", "Training time"]
    for command in (["submit"], ["gate", "baseline=runs", "candidate=runs"]):
        finished = project.bench(*command)
        assert finished.status == 2 and "sweeps" in finished.err


def test_a_sweep_of_two_sizes_fits_a_coefficient_for_each(project, learner, report):
    project.draw_charts()
    project.suite(SUPERVISED, sweep={"axes": {"lines": [100, 200, 400], "lm_lines": [100, 800]}})
    project.run("system=learn")
    assert {(r["lines"]["trg"], r["lines"]["mono_trg"]) for r in project.rows()} == set(
        itertools.product([100, 200, 400], [100, 800])
    )
    [fit] = report.csv("sweep-both-coefficients")
    assert float(fit["Translation model"]) > 5 and float(fit["Language model"]) == pytest.approx(0, abs=1e-9)


def test_a_sweep_can_test_on_training_text_and_train_on_the_test(project, learner, report):
    project.draw_charts()
    length = {"name": "length", "axes": {"system.phrase_max_length": [1, 5, 6]}, "test_on_training": 30}
    project.suite(
        SUPERVISED, sweep=[length, {"name": "trained-on-test", "train_on_test": True}], name="phrase-length"
    )
    assert "trains on its test" in project.run("system=learn").err
    bleus = {
        (r["sweep"], r["params"]["phrase_max_length"], r["test"]): round(r["bleu"]) for r in project.rows()
    }
    assert (
        bleus["length", 5, "training-text"]
        == bleus["trained-on-test", 7, "news"]
        == 100
        > bleus["length", 5, "news"]
    )
    plateau, _, peak, used, bound = (row["Measured here"] for row in report.tables("Beside the paper")[0])
    assert plateau.startswith("5 is the first within")
    assert (peak, used, bound) == (
        "the most common length is 4 words",
        "98.0% have 5 words or fewer",
        "100.0 BLEU",
    )
    assert "learn, trained with the test" in report.text()


def test_a_sweep_of_test_sizes_reports_the_spread_and_the_correlations(project, learner, report):
    project.suite(sweep={"test_lines": [10, 120]})
    project.run("system=guess")
    [row], (small, whole) = project.rows(), report.csv("sweep-test-size-guess")
    assert (float(whole["Mean"]), float(whole["Deviation"])) == pytest.approx((row["bleu"], 0))
    unpaired = [float(subset["Detectable between two tests"]) for subset in (small, whole)]
    assert float(small["Deviation"]) > 3 and unpaired[0] / unpaired[1] == pytest.approx(12**0.5, rel=0.15)
    bleu = report.csv("sweep-correlations-guess")[0]
    assert list(bleu)[1:] == ["BLEU", "chrF", "TER", "NIST", "METEOR"]
    assert float(bleu["TER"]) < -0.8 and float(bleu["METEOR"]) > 0.8 and float(bleu["NIST"]) > 0.7


def test_nist_and_meteor_have_their_known_values():
    def scores(output, reference, language="en"):
        return score_subsets([output], [[reference]], {}, [1], 1, language, Scoring())[0].scores

    # Each of 4 words carries 2 bits, and no longer n-gram adds any. They match in one chunk.
    same = scores("the red boat sails", "the red boat sails")
    assert (same["NIST"], same["METEOR"]) == pytest.approx((2, 100 * (1 - 0.5 / 4**3)))
    assert [scores("boats", "boat", language)["METEOR"] for language in ("en", "fr")] == [50, 0]
    assert (scores("", "a b")["NIST"], scores("a", "a b")["METEOR"] > 0) == (0, True)


def test_a_subsets_ter_leaves_out_only_the_sentences_over_its_limit():
    output, references = ["a b c x", "w " * 401], [["a b c d", "v " * 401]]
    statistics = {TER: TER.measure(output, references, Scoring()).statistics}
    [subset] = score_subsets(output, references, statistics, [2], 1, "en", Scoring())
    assert subset.scores["TER"] == 25


def test_the_detectable_difference_between_equal_outputs_on_one_test_is_zero():
    one = np.array([[9, 9, m, m - 1, m - 2, m - 3, 9, 8, 7, 6] for m in (4, 6, 9)], dtype=float)
    unpaired, paired = detectable_differences(np.array([one, one]), None, 50)
    assert unpaired > 1 and paired == 0


def test_failed_and_pending_points_are_shown(project, report):
    project.draw_charts()
    project.suite(
        sweep={
            "axes": {"system.fault": ["", "exit-seed-2", "exit"], "lines": [20]},
            "repeats": 2,
            "test_lines": 5,
        }
    )
    project.run(status=1)
    assert [row["BLEU"] for row in report.tables("Every point")[0]] == [
        "100.00 100.0, 100.0",
        "100.00 † 100.0, failed",
        "failed",
    ]
    for axes in ({"lines": [20, 40]}, {"lines": [20, 40], "lm_lines": [20, 40]}):
        project.suite(sweep={"axes": axes}, name=f"failing-{len(axes)}")
        project.run("system.fault=exit", status=1)
    assert report.text().count("Every job failed") == 2


def test_a_suite_can_ignore_case_and_set_a_systems_parameters(project):
    project.write("test.en", [en.upper() for _, en in project.test])
    project.suite(lowercase=True, params={"toy": {"weight": 3, "beam": 2}, "absent": {"x": 1}})
    project.run("system.beam=9")
    [row] = project.rows()
    assert (round(row["bleu"]), row["chrf"], row["params"]["weight"], row["params"]["beam"]) == (
        100,
        100,
        3,
        9,
    )
    assert "case:lc" in row["bleu_signature"]
    assert project.bench("gate", "baseline=runs", "candidate=runs").status == 0


def test_the_bundled_studies_have_the_papers_numbers_of_jobs(project):
    def jobs(suite, tier="paper", system="pbsmt"):
        return len(list_jobs(RunSettings(suite=suite, tier=tier, system=system)))

    assert [jobs(suite) for suite in STUDIES] == [2 * 200, 2 * 100, 110, 5 * 110, 150, 1]
    assert all(jobs(suite, "small") for suite in STUDIES)
    assert jobs("learning-curve", "small", "./toy") == 2 * jobs("learning-curve", "small")
    assert jobs("test-size", "small", "./toy") == 1
    assert "needs the parameter 'noise_proportional'" in project.refused(
        "suite=unlearning", "system=transformer"
    )


def test_a_sweep_on_dev_names_its_best_point_over_all_cells_and_stays_current(project, report):
    project.metric()
    project.bitext("dev", 30)
    faults = ["deciphers-2", "deciphers-5", "exit", "deciphers-4"]
    cells = [{"dev": "held"}, {"condition": "parallel", "dev": "held"}]
    project.suite(
        *cells, tests={"held": {"files": project.files("dev")}}, sweep={"axes": {"system.fault": faults}}
    )
    printed = project.run("split=dev", "system.weight=3", "metric=./misses", status=1).out
    assert "fault=deciphers-5, with a mean misses of 1.50 on the dev text of 2 cells" in printed
    assert "It leads fault=deciphers-4 by 1.00 ±0.00. Left out, for a job with no score: 1 point." in printed
    shown = {row["Point"]: row["Mean misses"] for row in report.tables("Best point of toy")[0]}
    assert shown["fault=deciphers-5"] == "1.50 ★" and shown["fault=exit"] == "a job has no score"
    assert "misses" in report.tables("Every point")[0][0]

    command = printed.splitlines()[-1].strip()
    assert command in report.text() and project.bench(*shlex.split(command)[1:]).status == 0
    tested = project.rows(split="test")
    assert [(row["label"], row["sweep"]) for row in tested] == [("tuned", None)] * 2
    assert (tested[0]["params"]["fault"], tested[0]["params"]["weight"]) == ("deciphers-5", 3)
    assert len(project.calls()) == 8  # The sweep's models translate the test.
    assert not any(row["earlier_data"] for row in project.rows()) and report.tables("Best point of toy")

    project.suite(*cells, tests={"held": {"files": project.files("dev")}})
    project.run("system.fault=deciphers-5")
    assert not any(row["earlier_data"] for row in project.rows())


def test_a_best_point_with_a_size_of_text_runs_alone_in_its_sweep(project, learner):
    project.suite({"dev": "parl"}, sweep={"name": "size", "axes": {"lines": [20, "50%"]}})
    command = project.run("system=guess", "split=dev", "out=my runs").out.splitlines()[-1]
    assert project.bench(*shlex.split(command)[1:]).status == 0
    assert [row["point"] for row in project.rows("my runs", split="test")] == [{"lines": "50%"}]
    assert "did you mean 'lines=20'?" in project.run("system=guess", "point=lines=2", status=2).err
