"""Metrics are added to finished jobs, run once for each output, and run again when they change."""

import shutil

import pytest

POOR = "system.fault=deciphers-4"  # It leaves three words of one line, and two of the next.


@pytest.fixture(autouse=True)
def misses(project):
    project.metric()


def work(project):
    return [len(project.calls(command)) for command in ("train", "translate", "score")]


def value(project, **wanted):
    [row] = project.rows(final=True, **wanted)
    return row["metrics"]["misses"]


def double_the_scores(project):
    script = project.root / "misses/score.py"
    script.write_text(script.read_text().replace('f"{score}', 'f"{2 * score}'))


def test_adding_a_metric_translates_nothing_and_repeating_it_scores_nothing(project):
    project.run(POOR, "system.stages=true")
    [job] = {row["job"] for row in project.rows()}
    finished = project.run(POOR, "system.stages=true", "metrics=chrf++,./misses")
    assert work(project) == [1, 2, 2]  # The two stages give the same output, and the other is the floor's.
    assert [row["metrics"]["misses"] for row in project.rows(job=job, test="news")] == [2.5, 2.5]
    assert "chrF++" in finished.out and "misses: lower is better" in finished.out

    shutil.rmtree(project.root / "runs/scores")
    project.run(POOR, "system.stages=true", "metrics=./misses")
    project.run(POOR, "system.stages=true")
    assert project.rows(final=True)[0]["metrics"].keys() == {"chrf++", "misses"}
    assert work(project) == [1, 2, 3]  # Without its cache, a run tries the metric on the floor again.


def test_an_edited_metric_scores_every_result_that_has_it_again(project):
    project.run(POOR, "label=first", "metrics=./misses")
    project.run(POOR, "label=never")
    double_the_scores(project)
    project.run(POOR, "label=second", "metrics=./misses")
    assert value(project, label="first") == value(project, label="second") == 5
    assert project.rows(label="never")[0]["metrics"] == {}


def test_a_change_to_an_outside_file_that_the_metric_reads_scores_again(project):
    weight, script = project.write("elsewhere/weight", "1"), project.root / "misses/score.py"
    script.write_text(
        f"w = int(open({str(weight)!r}).read())\n" + script.read_text().replace('f"{score}', 'f"{w * score}')
    )
    project.run(POOR, "metrics=./misses")
    weight.write_text("3")
    project.run(POOR, "metrics=./misses")
    assert value(project) == 7.5 and work(project)[:2] == [1, 1]


def test_two_metrics_of_one_name_are_never_compared(project, report):
    project.run(POOR, "label=first", "metrics=./misses")
    shutil.copytree(project.root / "misses", project.root / "other")
    project.write("other/more.py", "")
    project.run(POOR, "label=second", "metrics=./other")
    [rows] = report.tables("Scores")
    columns = [name for name in rows[0] if name.startswith("misses (version")]
    assert sorted([row[name] == "n/a" for name in columns] for row in rows) == [[False, True], [True, False]]
    assert "Paired tests, misses" not in report.text()


def test_a_broken_metric_stops_a_run_before_training(project):
    project.write("misses/score.py", "raise SystemExit('no weights')")
    assert "no weights" in project.refused("metrics=./misses")


def test_a_metric_that_fails_on_one_output_is_shown_and_tried_again(project):
    script, switch = project.root / "misses/score.py", project.write("calls.jsonl.broken", "")
    check = "assert output == source or os.system('test -e \"$TOY_CALLS.broken\"')\nscores = "
    script.write_text(script.read_text().replace("scores = ", check))
    finished = project.run(POOR, "metrics=./misses", status=1)
    [row] = project.rows()
    assert (row["status"], row["metrics"]) == ("ok", {"misses": None}) and row["bleu"] > 0
    assert "the metric misses failed" in row["warnings"][0] and "a metric failed on 1 job" in finished.err
    switch.unlink()
    project.run(POOR, "metrics=./misses")
    assert value(project) == 2.5 and project.rows()[0]["warnings"] == [] and work(project)[:2] == [1, 1]


def test_a_suite_names_metrics_beside_its_file_and_its_headline_leads_the_tables(
    project, report, monkeypatch
):
    project.suite(metrics=["chrf++", "./misses"], metric="misses")
    project.run(POOR, "label=poor")
    (project.root / "deep").mkdir()
    monkeypatch.chdir(project.root / "deep")
    project.run("suite=../suite.yaml", "system=../toy", "out=../runs")
    monkeypatch.chdir(project.root)
    assert list(report.tables("Scores")[0][0])[1:4] == ["misses", "BLEU", "chrF"]
    rows = {row["System"]: row for row in report.tables("Datasets")[0]}
    assert rows["toy (poor)"]["parl"].startswith("2.50 ±") and rows["toy"]["Floor"] == "7.00"
    assert project.bench("results").out.splitlines()[1].split()[5:9] == ["misses", "BLEU", "chrF", "chrF++"]

    assert project.bench("report", "metric=chrf++").status == 0
    assert report.tables("Datasets")[0][0]["parl"].startswith("100.0") and "Mean chrF++" in report.text()
    finished = project.bench("results", "metric=comet")
    assert finished.status == 2 and "with metrics=comet" in finished.err
