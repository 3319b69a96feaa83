"""Mistakes in a suite that only its text reveals, such as naming the wrong files."""

import shutil

import pytest


def warnings(project):
    project.run("system=copy", "seeds=1")
    return " ".join(project.rows()[0]["warnings"])


def test_a_correct_suite_gets_no_warning(project):
    project.suite({"dictionary": "extracted"})
    assert warnings(project) == ""


@pytest.mark.parametrize(
    "cell", [{"extra_target": "again"}, {"condition": "different-domain", "target_corpus": "again"}]
)
def test_target_text_that_translates_the_source_gets_a_warning(project, cell):
    shutil.copy("train.en", "again.en")
    project.suite(cell, corpora={"again": {"files": {"en": "again.en"}}})
    assert "have their translation on the target side" in warnings(project)


def test_a_dev_set_that_is_the_test_gets_a_warning(project):
    project.suite({"dev": "same"}, tests={"same": {"files": project.files("test")}})
    assert "12 lines of the dev set 'same' are in the test 'news'" in warnings(project)


def test_a_dev_dictionary_that_is_the_test_dictionary_gets_a_warning(project):
    project.write("words.tsv", ["frba\tenba", "frca\tenca"])
    project.suite({"dictionary": {"test": "words.tsv", "dev": "words.tsv"}})
    assert "2 words are in both the dev and the test dictionary" in warnings(project)


def test_a_reversed_dictionary_gets_a_warning(project):
    project.write("words.tsv", ["enba\tfrba", "enca\tfrca"])
    project.suite({"dictionary": "words.tsv"})
    assert "looks reversed" in warnings(project)


def test_a_test_with_one_text_for_both_languages_gets_a_warning(project):
    shutil.copy("test.fr", "test.en")
    assert "test 'news' has the same text in fr and en" in warnings(project)


@pytest.mark.parametrize("condition", ["parallel", "disjoint"])
def test_a_parallel_corpus_with_one_text_for_both_languages_is_refused(project, condition):
    project.write("train.en", [f" {fr}" for fr, _ in reversed(project.train)])
    project.suite({"condition": condition})
    assert "corpus 'parl' has the same text in en and fr" in project.refused()


@pytest.mark.parametrize("budgets", [None, {"fr": 70}, {"en": 70}])
@pytest.mark.parametrize(
    "cell",
    [
        {"condition": "monolingual", "corpus": "web"},
        {"condition": "different-domain", "target_corpus": "web"},
    ],
)
def test_a_cell_with_one_text_for_both_languages_is_refused(project, cell, budgets):
    shutil.copy("train.fr", "web.en")
    project.suite(cell, corpora={"web": {"files": {"fr": "train.fr", "en": "web.en"}, "max_tokens": budgets}})
    assert "and the 'en' side of 'web' are the same text" in project.refused()


def test_close_languages_may_share_most_lines(project):
    for name, pairs in (("train", project.train), ("test", project.test)):
        project.write(f"{name}.en", [fr if n % 10 else en for n, (fr, en) in enumerate(pairs)])
    project.run("system=copy", "seeds=1")
    assert project.rows()[0]["bleu"] > 80


def test_swapped_files_of_one_script_are_reported_by_every_command(project):
    project.suite(corpus={"files": {"fr": "train.en", "en": "train.fr"}})
    assert "'news' has its languages the other way round" in warnings(project)
    for words in (["fetch=true"], ["export", "to=splits"]):
        assert "the other way round" in project.bench("data", *words, "suite=suite.yaml").err


def test_a_column_of_numbers_is_reported(project):
    project.write("train.fr", list(map(str, range(200))))
    assert "the 'fr' side of the training text has no letters" in warnings(project)


def test_swapped_files_of_two_scripts_get_a_warning(project):
    for name in ("train", "test"):
        russian = (project.root / f"{name}.fr").read_text().translate(str.maketrans("frbcdgkl", "фрбцдгкл"))
        project.write(f"{name}.ru", russian)
    tests = {"news": {"files": {"ru": "test.ru", "en": "test.en"}}}
    project.suite({"pair": "ru-en"}, corpus={"files": {"ru": "train.ru", "en": "train.en"}}, tests=tests)
    assert warnings(project) == ""
    project.suite({"pair": "ru-en"}, corpus={"files": {"ru": "train.en", "en": "train.ru"}}, tests=tests)
    assert "'ru' side of the training text is 100% in the script Latn, not Cyrl" in warnings(project)


@pytest.mark.parametrize(("letters", "is_warned"), [("frbcdgkl", False), ("фрбцдгкл", True)])
def test_an_unknown_language_code_gets_a_warning_if_the_scripts_differ(project, letters, is_warned):
    project.write("train.xx", [fr.translate(str.maketrans("frbcdgkl", letters)) for fr, _ in project.train])
    project.suite({"pair": "xx-en", "test": None}, corpus={"files": {"xx": "train.xx", "en": "train.en"}})
    finished = project.bench("data", "suite=suite.yaml", "fetch=true")
    assert finished.status == 0
    assert ("write the language as xx-" in finished.err) == ("xx-Cyrl" in finished.err) == is_warned


@pytest.mark.parametrize("command", ["sh run.sh {input} {output}", "./run.sh {input} {output}"])
@pytest.mark.parametrize(
    ("script", "cause"),
    [("#!/bin/sh\r\ncp $1 $2\r\n", "CRLF line ends"), ("\ufeff#!/bin/sh\n", "a byte-order mark")],
)
def test_a_shell_script_saved_on_windows_is_refused(project, command, script, cause):
    project.write("toy/run.sh", script).chmod(0o755)
    project.manifest(translate=command)
    assert f"run.sh has {cause}" in project.refused()


def test_a_no_break_space_in_yaml_is_refused(project):
    project.write("toy/system.yaml", ["name:\u00a0toy", "supervision: none"])
    assert "no-break spaces" in project.refused()


def test_a_system_of_the_same_name_from_another_folder_supersedes_the_first(project):
    project.run()
    project.manifest("moved")
    assert "supersedes" not in project.run("system=moved").err
    project.write("toy/extra.txt", "other code")
    assert f"supersedes the results of toy from {project.root / 'moved'}" in project.run().err
