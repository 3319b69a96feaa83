"""`score` and `translate` take the keys that a suite takes."""

import json
import os

import pytest


@pytest.fixture
def records(project):
    return project.write(
        "a, b.jsonl", [json.dumps({"translation": {"fr": f, "en": e}}) for f, e in project.test]
    )


def test_score_takes_paths_and_mappings_in_one_list(project, records):
    project.write("pairs.tsv", ["\t".join(pair) for pair in project.test])
    outputs = "hyp={file: pairs.tsv, column: 2},test.fr, {file: pairs.tsv, column: 1},a, b.jsonl"
    finished = project.bench("score", outputs, "ref={file: 'a, b.jsonl', language: en}", "format=json")
    scores = {each["hyp"]: round(each["chrf"]) for each in json.loads(finished.out)}
    assert list(scores) == ["pairs.tsv [2]", "test.fr", "pairs.tsv [1]", "a, b.jsonl"]
    assert (
        scores["pairs.tsv [2]"] == scores["a, b.jsonl"] == 100 > scores["test.fr"] == scores["pairs.tsv [1]"]
    )


def test_score_asks_for_the_language_of_a_file_that_has_two(project, records):
    assert "language=CODE" in project.bench("score", "hyp=test.en", f"ref={records}").err
    assert "100.00" in project.bench("score", "hyp=test.en", f"ref={records}", "language=en").out


def test_score_reads_a_pipe(project):
    reader, writer = os.pipe()
    with os.fdopen(writer, "wb") as stream:
        stream.write((project.root / "test.en").read_bytes())
    assert "100.00" in project.bench("score", f"hyp=/dev/fd/{reader}", "ref=test.en").out
    os.close(reader)


def test_translate_reads_the_jobs_source_language(project, records):
    project.run("system=copy")
    job = f"job={project.rows()[0]['job']}"
    assert project.bench("translate", job, f"input={records}").out == (project.root / "test.fr").read_text()
    project.write("table.txt", ["1\te\u0301\u200f", "2\tb"])
    assert "looks like a table" in project.bench("translate", job, "input=table.txt").err
    assert project.bench("translate", job, "input={file: table.txt, column: 2}").out == "é\nb\n"


def test_a_pair_is_not_taken_for_a_language_with_its_region(project, records):
    assert "as language=en" in project.bench("score", "hyp=test.en", f"ref={records}", "language=fr-en").err
    for code in ("pt-br", "zh-tw", "en-gb", "fr-CA"):
        assert project.bench("score", "hyp=test.en", "ref=test.en", f"language={code}").status == 0


def test_score_reads_two_columns_of_one_download(project, web):
    web.files["/pairs.tsv"] = "".join(f"{n} is a number.\t{n} is a number.\n" for n in range(2000)).encode()
    hyp, ref = (f"{{url: '{web.url}/pairs.tsv', column: {column}}}" for column in (1, 2))
    assert "100.00" in project.bench("score", f"hyp={hyp}", f"ref={ref}").out
