"""Verdicts and findings, on results whose scores the tests set."""

import pytest

from umtbench.analysis.published import load_paper
from umtbench.results.folder import ResultsFolder
from umtbench.results.model import Failure, Outcome

QUESTIONS = ["Dissimilar languages", "Dissimilar domains", "Diverse datasets", "Low-resource pairs"]
PAPER = load_paper().suites["stress-test"]


@pytest.fixture
def set_scores(project):
    """Run the paper's cells with a toy system, and return a function that sets their scores."""
    files = {
        language: project.write(f"train.{language}", [fr for fr, _ in project.train]).name
        for language in ("fr", "ru", "si", "ne")
    }
    files["en"] = "train.en"
    tests = dict.fromkeys(files, "test.fr") | {"en": "test.en"}
    cells = []
    for name in PAPER:
        pair, condition, corpora = name.split("/")
        corpus, _, target = corpora.partition("+")
        cell = {"pair": pair, "condition": condition, "corpus": corpus, "target_corpus": target or None}
        cells.append(cell | {"low_resource": pair[:2] in ("si", "ne")})
    corpora = {
        name: {"files": files, "parallel": name == "un"} for name in ("un", "news-crawl", "common-crawl")
    }
    project.supervised_system()
    project.suite(*cells, corpora=corpora, tests={"news": {"files": tests}}, baselines=["sup"])
    project.run()
    folder = ResultsFolder.open(project.root / "runs")
    jobs = {job.cell.id: (job, folder.outcome(job.id)) for job in folder.jobs()}

    def change(bleus, floor=1.0):
        for name, (job, outcome) in jobs.items():
            bleu, path = bleus.get(name, PAPER[name].bleu), folder.outcome_path(job.id)
            job.floors["news"] = job.floors["news"].model_copy(update={"bleu": floor})
            job.save(path.with_name("job.json"))
            path.unlink(missing_ok=True)
            if bleu == "failed":
                Outcome(failure=Failure(status="timeout", step="train", cause="too slow")).save(path)
            elif bleu != "pending":
                scored = outcome.tests[-1].scored
                scored.scores = scored.scores.model_copy(update={"bleu": bleu})
                outcome.save(path)
        assert project.bench("report").status == 0

    return change


def answers(report):
    return [report.row("Verdicts")[question] for question in QUESTIONS]


def test_the_papers_own_figures_give_its_verdicts_and_findings(set_scores, report):
    set_scores({})
    assert answers(report) == [
        "Works clears 2 of 2 cells",
        "Breaks clears 0 of 2 cells",
        "Works clears 6 of 6 cells",
        "Breaks clears 0 of 2 cells",
    ]
    assert report.row("Verdicts")["Stability"].startswith("Not tested")
    [findings] = report.tables("The paper's findings")
    assert [row["toy"] for row in findings] == [
        *(
            f"Holds {load_paper().findings[key].evidence.replace(',', '')}"
            for key in ("parallel", "disjoint", "domains")
        ),
        "Holds parallel: ru-en 3.2, fr-en 2.3 disjoint: ru-en 5.7, fr-en 2.9",
        "Holds si-en -0.8 over the floor ne-en -0.6 over the floor",
    ]
    [[toy, ceiling, floor]] = report.tables("Gain over the floor")
    assert [row["ru-en disjoint un"] for row in (toy, ceiling, floor)] == ["+20.2 ✓", "+25.9 sup", "1.0"]
    assert [row["si-en monolingual common-crawl"] for row in (toy, ceiling)] == ["−0.8 ▼", "n/a"]

    # Each verdict links to the scores behind it.
    for link in report.page().xpath("//figure[@id='verdicts']//td//a/@href"):
        anchor = link.removeprefix("umtbench-files/system-toy.html#")
        assert report.page("system-toy").get_element_by_id(anchor) is not None
    [details] = report.tables("Dissimilar domains: Breaks", "system-toy")
    assert [row["Gain"] for row in details] == ["+2.9", "−0.3 ▼"]


