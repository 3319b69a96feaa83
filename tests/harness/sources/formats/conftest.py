import pytest

from umtbench.sources.document_ids import read_with_documents
from umtbench.sources.formats.request import Side
from umtbench.sources.language_files import LanguageFiles
from umtbench.sources.textfile import TextFile


class Files:
    def __init__(self, folder):
        self._folder = folder

    def write(self, name, content):
        (self._folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def lines(self, name, wanted=None, role="corpus", **keys):
        return list(TextFile(file=name, **keys).lines(Side(wanted, role, ("fr", "en"))))

    def test(self, source, *references, pair=("fr", "en")):
        """The rows of a test, each after its document. A file is its name, or its keys."""
        sides = [
            Side(pair[0], "source", pair),
            *[Side(pair[1], "reference", pair)] * len(references or [source]),
        ]
        given = map(TextFile.model_validate, [source, *(references or [source])])
        files = [LanguageFiles((file,), side) for file, side in zip(given, sides, strict=True)]
        return list(read_with_documents(files, None).rows)

    def rows(self, *files, **options):
        return [row for _, row in self.test(*files, **options)]


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Files(tmp_path)
