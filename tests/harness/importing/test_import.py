"""`bench import`, and suites of tests alone."""

import json

import pytest

DISJOINT, PARALLEL = "fr-en/disjoint/parl", "fr-en/parallel/parl"


def english(project, wrong=0):
    return [" ".join(["oops"] * wrong + line.split()[wrong:]) for _, line in project.test]


def imported(project, *words, status=0):
    finished = project.bench("import", "suite=suite.yaml", "system=theirs", "outputs=outs", *words)
    assert finished.status == status, finished.err
    return finished


def bleu(project, name):
    return json.loads(project.bench("score", f"hyp={name}", "ref=test.en", "format=json").out)[0]["bleu"]


def places(project):
    return {(row["cell"], row["seed"], row["test"]): row["bleu"] for row in project.rows(system="theirs")}


def suite_of_tests(project, **keys):
    project.write(
        "suite.yaml", json.dumps({"name": "only", "tests": {"news": {"files": project.files("test")}}} | keys)
    )


def test_any_cells_and_seeds_are_filed_scored_and_marked(project, report):
    project.suite(
        {"test": ["news", "news.2"]},
        {"condition": "parallel"},
        tests={"news.2": {"files": project.files("test")}},
    )
    names = {
        (DISJOINT, 1, "news"): f"{DISJOINT}/seed-1/news.txt",
        (DISJOINT, 1, "news.2"): f"{DISJOINT}/seed-1/test.news.2.hyp.en",
        (DISJOINT, 3, "news"): f"{DISJOINT}/out_seed3.en",
        (PARALLEL, 2, "news"): f"seed2/{PARALLEL}.en",
    }
    for wrong, name in enumerate(names.values()):
        project.write(f"outs/{name}", english(project, wrong))
    project.write("outs/README.md", "Notes.")
    project.write("outs/de-en/stray.txt", "Not of this suite.")
    project.run("seeds=1")
    project.metric()
    assert "de-en/stray.txt" in imported(project, "pretraining=none", "metrics=./misses").err
    assert places(project) == {place: bleu(project, f"outs/{name}") for place, name in names.items()}
    row = project.rows(system="theirs", seed=3)[0]
    assert (row["imported"], row["track"], row["seconds"], row["metrics"]) == (
        True,
        "unsupervised",
        None,
        {"misses": 1},
    )
    assert not any(row["earlier_data"] for row in project.rows())
    assert "theirs [imported]" in report.tables("Paired tests", "cell-fr-en-disjoint-parl")[0][0]
    assert "made elsewhere" in report.text("system-theirs-imported")
    assert "no model" in project.bench("translate", f"job={row['job']}", "input=test.fr").err

    assert project.bench("submit", "system=theirs", "keeper=true").status == 0
    board = project.bench("leaderboard", "suite=suite.yaml")
    assert board.status == 0 and "Imported outputs" in board.out and "Rerun" not in board.out
    assert "theirs [imported]" in (project.root / "site/index.html").read_text()


def test_outputs_may_lie_beside_the_exported_text(project):
    assert project.bench("data", "export", "suite=suite.yaml", "to=outs").status == 0
    project.write(f"outs/{DISJOINT}/mine.en", english(project, 2))
    imported(project)
    assert places(project) == {(DISJOINT, 1, "news"): bleu(project, f"outs/{DISJOINT}/mine.en")}
    assert project.rows()[0]["pretraining"] == "parallel-or-unknown"


def test_seeds_come_at_any_time_and_nothing_is_replaced_unasked(project):
    project.write("outs/a.txt", english(project, 1))
    imported(project, "pretraining=none")
    imported(project)
    before = places(project)
    project.write("outs/a.txt", english(project, 2))
    project.write("outs/a.seed2.txt", english(project, 3))
    assert "replace=true" in imported(project, status=2).err and places(project) == before
    (project.root / "outs/a.txt").rename("later.txt")
    assert "on the track 'unsupervised'" in imported(project, "pretraining=monolingual", status=2).err
    imported(project)
    assert places(project) == before | {(DISJOINT, 2, "news"): bleu(project, "outs/a.seed2.txt")}
    assert {row["track"] for row in project.rows()} == {"unsupervised"}
    assert (
        project.bench(
            "import", "suite=suite.yaml", "system=theirs", "outputs=later.txt", "replace=true"
        ).status
        == 0
    )
    assert places(project)[DISJOINT, 1, "news"] == bleu(project, "later.txt")


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"news.txt": 12}, "no output of the selected cells"),
        ({f"{DISJOINT}/a.txt": 12, f"{DISJOINT}/b.txt": 12}, "it is not clear which"),
        ({f"{DISJOINT}/news.txt": 12, f"{DISJOINT}/seed-1/news.en": 12}, "are both for the test news"),
        ({f"{DISJOINT}/news.txt": 12, f"{PARALLEL}/news.txt": 11}, "11 lines"),
        ({f"{DISJOINT}/seed-1/news.seed2.txt": 12}, "must name one seed"),
        ({f"{DISJOINT}/a.txt": 12, "fr-en/supervised/parl/a.txt": 12}, "both supervised and unsupervised"),
    ],
)
def test_a_folder_that_is_unclear_or_has_a_bad_file_imports_nothing(project, files, cause):
    project.suite({}, {"condition": "parallel"}, {"condition": "supervised"})
    for name, lines in files.items():
        project.write(f"outs/{name}", english(project)[:lines])
    assert cause in imported(project, status=2).err
    assert not list(project.root.glob("runs/jobs/*/*.json"))


