"""The other commands, and the Python interface."""

import gzip
import io
import json
import subprocess
import sys

import pytest

from umtbench import api


def test_help_lists_every_key_and_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "umtbench", "run", "--help"]
    finished = subprocess.run(command, capture_output=True, text=True, check=True)
    for key in api.RunSettings.model_fields.keys() - {"params", "build", "slurm"} | {
        "system.PARAM",
        "build.ARG",
        "slurm.OPTION",
    }:
        assert f" {key}=" in finished.stdout
    assert not [name for name in ("sacrebleu", "numpy", "jinja2") if name in finished.stderr]


def test_an_unknown_command_gets_the_nearest(project):
    finished = project.bench("reslts")
    assert finished.status == 2 and "'results'" in finished.err


def test_a_dry_run_lists_jobs_and_touches_nothing(project):
    finished = project.run("suite=stress-test", "dry_run=true")
    systems = [line.split()[0] for line in finished.out.partition("\n\n")[0].splitlines()[2:-1]]
    assert [systems.count(name) for name in ("toy", "copy", "pbsmt")] == [42, 14, 8]
    assert "Two true low-resource pairs: met" in finished.err
    assert not (project.root / "runs").exists() and not (project.root / "cache").exists()


def test_no_is_norwegian_and_codes_may_hold_hyphens(project):
    project.write(
        "elsewhere/suite.yaml",
        [
            "name: 2020",
            "corpora:",
            "  c: {parallel: true, files: {no: ../train.fr, zh-Hans: ../train.en}}",
            "cells:",
            "  - {pair: [no, zh-Hans], condition: disjoint, corpus: c}",
        ],
    )
    project.run("suite=elsewhere/suite.yaml", "system=copy")
    [row] = project.rows()
    assert (row["suite"], row["cell"]) == ("2020", "no-zh-Hans/disjoint/c")
    assert "tok:zh" in row["bleu_signature"]


def test_a_tier_picks_the_data_and_the_preset(project):
    project.bitext("large", 400)
    project.suite(
        tiers={"small": {}, "big": {"corpora": {"parl": {"parallel": True, "files": project.files("large")}}}}
    )
    project.run("tier=big")
    [row], [call] = project.rows(), project.calls()
    assert (row["tier"], row["preset"], call["params"]["weight"]) == ("big", "big", 7)
    assert len(call["texts"][0]) > 150


def test_translate(project, monkeypatch):
    project.run("system.stages=true")
    job = f"job={project.rows()[0]['job'][:6]}"
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("fra frb frc frd frï\r\n\nx\ry".encode())))
    assert project.bench("translate", job).out == "ena enb enc end enï\n\nx\ry\n"
    project.write("in.txt", ["fra frb frc frd fri"])
    assert project.bench("translate", job, "stage=rough", "input=in.txt", "output=out.txt").status == 0
    assert (project.root / "out.txt").read_text() == "ena enb enc end fri\n"
    assert "did you mean 'rough'?" in project.bench("translate", job, "stage=ruogh").err
    assert "no job" in project.bench("translate", "job=zz").err
    project.write("toy/toy.py", "raise SystemExit('broken')")
    finished = project.bench("translate", job, "input=in.txt", "output=out.txt")
    assert finished.status == 1 and "have changed" in finished.err and "broken" in finished.err
    assert (project.root / "out.txt").read_text() == "ena enb enc end fri\n"


def test_score(project):
    project.write("upper.en", [en.upper() for _, en in project.test])
    words = ["score", "hyp=test.en,upper.en", "ref=test.en", "format=json"]
    same, upper = json.loads(project.bench(*words).out)
    assert (same["hyp"], same["bleu"], same["chrf"]) == ("test.en", pytest.approx(100), 100) and upper[
        "bleu"
    ] < 5
    _, upper = json.loads(project.bench(*words, "lowercase=true", "tokenize=intl").out)
    assert round(upper["bleu"]) == 100 and "tok:intl" in upper["bleu_signature"]
    assert "100.00" in project.bench(*words[:3]).out
    finished = project.bench("score", "hyp=test.en", "ref=train.en")
    assert finished.status == 2 and "12 lines" in finished.err


