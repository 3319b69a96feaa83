import json

import duckdb
import pytest

from umtbench.common.errors import InputError


def write(files, *records):
    return files.write("a.jsonl", "".join(json.dumps(record) + "\n\n" for record in records))


@pytest.mark.parametrize(
    ("record", "keys"),
    [
        ({"id": "a7", "url": "https://example.org", "score": 0.5, "text": "A cat."}, {}),
        ({"fr": "Un chat.", "en": "A cat."}, {}),
        ({"sentence_fra_Latn": "Un chat.", "sentence_eng_Latn": "A cat."}, {}),
        ({"translation": {"en-US": "A US cat.", "en": "A cat."}}, {}),
        ({"translation": {"xx": "A cat."}}, {"column": "xx"}),
        ({"src": "Un chat.", "mt": "A\n  cat.\n"}, {"column": "mt"}),
        ({"refs": ["No.", "A cat."]}, {"column": "refs.1"}),
        ({"id": 1, "output": {"text": "A cat."}}, {}),
        ({"translation": {"language": ["fr", "en", "en"], "translation": ["Un chat.", "A cat.", "No."]}}, {}),
        ({"translation": {"fr": "Un chat.", "en": "A cat."}, "prediction": "No."}, {}),
        ("A cat.", {}),
    ],
)
def test_the_field_is_found(files, record, keys):
    assert files.lines(write(files, record), "en", **keys) == ["A cat."]


@pytest.mark.parametrize(
    ("record", "language", "keys", "cause"),
    [
        ({"translation": {"fr": "a", "en": "b"}}, None, {}, "has en, fr; say which language"),
        ({"translation": {"fr": "a", "de": "b"}}, "en", {}, "has no 'en' text: it has de, fr"),
        ({"fr": "a"}, "en", {}, "has no 'en' text"),
        ({"text": "a", "mt": "b"}, "en", {}, "has text in text, mt"),
        ({"text": "a"}, "en", {"column": "txt"}, "has no field 'txt'; it has text"),
        ({"text": "a"}, "en", {"column": 1}, "has named fields"),
        ({"text": ["a"]}, "en", {"column": "text"}, "which is not text"),
        ({"text": "a\0"}, "en", {}, "NUL"),
        ({"text": "\ud800"}, "en", {}, "line 1: not valid JSON Lines"),
        ({"en": {"0": "a", "1": "b"}}, "en", {}, "holds whole columns"),
        ([{"text": "a"}], "en", {}, "is not JSON Lines"),
    ],
)
def test_an_ambiguous_or_wrong_record_is_refused(files, record, language, keys, cause):
    with pytest.raises(InputError, match=cause):
        files.lines(write(files, record), language, **keys)


def test_a_missing_or_bad_record_keeps_its_place(files):
    files.write("a.jsonl", '{"en": null}\n{"en": "a"}\n{}\n{"en": \n{"en": "b"}\n')
    assert files.lines("a.jsonl", "en", drop_bad_lines=True) == ["", "a", "", "", "b"]


def test_parquet_keeps_the_order_of_its_row_groups_under_any_name(files, tmp_path):
    rows = "SELECT now() AS seen, MAP {'en': 'line ' || n} AS translation FROM range(5000) t(n)"
    duckdb.connect().execute(f"COPY ({rows}) TO 'a.parquet' (ROW_GROUP_SIZE 2048)")
    (tmp_path / "a.parquet").rename("en=[a]*.parquet")
    assert files.lines("en=[a]*.parquet", "en") == [f"line {n}" for n in range(5000)]


def test_the_first_record_may_lack_the_language(files):
    assert files.lines(write(files, {"id": 1, "fr": "a"}, {"id": 2, "fr": "b", "en": "c"}), "en") == ["", "c"]


@pytest.mark.parametrize(
    "records",
    [
        [{"translation": {"fr": "a", "en": "the reference"}, "prediction": "b"}],
        [{"fr": "a", "en": "the reference", "prediction": "b"}],
        [{"src": "a", "mt": ["b"]}],
        [{"src": "a"}],
        [{"model": "m", "choices": [{"message": {"content": "b"}}]}],
        [{"note": "a"}, {"note": "a", "mt": "b"}],
    ],
)
def test_an_output_is_never_taken_from_a_field_that_may_be_something_else(files, records):
    with pytest.raises(InputError, match="give the field to read"):
        files.lines(write(files, *records), "en", "output")


@pytest.mark.parametrize(
    ("record", "language"),
    [
        ({"id": "7", "text": "Teks."}, "id"),
        ({"id": "Teks.", "en": "Text."}, "id"),
        ({"id": "7", "Indonesian": "Teks.", "en": "Text."}, "id"),
        ({"mt": "Teks.", "en": "Text."}, "mt"),
    ],
)
def test_a_code_that_is_also_a_usual_name(files, record, language):
    assert files.lines(write(files, record), language) == ["Teks."]
