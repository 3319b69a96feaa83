from pathlib import Path

from umtbench.api import RunSettings, run_suite
from umtbench.cli.keys import parse_keys
from umtbench.common.locations import SYSTEMS

KEY = "sk-test-0123456789abcdefWXYZ"


def test_two_seeds_and_a_failure_cost_one_answer_for_each_line(workspace, language, mock, monkeypatch):
    lines = language[:20]
    capitals = [line.upper() for line in lines]
    workspace.suite("monolingual", train=(language[20:60], language[60:100]), test=(lines, capitals))
    monkeypatch.setenv(mock.key_variable, KEY)
    monkeypatch.chdir(workspace.folder)
    keys = ["suite=suite.yaml", "system=chat", "seeds=2", "jobs=1", "system.concurrency=1"]
    keys += [f"system.url={mock.url}", "system.model=tiny", "system.prompt={text}"]
    settings = parse_keys(RunSettings, "run", keys)

    # The second seed's job goes on from the answers of the first, and then finishes that job too.
    mock.script = lambda _, number: number == 11 and (400, {"error": f"{KEY} is not welcome"})
    first, finished = run_suite(settings)
    assert (first.status, finished.status, finished.same_run_as) == ("ok", "ok", first.job)
    assert workspace.output(finished.model_dump(mode="json")) == capitals
    assert (finished.stats["input_tokens"], finished.stats["answers_from_cache"]) == (200, 10)
    assert (len(mock.bodies), mock.answered) == (21, dict.fromkeys(lines, 1))
    assert {headers["Authorization"] for headers in mock.headers} == {f"Bearer {KEY}"}
    stored = filter(Path.is_file, workspace.folder.rglob("*"))
    assert [path for path in stored if KEY.encode() in path.read_bytes()] == []


def test_a_rerun_for_one_model_keeps_the_answers_of_another(workspace, language, mock, monkeypatch):
    lines = language[:4]
    workspace.suite("monolingual", train=(language[20:60], language[60:100]), test=(lines, lines))
    monkeypatch.chdir(workspace.folder)

    def run(model, *more):
        keys = ["suite=suite.yaml", "system=chat", f"system.url={mock.url}", "system.concurrency=1"]
        keys += [f"system.model={model}", f"label={model}", "system.prompt={text}", *more]
        [row] = run_suite(parse_keys(RunSettings, "run", keys))
        return row

    mock.script = lambda _, number: number == 4 and (400, {"error": "not now"})
    assert "3 of 4 answers are saved" in run("tiny").log_tail
    run("other", "rerun=true")
    assert run("tiny").stats["answers_from_cache"] == 3


def test_it_passes_every_check(workspace, mock):
    keys = [f"system.url={mock.url}", "system.model=tiny", "system.prompt={text}"]
    assert workspace.checks_not_passed("chat", *keys) == {"lexicon": "skip"}


def test_the_image_installs_the_tested_client():
    def pins(path):
        return {line for line in path.read_text().split("\n") if "==" in line}

    assert set() < pins(SYSTEMS / "chat/requirements.txt") <= pins(SYSTEMS.parent / "constraints.txt")
