"""The report and the formats of `bench results`."""

import csv
import io

import pytest
from lxml import html

from umtbench.suite.loader import load_suite
from umtbench.suite.protocol import CellOutline, check_protocol


def page(project):
    return html.parse(project.root / "runs/report/index.html").getroot()


def words(element):
    return " ".join(" ".join(element.itertext()).split())


def tables(root, title):
    """Each table with this title, as a list of rows that map a column's heading to its text."""
    found = []
    for figure in root.xpath("//figure[.//h4 = $title]", title=title):
        header, *rows = ([words(cell) for cell in row] for row in figure.iter("tr"))
        found.append([dict(zip(header, row, strict=True)) for row in rows])
    return found


def test_tables_3_and_4_have_floor_ceiling_and_loss(project):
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
    root, floor = page(project), f"{project.rows()[0]['floor_bleu']:.1f}"
    shared = {"Pair": "fr-en", "Test": "news", "Floor": floor, "Supervised": "100.0 sup on parl"}
    [[conditions]], [[datasets]] = tables(root, "Data conditions"), tables(root, "Datasets")
    assert conditions == shared | {
        "Corpus": "parl",
        "Parallel": "not run",
        "Disjoint": "0.0 (-100.0) ▼ below floor",
        "Different domain: novels": "not run",
    }
    assert datasets == shared | {"parl": "0.0 ▼ below floor", "novels": "0.0 ▼ below floor"}
    for text in (
        "preset: big",
        "is meant for 1,000,000",
        "only 2 of 4 unsupervised cells run",
        "By a novelist.",
    ):
        assert text in words(root)
    assert "isolates nothing" in words(root) and "tok:13a" in words(root)
    assert not root.xpath("//*[@src] | //link[@href != 'data:,'] | //a[not(starts-with(@href, '#'))]")


def test_every_seed_is_shown_with_the_collapse_rate(project):
    project.suite({"dictionary": "extracted"})
    summary = " ".join(project.run("seeds=3", "system.collapse_seeds=1,2").out.split())
    assert "1-3 0.00 / 0.00 / 100.00" in summary and "ok, 2 below floor, 2 lexicon collapsed" in summary
    [[stability]], [[datasets]] = tables(page(project), "Stability"), tables(page(project), "Datasets")
    assert [stability[f"Seed {seed}"] for seed in (1, 2, 3)] == [
        "0.0 ▼ collapsed",
        "0.0 ▼ collapsed",
        "100.0",
    ]
    assert (
        stability["Collapse rate"] == "2 of 3 (67%)" and "automatically extracted" in stability["Dictionary"]
    )
    assert datasets["parl"] == "33.3 mean of 0.0, 0.0, 100.0 ▼ 2 of 3 below floor"


def test_a_failed_seed_is_never_left_out_of_a_mean_in_silence(project):
    project.run("seeds=2", "system.fault=exit-seed-2", status=1)
    assert tables(page(project), "Datasets")[0][0]["parl"] == "100.0 mean of 1 among 100.0, failed"


def test_a_run_in_which_everything_failed(project):
    project.run("system.fault=exit", status=1)
    root = page(project)
    assert tables(root, "Datasets")[0][0]["parl"] == "failed"
    assert "exited with status 3" in words(root) and "a <b>bold</b> claim" in words(root)
    assert not root.xpath("//b")


def test_stages_notes_and_warnings(project):
    finished = project.run(
        "system.stages=true", "system.fault=tokenise", "system.note=discounts <i>fell</i> back"
    )
    root = page(project)
    assert list(tables(root, "By stage")[0][0]) == ["Cell", "Test", "Floor", "rough", "refined"]
    assert "discounts <i>fell</i> back" in words(root)
    assert "looks tokenised" in finished.err and "looks tokenised" in words(root)


@pytest.mark.parametrize("change", ["corpus", "test", "signature", "split", "tier"])
def test_results_that_do_not_compare_never_share_a_table(project, change):
    cells = [{"condition": "supervised"}, {}]
    project.supervised_system()
    project.suite(*cells)
    project.run("system=sup")
    if change in ("corpus", "test"):
        project.bitext({"corpus": "train", "test": "test"}[change], 90)
    project.suite(
        *cells, **{"signature": {"tokenize": "char"}, "tier": {"tiers": {"paper": {}}}}.get(change, {})
    )
    project.run(*["split=dev"] * (change == "split"))
    assert len(page(project).xpath("//article")) == 2
    assert tables(page(project), "Data conditions")[0][0]["Supervised"] == "not run"
    assert project.bench("results", "format=latex").out.count(r"\begin{tabular}") == 2


def test_cells_run_under_different_parameters_never_share_a_table(project):
    project.suite({}, {"condition": "parallel"})
    project.run()
    project.run("cells=*/disjoint/*", "system.weight=2")
    first, second = tables(page(project), "Data conditions")
    assert (first[0]["Parallel"], second[0]["Disjoint"]) == ("not run", "not run")


def test_text_stays_text_in_every_format(project):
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
    assert "=1+1 (a_b% <b>|[red])" in words(page(project))


def lacks(name):
    suite = load_suite(name).suite
    cells = [CellOutline.of(cell, suite) for cell in suite.cells]
    return [step.lacks for step in check_protocol(cells, {cell.id for cell in cells})]


def test_the_stress_test_meets_the_protocol_and_smoke_is_told_what_it_lacks():
    assert lacks("stress-test") == [[]] * 5
    assert lacks("smoke") == [
        ["only 1 of 2 language pairs", "no pair with different scripts"],
        ["only 1 of 3 domains"],
        ["fr-en has no different-domain cell"],
        ["0 of 2 pairs marked as low_resource"],
        [],
    ]


def test_cells_that_the_suite_has_since_cut_otherwise_or_dropped_are_earlier_data(project):
    project.suite({}, {"condition": "parallel"}, {"pair": "en-fr"})
    project.run()
    project.suite({"max_lines": 20}, {"condition": "parallel", "max_lines": 20})
    project.run("cells=*/disjoint/*")
    assert {row["cell"]: row["earlier_data"] for row in project.rows()} == {
        "fr-en/disjoint/parl": False,
        "fr-en/parallel/parl": True,
        "en-fr/disjoint/parl": True,
    }
    assert tables(page(project), "Data conditions")[0][0]["Parallel"] == "not run"


def test_the_ceiling_has_a_score_if_any_does_and_names_what_was_set_by_hand(project):
    project.supervised_system()
    project.suite({"condition": "supervised"}, {})
    project.run("system=sup", "system.fault=exit", "label=a", status=1)
    project.run("system=sup,toy", "system.weight=3", "label=b")
    assert tables(page(project), "Datasets")[0][0]["Supervised"] == "100.0 sup (b) on parl weight=3"


def test_the_protocols_last_step_is_judged_for_each_system(project):
    project.suite({}, {"condition": "parallel"})
    project.run()
    project.run("cells=*/disjoint/*", "label=trial")
    lacks = [words(lack) for lack in page(project).xpath("//ol[@class='protocol']/li[5]/small")]
    assert lacks == ["toy (trial): only 1 of 2 unsupervised cells run"]
