"""Cells with different BLEU signatures share a section, and their scores are never compared."""

import re
from itertools import groupby

from lxml import etree

TWO_REFERENCES = {"twice": {"files": {"fr": "test.fr", "en": ["test.en", "test.en"]}}}


def test_a_finished_run_is_one_section_that_names_each_signature(project, report):
    project.draw_charts()
    cells = [{"low_resource": True}, {"condition": "parallel", "test": "twice", "low_resource": True}]
    project.suite(*({**cell, "dictionary": "extracted"} for cell in cells), tests=TWO_REFERENCES)
    project.run("seeds=2")
    assert len(report.page().xpath("//article")) == 1
    assert report.row("Verdicts")["Low-resource pairs"].startswith("Beats copying no ceiling")
    assert not re.search("Incomplete|of 2 unsupervised cells run|earlier data", report.text())
    assert not any(row["earlier_data"] for row in project.rows())

    wanted = {"fr-en/disjoint/parl": "nrefs:1", "fr-en/parallel/parl": "nrefs:2"}
    for name in ("scores", "toy-by-stage"):
        assert {row["Cell"]: row["Signature"] for row in report.csv(name)} == wanted
    assert report.csv("gain-over-the-floor")[-1] == {"System": "Signature"} | wanted
    assert {row["Test"]: row["Signature"] for row in report.csv("data-conditions")} == {
        "news": "nrefs:1",
        "twice": "nrefs:2",
    }
    for signature in {row["bleu_signature"] for row in project.rows(final=True)}:
        assert signature in (report.files / "scores.md").read_text().replace("\\|", "|")
        chart = etree.parse(report.files / f"toy-bli-against-final-bleu-nrefs-{signature[6]}-figure.svg")
        assert signature in "".join(chart.getroot().itertext())
    for form in ("table", "markdown", "latex"):
        shown = project.bench("results", f"format={form}").out
        order = ["disjoint", "nrefs:1", "parallel", "nrefs:2"]
        if form == "latex":
            order = ["nrefs:1", "disjoint", "nrefs:2", "parallel"]
        # LaTeX repeats the cells' names in each part of a wide table.
        assert [word for word, _ in groupby(re.findall(r"disjoint|parallel|nrefs:\d", shown))] == order
    verdict = project.bench("gate", "baseline=runs", "candidate=runs").out
    assert dict(re.findall(r"(nrefs:\d)\S+ in ([\w/-]+)", verdict)) == {v: k for k, v in wanted.items()}


def test_nothing_is_compared_across_signatures_on_one_test(project, report):
    project.supervised_system()
    project.suite({"condition": "supervised"}, {"condition": "parallel"}, {"tokenize": "char"})
    project.run("system=toy,sup", "seeds=1")
    project.run("label=other", "seeds=1")
    [rows] = report.tables("Data conditions")
    shown = {
        row["Signature"]: [row[name].split()[0] for name in ("Supervised", "Parallel", "Disjoint")]
        for row in rows
    }
    assert shown == {"tok:13a": ["100.0", "100.0", "n/a"], "tok:char": ["n/a", "n/a", "100.0"]}
    [ceiling] = [row for row in report.csv("gain-over-the-floor") if row["System"] == "Ceiling"]
    assert ceiling["fr-en/disjoint/parl"] == "n/a" != ceiling["fr-en/parallel/parl"]
    findings = [row["Finding"] for row in report.csv("the-paper-s-findings")]
    assert findings == ["On parallel text, unsupervised comes near supervised"]
    tests = report.tables("Paired tests")
    assert [{row["Signature"] for row in rows} for rows in tests] == [{"tok:13a"}, {"tok:char"}]


def test_a_cell_whose_signature_changed_gets_two_sections(project, report):
    project.run("label=before", "seeds=1")
    project.suite(tokenize="char")
    project.run("seeds=1")
    assert [[row["System"] for row in rows] for rows in report.tables("Scores")] == [
        ["toy"],
        ["toy (before)"],
    ]
    assert {row["label"]: row["earlier_data"] for row in project.rows()} == {None: False, "before": True}


def test_a_sweep_has_a_study_for_each_signature(project, report):
    project.suite({}, {"condition": "parallel", "tokenize": "char"}, sweep={"axes": {"lines": [20, 40]}})
    project.run()
    assert len(report.page().xpath("//article")) == 1
    tables = report.tables("Every point")
    assert [{row["Signature"] for row in rows} for rows in tables] == [{"tok:13a"}, {"tok:char"}]
