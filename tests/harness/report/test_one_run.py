"""Seeds that share a run are one sample, and are paid for once, wherever results are shown."""

import json
import shutil

from lxml import html

from umtbench.api import BoardSettings, build_leaderboard
from umtbench.results.current import current_results
from umtbench.results.folder import ResultsFolder
from umtbench.results.formats import render_by_cell
from umtbench.results.model import Failure, Outcome

WITHOUT_SEED = "{python} -S asking.py train {params} {model} {cache} 0 {src} {trg}"


def test_the_report_shows_one_run_its_tokens_the_network_and_the_track(asking, report):
    asking.manifest(network=True, pretraining="parallel-or-unknown")
    printed = asking.run("seeds=3", "system.right=5").out
    assert "same for any seed" in printed and " / " not in printed
    text = report.text()
    assert "mean of" not in report.row("Scores")["BLEU"]
    assert report.row("Scores")["Seeds scored"] == "1 same for any seed"
    assert "Does not depend on the seed" in text and "Its results do not depend on the seed" in text
    cost = report.row("Cost")
    assert [cost[name] for name in ("Jobs", "Requests", "Input tokens")] == ["3 3 ok", "12", "1,200"]
    assert report.row("Irregular replies")["Empty"] == "2"
    assert "asking had the network" in text and "The tests may be in the training text of asking" in text


def test_seeds_that_give_other_models_stay_apart_even_if_their_outputs_are_equal(asking):
    printed = asking.run("seeds=2", "system.samples=true").out
    assert "100.00 / 100.00" in printed and "same for any seed" not in printed


def test_the_board_ranks_one_run_and_says_that_it_had_the_network(asking):
    asking.manifest(train=WITHOUT_SEED, network=True, pretraining="parallel-or-unknown")
    asking.run("system.right=5")
    submitted = asking.bench("submit", "keeper=true")
    assert submitted.status == 0 and "not ranked" not in submitted.err
    board = build_leaderboard(BoardSettings(suite="suite.yaml", out="checked"))
    [place] = board.places
    assert (place.rank, place.origin) == (1, "Rerun by the keeper, without a container, with the network")
    text = " ".join(html.parse(board.page).getroot().text_content().split())
    assert "The tests may be in the training text" in text and "does not depend on the seed" in text
    assert "0 of 1 [" in text and "0 of 3 [" not in text


def test_the_gate_decides_on_documents_and_runs_no_more_seeds(asking):
    for out, right in (("old", 7), ("new", 0)):
        asking.run("seeds=2", f"out={out}", f"system.right={right}")
    finished = asking.bench("gate", "baseline=old", "candidate=new", "max_seeds=12", "format=json")
    verdict = json.loads(finished.out)
    [cell] = verdict["cells"]
    assert (finished.status, cell["outcome"], len(cell["candidate"])) == (1, "loss", 1)
    assert len(asking.calls()) == 4
    assert [note for note in verdict["notes"] if "does not depend on the seed" not in note] == []


def test_jobs_that_are_one_run_are_each_counted_beside_a_failure(asking):
    asking.run("seeds=3", "out=old")
    folder = ResultsFolder.open(shutil.copytree(asking.root / "old", asking.root / "new"))
    [first] = [job for job in folder.jobs() if job.seed == 1]
    Outcome(failure=Failure(status="failed", step="train", cause="no")).save(folder.outcome_path(first.id))
    assert "1 failed, 2 ok" in render_by_cell(current_results(folder))
    assert "1 of 3 jobs failed" in asking.bench("gate", "baseline=old", "candidate=new").out


def test_the_failure_of_a_system_with_the_network_is_not_instability(asking, report):
    asking.manifest(network=True)
    asking.write("calls.jsonl.fail", "")
    asking.run("seeds=3", "jobs=1", "system.samples=true", status=1)
    assert report.row("Verdicts")["Stability"].startswith("Stable in 1 cell without 1 failed job")


def test_only_a_system_that_reads_the_text_is_judged_on_data_conditions(asking, report):
    asking.bitext("other", 200)
    corpora = {"other": {"parallel": True, "files": asking.files("other")}}
    unlike = {"condition": "different-domain", "target_corpus": "other"}
    asking.suite({}, {"condition": "parallel"}, unlike, {"condition": "supervised"}, corpora=corpora)
    asking.manifest("sup", name="sup", supervision="bitext", train=WITHOUT_SEED)
    params = {
        "taught": False,
        "samples": False,
        "right": 5,
        "stop_after": 99,
        "pause": 0.0,
        "model": "big-7b",
    }
    asking.manifest(params=params, text_params=["taught"], seed_params=["samples"])
    asking.manifest(network=True, pretraining="parallel-or-unknown")

    def statements():
        findings = {
            row["Finding"]: row["asking with big-7b"] for row in report.tables("The paper's findings")[0]
        }
        claims = ("Disjoint text costs little", "Different domains cost nearly everything")
        return [report.row("Verdicts")["Dissimilar domains"], *map(findings.get, claims)]

    printed = " ".join(asking.run().out.split())
    assert "got no training text" in printed and "model of asking: big-7b" in printed
    verdict, *findings = statements()
    assert verdict.startswith("Does not read the training text")
    assert all(finding.startswith("Cannot be tested here it got no training text") for finding in findings)

    assert asking.bench("submit").status == 0
    asking.run("system=sup", "out=ceiling")
    assert asking.bench("submit", "out=ceiling", "keeper=true").status == 0
    board = build_leaderboard(BoardSettings(suite="suite.yaml", out="checked"))
    assert [place.system for place in board.places] == ["asking with big-7b", "sup"]
    [entry] = html.parse(board.page).xpath("//figure[.//h4 = 'Gap closed by question']//td")
    assert report.words(entry) == "n/a does not read the training text"

    asking.run("system.taught=true")
    assert all("its pretraining may include parallel text" in statement for statement in statements())
