"""`make measurements`: which measurements run, and how their tables get into the docs."""

import pkgutil
import re
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from benchmarks.catalogue import MEASUREMENTS
from benchmarks.common.costs import command_cost, disk_bytes
from benchmarks.common.measurement import Measurement, run_measurements
from benchmarks.common.pages import find_blocks, write_block
from benchmarks.common.tables import read_table, table
from benchmarks.common.workspace import ROOT, Workspace, kept

TOY_MODULE = """
def measure(space, name):
    yield name, f"figures of {name}"
    if name == "first":
        raise RuntimeError("after its table")
"""


def block(name, text="old"):
    return f"<!-- measured: {name} -->\n\n{text}\n\n<!-- end -->\n"


def test_every_block_has_a_measurement_and_the_reverse():
    written = {name for measurement in MEASUREMENTS for name in measurement.blocks}
    assert sorted(name for name, _ in find_blocks(ROOT)) == sorted(written)


def test_every_measurement_has_its_own_name_and_a_function():
    assert len({measurement.name for measurement in MEASUREMENTS}) == len(MEASUREMENTS)
    assert all(callable(pkgutil.resolve_name(measurement.function)) for measurement in MEASUREMENTS)


def test_writing_a_block_changes_nothing_else(tmp_path):
    page = tmp_path / "README.md"
    page.write_text(f"Before\n{block('a-b')}{block('a')}After\n")
    write_block(tmp_path, "a", r"new \1")
    assert page.read_text() == "Before\n" + block("a-b") + block("a", r"new \1") + "After\n"


@pytest.mark.parametrize("text", ["", block("a") * 2, "<!-- measured: a -->\nProse\n" + block("b")])
def test_a_missing_repeated_or_unclosed_block_is_refused(tmp_path, text):
    (tmp_path / "README.md").write_text(text)
    with pytest.raises(ValueError, match=r"block (named )?a\b"):
        write_block(tmp_path, "a", "new")
    assert (tmp_path / "README.md").read_text() == text


def test_blocks_that_are_written_at_once_are_all_kept(tmp_path):
    names = [f"block-{number}" for number in range(20)]
    (tmp_path / "README.md").write_text("".join(map(block, names)))
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda name: write_block(tmp_path, name, "new"), names))
    assert (tmp_path / "README.md").read_text() == "".join(block(name, "new") for name in names)


def test_a_failed_or_skipped_measurement_does_not_stop_the_next(tmp_path, monkeypatch, capsys):
    (tmp_path / "toy_measurements.py").write_text(TOY_MODULE)
    monkeypatch.syspath_prepend(tmp_path)
    needs = {"first": {}, "second": {"data": ["absent"], "programs": ["absent"]}, "third": {"peers": ["."]}}
    (tmp_path / "README.md").write_text("".join(map(block, needs)))
    measurements = [
        Measurement(name, "toy_measurements:measure", [name], 1, arguments=[name], **keys)
        for name, keys in needs.items()
    ]
    summary = run_measurements(measurements, Workspace(tmp_path, tmp_path, tmp_path / "work"), tmp_path)
    assert vars(summary) == {"failed": ["first"], "skipped": ["second"], "done": ["third"]}
    assert "second: skipped, because it lacks DATA/absent, absent on PATH" in capsys.readouterr().out
    line = r"\*.+ cores, \d{4}-\d\d-\d\d, commit [0-9a-f]{7,}[a-z ]*\.\*"
    first, third = (block(name, f"figures of {name}\n\n{line}") for name in ("first", "third"))
    assert re.fullmatch(first + block("second") + third, (tmp_path / "README.md").read_text())


def test_a_result_is_kept_for_its_key_only(tmp_path):
    path = tmp_path / "result.json"
    assert [kept(path, key, lambda n=n: n) for n, key in enumerate("aab")] == [0, 0, 2]
    with pytest.raises(ZeroDivisionError):
        kept(path, "c", lambda: 1 / 0)
    assert kept(path, "b", lambda: 3) == 3


def test_a_table_aligns_numbers_and_can_be_read_again(tmp_path):
    text = table(["Cell", "BLEU", "Seeds"], [["a", "1.5", "1.0, 2.0"], ["b", "", "3.0"]])
    assert text == "| Cell | BLEU | Seeds |\n|---|--:|---|\n| a | 1.5 | 1.0, 2.0 |\n| b |  | 3.0 |"
    (tmp_path / "table.md").write_text(f"Title\n\n{text}\n")
    assert [row["BLEU"] for row in read_table(tmp_path / "table.md")] == ["1.5", ""]


def test_hard_links_count_once(tmp_path):
    (tmp_path / "model").write_bytes(b"x" * 100_000)
    alone = disk_bytes(tmp_path)
    (tmp_path / "link").hardlink_to(tmp_path / "model")
    assert disk_bytes(tmp_path) == alone > 0


def test_a_failed_command_has_no_cost():
    with pytest.raises(Exception, match="exit status 3"):
        command_cost(sys.executable, "-S", "-c", "raise SystemExit(3)")
