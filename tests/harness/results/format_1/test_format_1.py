"""What users stored in format 1 opens whole.

umtbench at a8f254a wrote stored.tar.xz from made-up text. Never make it again with later code. It holds a
suite, a sweep, a system, a results folder with models and a report, two submissions with their site, an
export and the gate's files. Under expected/ is what that version printed for them. Only the path of the
interpreter, where logs show it, was changed afterwards.
"""

import hashlib
import json
import tarfile
from pathlib import Path

import pytest


@pytest.fixture
def stored(project):
    with tarfile.open(Path(__file__).with_name("stored.tar.xz")) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)  # Python 3.11.2 has no filters.
        archive.extractall(project.root)
    return project


def expected_rows(stored):
    return json.loads((stored.root / "expected/rows.json").read_text())


def test_every_row_has_every_value_that_it_had(stored):
    expected, rows = expected_rows(stored), stored.rows()
    assert {row["status"] for row in expected} == {"ok", "failed"}
    # Python 3.12 adds floats more exactly than 3.11, which can change the last digits of a score.
    for row in expected:
        row |= {
            key: pytest.approx(value, rel=1e-12) for key, value in row.items() if isinstance(value, float)
        }
    assert [{key: row[key] for key in expected[0]} for row in rows] == expected


def test_the_report_is_written_again_in_place_and_knows_the_cell_that_never_ran(stored, report):
    assert stored.bench("report").status == 0
    text = report.text()
    assert "table (small)" in text and "the size is negative" in text
    assert "table: only 2 of 3 unsupervised cells run" in text


@pytest.mark.parametrize("system", ["table", "pbsmt", "cooc"])
def test_a_model_translates_as_it_did(stored, system):
    [job] = {
        row["job"]
        for row in expected_rows(stored)
        if row["system"] == system and (stored.root / f"expected/{row['job']}.en").exists()
    }
    done = stored.bench("translate", f"job={job}", "input=dev.fr", f"system={system}")
    assert done.out == (stored.root / f"expected/{job}.en").read_text(), done.err


def keep_near_duplicates(stored):
    """The upgrade step for a suite that needs the text that it had."""
    stored.write("suite.yaml", (stored.root / "suite.yaml").read_text() + "near_duplicates: keep\n")


def test_submissions_are_shown_with_their_stored_scores_and_checked_if_their_text_is_unchanged(stored):
    words = "leaderboard", "entries=board", "suite=suite.yaml", "out=rescored"
    done = stored.bench(*words)
    assert done.status == 0 and "on earlier text" in done.out
    page = (stored.root / "site/umtbench-files/table-made-up-small.html").read_text()
    for cell in json.loads((stored.root / "board/table-made-up-small/submission.json").read_text())[
        "cells"
    ].values():
        assert all(f"{run['scores']['bleu']:.1f}" in page for run in cell["runs"].values())
    keep_near_duplicates(stored)
    done = stored.bench(*words)
    assert (done.status, done.out) == (0, (stored.root / "expected/board.txt").read_text())


def test_the_results_are_packed_as_they_were(stored):
    assert stored.bench("submit", "system=table", "to=again").status == 0
    old, new = (
        json.loads((stored.root / folder / "table-made-up-small/submission.json").read_text())
        for folder in ("board", "again")
    )
    assert old.items() <= new.items()


def test_an_export_is_written_again_in_place_with_the_same_text(stored):
    def hashes():
        paths = [path for path in (stored.root / "export").rglob("*.*") if path.name != "manifest.json"]
        return {path: hashlib.sha256(path.read_bytes()).hexdigest() for path in paths}

    before = hashes()
    assert stored.bench("data", "export", "suite=suite.yaml", "to=export", "cells=fr-en/[sp]*").status == 0
    assert hashes() == before and len(before) > 10


def test_the_gate_takes_it_as_a_baseline(stored):
    keep_near_duplicates(stored)
    words = ["system=./table", "seeds=3", "cells=fr-en/[pd]*", "baselines=false"]
    gate = ["gate", "baseline=runs", "system=table", "suite=made-up"]
    stored.run(*words, "out=same")
    assert stored.bench(*gate, "candidate=same").status == 0
    stored.run(*words, "out=worse", "system.size=20")
    assert stored.bench(*gate, "candidate=worse").status == 1


def test_a_finished_job_runs_again_as_its_imports_were_not_recorded(stored):
    done = stored.run("system=./table", "seeds=1", "cells=fr-en/parallel/*", "baselines=false")
    assert "table runs 1 job again: an earlier umtbench ran it" in done.err
    [old, *_] = (row for row in expected_rows(stored) if row["system"] == "table")
    assert stored.rows(system="table")[0]["bleu"] == pytest.approx(old["bleu"], rel=1e-12)
    assert stored.bench("translate", f"job={old['job']}", "input=dev.fr", "system=table").status == 0


def test_a_new_run_in_the_folder_keeps_the_other_results(stored):
    stored.run("system=./table", "label=new", "seeds=1", "cells=fr-en/parallel/*", "baselines=false")
    assert {row["job"] for row in stored.rows() if row["label"] != "new"} == {
        row["job"] for row in expected_rows(stored)
    }
