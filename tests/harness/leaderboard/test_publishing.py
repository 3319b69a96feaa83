"""The board's own entries, and the workflow that checks and publishes them."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from umtbench.common import digest
from umtbench.common.config import read_yaml
from umtbench.leaderboard.submission import KeeperList, Submission, packed_file, read_json
from umtbench.scoring.statistics import split_table

WORKFLOW = Path(__file__).parents[3] / ".github/workflows/leaderboard.yml"


def test_the_keepers_entries_open_and_their_statistics_give_their_scores():
    """The hashes of their data are checked only by the workflow, because that needs the corpora."""
    board = WORKFLOW.parents[2] / "reports/leaderboard"
    entries = KeeperList.read(board).entries
    assert len(entries) >= 3
    for name, listed_hash in entries.items():
        data = read_json(board / name / "submission.json")
        assert digest.of_values(data) == listed_hash and not (board / name / "outputs").exists()
        for run in (run for cell in Submission(**data).cells.values() for run in cell.runs.values()):
            table = np.loadtxt(board / name / packed_file(run.output, statistics=True))
            scores = [metric.corpus_score(rows) for metric, rows in split_table(table).items()]
            assert scores == pytest.approx([run.scores.bleu, run.scores.chrf, run.scores.ter])


def workflow_script(name):
    return next(
        step["run"] for step in read_yaml(WORKFLOW)["jobs"]["check"]["steps"] if step.get("id") == name
    )


def test_actionlint_accepts_the_workflow():
    if not shutil.which("actionlint"):
        pytest.skip("actionlint is not on PATH")
    done = subprocess.run(["actionlint", WORKFLOW], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(
    ("changed", "status"),
    [
        ("reports/leaderboard/mine/outputs/a.txt.gz", 0),
        ("reports/leaderboard/keeper.json", 1),
        ("harness/umtbench/leaderboard/checking.py", 1),
    ],
)
def test_a_pull_request_from_a_fork_may_change_only_submissions(project, changed, status):
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    subprocess.run([*git, "init", "-q"], check=True)
    for name in ("README.md", changed):
        project.write(name, "text")
        subprocess.run([*git, "add", name], check=True)
        subprocess.run([*git, "commit", "-qm", name], check=True)
    assert subprocess.run(["bash", "-e", "-c", workflow_script("scope")]).returncode == status


def test_the_workflow_uploads_the_folder_that_its_command_builds(project):
    (project.root / "reports/leaderboard").mkdir(parents=True)
    assert project.bench(*workflow_script("board").split()[1:]).status == 0
    upload = read_yaml(WORKFLOW)["jobs"]["check"]["steps"][-1]
    assert "no entry yet" in (project.root / upload["with"]["path"] / "index.html").read_text()
