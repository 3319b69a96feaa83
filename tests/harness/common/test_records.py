import pytest

from umtbench.common.records import Record


class Note(Record):
    text: str


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_record_that_an_editor_saved_again_still_opens(tmp_path, encoding):
    path = tmp_path / "note.json"
    Note(text="é").save(path)
    path.write_text(path.read_text("utf-8"), encoding, newline="\r\n")
    assert Note.load(path) == Note(text="é")