def test_list_and_data(project):
    listing = project.bench("list").out
    assert all(name in listing for name in ("smoke", "copy", "ru-en/different-domain/manuals+games"))
    assert "not fetched" in project.bench("data", "suite=smoke").out
    project.suite(corpus={"held_out": {"dev": 0}})
    described = project.bench("data", "suite=suite.yaml", "fetch=true").out
    assert "fr-en/disjoint/parl 100 700 100 700 0 12 0 0" in " ".join(described.split())
    assert "preparing" not in project.run().err


def test_python_does_what_the_command_does(project):
    settings = api.RunSettings(suite=project.root / "suite.yaml", system=["toy"], params={"weight": 3})
    assert [(job.cell, job.seed) for job in api.list_jobs(settings)] == [("fr-en/disjoint/parl", 1)]
    [row] = api.run_suite(settings)
    assert [row] == api.load_results() and row.stats["weight"] == 3
    assert api.translate_lines(row.job, ["frba"]) == ["enba"]
    assert api.write_report(to="site").read_text().count("fr-en/disjoint/parl") > 1
    with pytest.raises(api.InputError, match="line break"):
        api.translate_lines(row.job, ["two\nlines"])


def test_translate_guards_its_files_and_compresses_by_name(project):
    project.run()
    job = f"job={project.rows()[0]['job']}"
    assert project.bench("translate", job, "input=test.fr", "output=out.gz").status == 0
    assert gzip.decompress((project.root / "out.gz").read_bytes()) == (project.root / "test.en").read_bytes()
    for word, cause in [
        ("output=test.fr", "overwrite"),
        ("output=toy", "a folder"),
        ("system=copy", "toy's"),
    ]:
        finished = project.bench("translate", job, "input=test.fr", word)
        assert finished.status == 2 and cause in finished.err


def test_score_warns_of_a_misleading_score(project):
    project.write("split.en", [en.replace(".", " .") for _, en in project.test])
    assert "split.en: the output looks tokenised" in project.bench("score", "hyp=split.en", "ref=test.en").err


def test_a_blank_second_reference_does_not_waive_the_brevity_penalty():
    short, full = ["a b c d", "x"], ["a b c d e f g h i j k l", "x"]
    assert api.score(short, [full, ["", "x"]]).bleu == api.score(short, [full]).bleu < 25


def test_a_run_draws_the_report_again_only_if_it_would_differ(project, report):
    def drawn():
        return (report.folder / "index.html").stat().st_ino, sorted(report.files.iterdir())

    project.run()
    first = drawn()
    project.run()
    assert drawn() == first
    first[1][0].unlink()
    project.run()
    assert drawn()[1] == first[1]
    project.run("label=second")
    assert "toy (second)" in report.text()


def test_results_can_be_filtered_and_rows_name_their_texts(project):
    project.suite({}, {"condition": "parallel"})
    assert "it does not claim the protocol, and meets 1 of 5 steps" in project.run().err.splitlines()[0]
    project.run("label=broken", "system.fault=drop", "cells=*/parallel/*", status=1)

    def found(*words):
        rows = json.loads(project.bench("results", "format=json", *words).out)
        return [(row["label"], row["condition"]) for row in rows]

    assert (
        found("status=failed")
        == found("status=invalid-output")
        == found("label=broken")
        == [("broken", "parallel")]
    )
    assert found("system=toy", "cells=*/parallel/*", "status=ok,pending") == [(None, "parallel")]
    assert project.bench("results", "status=timeout").out == "No job matches.\n"
    for word in ("system=tyo", "cells=de-*", "status=done", "label=x"):
        assert project.bench("results", word).status == 2
    for row in project.rows():
        texts = [(project.root / "runs" / name).read_text() for name in (row["source"], *row["references"])]
        assert texts == [(project.root / name).read_text() for name in ("test.fr", "test.en")]


def test_a_suite_that_claims_the_protocol_gets_a_line_for_each_step(project):
    project.suite(protocol=True)
    assert project.run("dry_run=true").err.count("NOT MET") == 4