def test_imported_outputs_do_not_hide_a_system_that_ran(project):
    project.run()
    project.write("outs/a.txt", english(project, 1))
    finished = project.bench("import", "suite=suite.yaml", "system=toy", "outputs=outs")
    assert finished.status == 2 and "would hide its results" in finished.err


def test_an_output_of_the_tests_own_files_loses_the_lines_that_the_test_leaves_out(project):
    references, output = english(project), english(project, 1)
    references[3] = ""
    project.write("test.en", references)
    project.write("outs/seed-1/a.txt", "\ufeff" + "\r\n".join(output))
    project.write("outs/seed-2/a.txt", [*output[:3], *output[4:], ""])
    imported(project)
    assert len({row["output"] for row in project.rows()}) == 1
    assert places(project)[DISJOINT, 1, "news"] == bleu(project, "outs/seed-1/a.txt")


def test_a_suite_may_hold_tests_alone(project, report):
    suite_of_tests(project, baselines=["copy"])
    project.write("outs/a.txt", english(project, 1))
    imported(project)
    assert places(project) == {("fr-en/test-only/news", 1, "news"): bleu(project, "outs/a.txt")}
    assert "needs training text" in project.refused()
    project.manifest(
        "ready",
        name="ready",
        train=None,
        lexicon=None,
        pretraining="parallel-or-unknown",
        supervision="bitext",
        translate="cp {input} {output}",
    )
    project.run("system=ready", "dry_run=true")
    project.run("system=ready")
    assert {row["system"] for row in project.rows(status="ok")} == {"theirs", "ready", "copy"}
    assert (
        report.tables("Paired tests")
        and not report.tables("Verdicts")
        and "holds tests alone" in report.text()
    )
    assert project.bench("compare", "a=theirs", "b=ready").status == 0
    assert project.bench("submit", "system=theirs").status == 0
    assert project.bench("leaderboard", "suite=suite.yaml").status == 0
    for words in (["data", "fetch=true"], ["data", "export", "to=text"], ["list"]):
        assert project.bench(*words, "suite=suite.yaml").status == 0


def test_the_cells_of_a_suite_of_tests_are_told_apart_by_the_test(project):
    tests = {name: {"files": project.files("test")} for name in ("news", "blogs")}
    suite_of_tests(project, tests=tests)
    project.write("outs/blogs.txt", english(project, 1))
    project.write("outs/news.txt", english(project, 2))
    imported(project)
    assert places(project) == {
        (f"fr-en/test-only/{name}", 1, name): bleu(project, f"outs/{name}.txt") for name in tests
    }

    suite_of_tests(project, tests={"news": {"files": project.files("test") | {"de": "test.fr"}}})
    assert "add `cells`" in imported(project, status=2).err
    project.suite({"condition": None, "corpus": None})
    assert "give it a `condition` and a `corpus`" in imported(project, status=2).err


def test_a_file_may_be_named_for_its_pair(project):
    suite_of_tests(project, cells=[{"pair": pair, "test": "news"} for pair in ("fr-en", "en-fr")])
    project.write("outs/fr-en.txt", english(project))
    project.write("outs/mine.en-fr.seed2.txt", [french for french, _ in project.test])
    imported(project)
    assert places(project).keys() == {
        ("fr-en/test-only/news", 1, "news"),
        ("en-fr/test-only/news", 2, "news"),
    }
    assert json.loads(project.bench("results", "seed=2", "format=json").out)[0]["pair"] == "en-fr"


def test_replacing_loses_no_other_output_and_says_what_it_leaves(project):
    project.suite({"test": ["news", "more"]}, tests={"more": {"files": project.files("test")}})
    for name in ("news.txt", "more.txt", "seed-2/news.txt"):
        project.write(f"outs/{name}", english(project, 1))
    imported(project, "metrics=chrf++")
    before, words = (
        places(project),
        ["import", "suite=suite.yaml", "system=theirs", "outputs=new", "replace=true"],
    )
    project.write("new/news.txt", english(project, 2))
    assert "also has an output on the test more" in project.bench(*words).err and places(project) == before
    project.write("new/more.txt", english(project, 2))
    warnings = project.bench(*words).err
    assert "have no chrf++" in warnings and f"same system: theirs [imported] {DISJOINT} seed 2" in warnings
