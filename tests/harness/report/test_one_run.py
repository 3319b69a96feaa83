"""Seeds that share a run are one sample, and are paid for once, wherever results are shown."""

import json

from lxml import html

from umtbench.api import BoardSettings, build_leaderboard

WITHOUT_SEED = "{python} -S asking.py train {params} {model} {cache} 0 {src} {trg}"


def test_the_report_shows_one_run_its_tokens_the_network_and_the_track(asking, report):
    asking.manifest(network=True, pretraining="parallel-or-unknown")
    printed = asking.run("seeds=3", "system.right=5").out
    assert "same for any seed" in printed and " / " not in printed
    text = report.text()
    assert "mean of" not in report.row("Scores")["BLEU"]
    assert report.row("Scores")["Seeds scored"] == "1 same for any seed"
    assert "Does not depend on the seed" in text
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
