"""Suites that name the wrong files, where only the text can tell."""

import shutil

import pytest


def warnings(project):
    project.run("system=copy", "seeds=1")
    return " ".join(project.rows()[0]["warnings"])


def test_a_sound_suite_draws_no_warning(project):
    project.suite({"dictionary": "extracted"})
    assert warnings(project) == ""


@pytest.mark.parametrize(
    "cell", [{"extra_target": "again"}, {"condition": "different-domain", "target_corpus": "again"}]
)
def test_target_text_that_translates_the_source(project, cell):
    shutil.copy("train.en", "again.en")
    project.suite(cell, corpora={"again": {"files": {"en": "again.en"}}})
    assert "have their translation on the target side" in warnings(project)


def test_a_dev_set_that_is_the_test(project):
    project.suite({"dev": "twin"}, tests={"twin": {"files": project.files("test")}})
    assert "12 lines of the dev set 'twin' are in the test 'news'" in warnings(project)


def test_a_dev_dictionary_that_is_the_test_dictionary(project):
    project.write("words.tsv", ["frba\tenba", "frca\tenca"])
    project.suite({"dictionary": {"test": "words.tsv", "dev": "words.tsv"}})
    assert "2 words are in both the dev and the test dictionary" in warnings(project)


def test_a_reversed_dictionary(project):
    project.write("words.tsv", ["enba\tfrba", "enca\tfrca"])
    project.suite({"dictionary": "words.tsv"})
    assert "looks reversed" in warnings(project)


def test_a_test_with_one_text_for_both_languages(project):
    shutil.copy("test.fr", "test.en")
    assert "test 'news' has the same text in fr and en" in warnings(project)