def test_other_figures_give_other_verdicts(set_scores, report):
    french, russian = (f"{language}-en/different-domain/un+common-crawl" for language in ("fr", "ru"))
    low_resource = [f"{language}-en/monolingual/common-crawl" for language in ("si", "ne")]
    set_scores(
        {french: 5.96, russian: 5.94, "ru-en/parallel/un": "pending", "fr-en/disjoint/un": "failed"}
        | dict.fromkeys(low_resource, "failed")
    )
    assert answers(report) == [
        "Incomplete clears 1 of 1 cell; 1 more to run",
        "Partly clears 1 of 2 cells",
        "Partly clears 5 of 6 cells; jobs failed in 1",
        "Failed clears 0 of 2 cells; jobs failed in 2",
    ]
    assert "This run is not finished" in report.text()
    heat = report.tables("Gain over the floor")[0][0]
    assert (heat["ru-en parallel un"], heat["fr-en disjoint un"]) == ("pending", "timeout")

    set_scores({french: 17.4, "fr-en/parallel/un": 20, "ru-en/parallel/un": 20})
    outcomes = {row["Finding"]: row["toy"] for row in report.tables("The paper's findings")[0]}
    assert outcomes["Different domains cost nearly everything"] == "Holds in 1 of 2 fr-en 64% ru-en 3%"
    assert (
        outcomes["On parallel text, unsupervised comes near supervised"]
        == "Does not hold fr-en 67% ru-en 74%"
    )


def test_a_system_that_learned_nothing_is_not_judged_by_shares_of_its_bleu(set_scores, report):
    set_scores({name: 1.6 for name in PAPER if "supervised" not in name})
    claims = [row["Finding"] for row in report.tables("The paper's findings")[0]]
    assert "Disjoint text costs little" not in claims
    assert "Different domains cost nearly everything" not in claims
    heat = (report.files / "gain-over-the-floor.md").read_text()
    assert "| Cell | toy | Ceiling | Floor's BLEU |" in heat
    assert "| fr-en/parallel/un | +0.6 | +28.9 | 1.0 |" in heat


def test_a_single_job_gives_no_verdict_finding_or_paired_test(project, report):
    project.run()
    assert answers(report) == ["Not tested the suite has no such cells"] * 4
    assert not report.tables("The paper's findings") and not report.tables("Paired tests")


@pytest.mark.parametrize(
    ("words", "verdict"),
    [
        (["system.stages=true"], "Stable in 1 cell, by BLI alone"),
        (["system.stages=true", "system.collapse_seeds=3"], "Unstable in 1 of 1 cell"),
        (["seeds=2"], "Stable in 1 cell"),
        (["seeds=2", "system.fault=exit-seed-2"], "Unstable in 1 of 1 cell"),
        (["seeds=2", "system.fault=exit"], "Not tested no cell has two scored seeds"),
    ],
)
def test_the_stability_verdict_follows_the_seeds(project, report, words, verdict):
    project.suite({"dictionary": "extracted"})
    project.run(*words, status=1 if "exit" in words[-1] else 0)
    assert report.row("Verdicts")["Stability"] == verdict


def test_findings_on_stages_lexicons_and_the_tests_domain(project, report):
    names = ["parl", "a", "b", "c", "d"]
    for name in names[1:]:
        project.bitext(name, 200)
    corpora = {name: {"parallel": True, "files": project.files(name)} for name in names[1:]}
    project.suite(
        *({"corpus": name, "test": ["news", "parl"], "dictionary": "extracted"} for name in names),
        corpora=corpora,
    )
    project.run("system.stages=true", "seeds=1")
    folder = ResultsFolder.open(project.root / "runs")
    for job in folder.jobs():
        outcome, rank = folder.outcome(job.id), names.index(job.cell.corpus)
        outcome.lexicons[0].score = outcome.lexicons[0].score.model_copy(
            update={"bli": [1, 2, 3, 5, 4][rank]}
        )
        for test in outcome.tests:
            test.scored.scores = test.scored.scores.model_copy(
                update={"bleu": 11.5 if test.stage == "rough" else 10 + rank}
            )
        outcome.save(folder.outcome_path(job.id))
    project.bench("report")
    assert [row["toy"] for row in report.tables("The paper's findings")[0]] == [
        "Does not hold fr-en on parl: d is best",
        "Holds 3 of 5 improve",
        "Holds 0.90 over 5 cells",
    ]
