"""`bench compare`, of files and of the systems in a results folder."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest
from lxml import html

from umtbench.compare.files import short_names
from umtbench.scoring import paired_bootstrap

DISJOINT, PARALLEL = "fr-en/disjoint/parl", "fr-en/parallel/parl"
POOR = "system.fault=deciphers-4"


def compare(project, *words):
    finished = project.bench("compare", "format=json", *words)
    assert finished.status == 0, finished.err
    return json.loads(finished.out)


def refusal(project, *words):
    finished = project.bench("compare", *words)
    assert (finished.status, finished.out) == (2, "")
    return finished.err


def by_cell(records, metric="bleu"):
    return {record["cell"]: record for record in records if record["metric"] == metric}


@pytest.fixture
def files(project):
    """Each output has a wrong word in so many lines of ten."""
    english = [line for _, line in project.bitext("test", 100)]
    outputs = {}
    for name, (wrong, start) in {"good": (2, 0), "alike": (2, 5), "bad": (8, 0)}.items():
        outputs[name] = [
            f"oops{line[4:]}" if (n + start) % 10 < wrong else line for n, line in enumerate(english)
        ]
        project.write(f"sys/test.{name}.en", outputs[name])
    return outputs, english


def test_files_are_ranked_with_ties_and_tested_in_both_directions(project, files):
    outputs, english = files
    result = compare(project, "src=test.fr", "ref=test.en", "hyp=sys/*.en", "to=page", "metrics=chrf++")
    ranks = {score["system"]: score["rank"] for score in result["scores"] if score["metric"] == "bleu"}
    assert ranks == {"good": 1, "alike": 1, "bad": 3}
    tests = {(t["first"], t["second"]): t for t in result["tests"] if t["metric"] == "bleu"}
    peer = paired_bootstrap(outputs["bad"], outputs["good"], [english])
    assert tests["bad", "good"]["difference"] == pytest.approx(peer.difference)
    assert tests["bad", "good"]["margin"] == pytest.approx((peer.high - peer.low) / 2, rel=0.15)
    assert tests["bad", "good"]["uncorrected_p_value"] < tests["bad", "good"]["p_value"] < 0.001
    assert tests["alike", "good"]["p_value"] > 0.9 and len(result["tests"]) == 3 * 3
    assert len(list(project.root.glob("page/**/*.html"))) == 3 and not (project.root / "runs").exists()


def test_two_files_keep_their_order_and_a_lower_score_may_be_better(project, files):
    project.metric()
    words = [
        "src=test.fr",
        "ref=test.en",
        "hyp=sys/test.bad.en,sys/test.good.en",
        "metric=./misses",
        "names=old,new",
    ]
    printed = project.bench("compare", *words, "train=train.en").out
    assert "new scores better than old, by 0.60 ±" in printed and re.search(r"old +new +\+0.60 ±", printed)
    assert "1. old gets more common words wrong than new." in printed
    page = html.parse(project.root / "compare/index.html")
    assert page.xpath("//ol/li")[0].text_content() in printed
    assert "the target side of the training text" in page.getroot().text_content()
    assert "\\begin{tabular}" in project.bench("compare", *words, "format=latex").out


def test_a_page_names_its_files_without_the_authors_folders(project, files):
    compare(project, f"ref={project.root}/test.en", f"hyp={project.root}/sys/*.en", "to=page")
    pages = [path.read_text() for path in project.root.glob("page/**/*.html")]
    assert all("test.good.en" in page and str(project.root) not in page for page in pages) and pages


def test_documents_widen_the_interval(project, files):
    _, english = files
    project.write("half.en", ["oops"] * 50 + english[50:])
    project.write("ids.txt", [f"doc{n // 10}" for n in range(100)])
    words = ["ref=test.en", "hyp=half.en,sys/test.good.en"]
    margins = [compare(project, *words, *more)["tests"][0]["margin"] for more in ([], ["documents=ids.txt"])]
    assert margins[1] > 2.5 * margins[0]


def test_bad_files_are_refused_and_a_users_page_is_kept(project, files):
    pair = ["ref=test.en", "hyp=sys/test.bad.en,sys/test.good.en"]
    project.write("short.en", ["one line"])
    assert "short.en" in refusal(project, *pair, "src=short.en")
    assert "at least two files" in refusal(project, "ref=test.en", "hyp=test.en")
    assert "test.en twice" in refusal(project, "ref=test.en", "hyp=test.en,test.en")
    assert "give one kind" in refusal(project, *pair, "a=toy")
    assert "a different name for each" in refusal(project, *pair, "names=x,x")
    page = project.write("mine/index.html", "My page.")
    assert "not written by umtbench" in refusal(project, *pair, "to=mine") and page.read_text() == "My page."


@pytest.mark.parametrize(
    ("paths", "names"),
    [
        (["t.ru-en.hyp.Online-A.en", "t.ru-en.hyp.Online-B.en"], ["Online-A", "Online-B"]),
        (["runs/a/out.txt", "runs/b.1/out.txt"], ["a", "b.1"]),
        (["out", "out.2"], ["out", "out.2"]),
        (["sys.en", "sys.big.en"], ["sys", "sys.big"]),
        (["lr0.1.txt", "lr0.5.txt"], ["lr0.1", "lr0.5"]),
    ],
)
def test_a_file_is_named_by_the_part_of_its_path_that_differs(paths, names):
    assert short_names(paths) == names


def test_systems_are_compared_in_each_cell_over_their_seeds(project):
    project.suite({"dictionary": "extracted"}, {"condition": "parallel"}, {"condition": "supervised"})
    project.run("seeds=2")
    project.run("seeds=2", "label=poor", POOR)
    project.metric()
    result = compare(project, "a=toy", "b=poor", "metrics=./misses")
    tests, [poor, *_] = by_cell(result["tests"]), project.rows(label="poor")
    assert list(tests) == [DISJOINT, PARALLEL, "mean of 2 cells"]
    assert tests[DISJOINT]["difference"] == pytest.approx(100 - poor["bleu"])
    assert by_cell(result["tests"], "misses")[PARALLEL]["difference"] == -2.5
    assert result["scores"][0]["seeds"].keys() == {"1", "2"} and "Two seeds" in result["notes"][0]
    assert (
        result["causes"][0]["cause"] == "Untranslated words" and result["page"] == "runs/compare/index.html"
    )
    assert "lexicon-data" in (project.root / result["page"]).read_text()

    calls = len(project.calls("score"))
    turned = compare(project, "a=toy:poor", "b=./toy", "cells=*/parallel/*", "metric=./misses")
    assert (
        by_cell(turned["tests"], "misses")[PARALLEL]["difference"] == 2.5
        and len(project.calls("score")) == calls
    )
    assert turned["summary"].startswith(f"On {PARALLEL}: toy scores better than toy (poor), by 2.50")

    project.supervised_system()
    project.run("system=sup")
    against_ceiling = compare(project, "a=poor", "b=sup", "metrics=chrf++")
    assert by_cell(against_ceiling["tests"])[PARALLEL]["difference"] == pytest.approx(poor["bleu"] - 100)
    assert "did not learn from the same kind of text" in against_ceiling["notes"][0]


def test_a_metric_that_only_the_results_name_is_not_run(project):
    project.metric()
    project.run("label=bare", POOR)
    project.run("metric=./misses")
    calls = len(project.calls("score"))
    assert f"add metrics={project.root / 'misses'}" in refusal(project, "a=toy", "b=bare")
    assert len(project.calls("score")) == calls
    assert compare(project, "a=toy", "b=bare", "metrics=./misses")["metric"] == "misses"


def test_a_failed_cell_is_shown_and_other_text_is_refused(project):
    project.suite({}, {"condition": "parallel"})
    project.run("seeds=2")
    project.run("seeds=1", "label=flaky", "system.fault=exit-seed-2")
    project.run("seeds=2", "label=flaky", "system.fault=exit-seed-2", "cells=*/parallel/*", status=1)
    result = compare(project, "a=toy", "b=flaky")
    assert result["not_compared"] == {PARALLEL: ["ok", "failed"]} and list(by_cell(result["tests"])) == [
        DISJOINT
    ]
    assert re.search(f"{PARALLEL} +toy .flaky. +failed", project.bench("compare", "a=toy", "b=flaky").out)
    assert "no cell in which both have scores" in refusal(project, "a=toy", "b=flaky", f"cells={PARALLEL}")
    assert "did you mean 'flaky'?" in refusal(project, "a=toy", "b=flakey")
    assert "both name toy" in refusal(project, "a=toy", "b=toy")

    project.bitext("test", 13)
    project.run("label=later")
    assert "no results on the same suite, split and text" in refusal(project, "a=toy", "b=later")
    shutil.copytree(project.root / "toy", project.root / "other")
    project.manifest("other", name="later")
    project.run("system=other")
    assert "write a=later: or a=toy:later" in refusal(project, "a=later", "b=toy")


def test_planted_faults_in_a_real_output_are_named_first(project):
    folder = Path(os.environ.get("BENCH_TEST_DATA", ""), "wmt22-ru-en")
    if not folder.is_dir():
        pytest.skip("set BENCH_TEST_DATA to the folder that holds wmt22-ru-en/")
    reference, output = (
        next(folder.glob(name)).read_text().splitlines()[:400] for name in ("*.ref.*", "*Online-B*")
    )
    words = " ".join(output).split()
    once = {word for word in set(words) if word.isalpha() and words.count(word) == 1}
    project.write("ref.en", reference)
    project.write("real.en", output)
    for phrase, plant in {
        "numbers": lambda line: re.sub(r"\d+", "", line),
        "rare words": lambda line: " ".join("UNK" if word in once else word for word in line.split()),
        "long sentences": lambda line: " ".join(line.split()[:25]),
    }.items():
        project.write("planted.en", list(map(plant, output)))
        compare(project, "ref=ref.en", "hyp=real.en,planted.en")
        claim = html.parse(project.root / "compare/index.html").xpath("//ol/li/strong")[0].text
        assert claim.startswith("planted ") and phrase in claim


def test_the_order_of_references_does_not_matter(project, files):
    project.write(
        "other.en", [line.replace("enb", "onb") if n % 9 else "" for n, line in enumerate(files[1])]
    )
    first, second = (
        compare(project, f"ref={references}", "hyp=sys/test.good.en,sys/test.bad.en")
        for references in ("test.en,other.en", "other.en,test.en")
    )
    assert first["causes"] == second["causes"] != []


def test_a_tiny_test_is_not_tested_and_a_shifted_output_is_named_before_its_causes(project):
    lines = [" ".join(a + b + c for c in "uvwxyz") for a in "abcdefgh" for b in "abcdefgh"]
    project.write("ref.en", lines)
    project.write("shifted.en", [*lines[1:], "end"])
    compare(project, "ref=ref.en", "hyp=ref.en,shifted.en")
    opening = html.parse(project.root / "compare/index.html").xpath("//*[@class='opening']/*")
    assert (
        "shifted: the output looks reordered or shifted" in opening[1].text_content()
        and opening[2].tag == "ol"
    )

    project.write("ref.en", lines[:3])
    project.write("shifted.en", ["x"] * 3)
    result = compare(project, "ref=ref.en", "hyp=ref.en,shifted.en")
    assert "too small" in result["summary"] and {score["rank"] for score in result["scores"]} == {1}
    assert {test["p_value"] for test in result["tests"]} == {None}
