"""What a model and the cache store is compressed, and comes back exactly."""

import shutil
from dataclasses import dataclass

import numpy as np
import pytest
from tests.toolkit.defaults import defaults

from umtkit import compressed, files, ragged
from umtkit.contract.compression import Compressor, read_compressed
from umtkit.errors import ToolkitError
from umtkit.fingerprint import fingerprint
from umtkit.ragged import Ragged
from umtkit.smt.phrase_table import PhraseTable
from umtkit.smt.training import PhraseSettings, train_table
from umtkit.text.preprocess import Bitext


@dataclass(frozen=True)
class Numbers:
    values: np.ndarray


@dataclass(frozen=True)
class Model:
    table: PhraseTable


@pytest.fixture
def stored(tmp_path):
    def write(value, name="folder"):
        Compressor(tmp_path / "store").write(tmp_path / name, value)
        return tmp_path / name

    return write


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(0)
    source = Ragged.from_rows(random.zipf(1.3, length) % 500 + 3 for length in random.integers(1, 20, 1000))
    bitext = Bitext(source, Ragged(source.values + 600, source.offsets))
    return train_table(bitext, defaults(PhraseSettings))


def size_of(folder):
    return sum(path.stat().st_size for path in folder.rglob("*.*"))


RANDOM = np.random.default_rng(0)
ARRAYS = {
    "floats": RANDOM.normal(size=(900, 7)).astype(np.float32),
    "halves": compressed.to_half_precision(RANDOM.normal(size=(900, 7)).astype(np.float32)),
    "extreme floats": np.array([-0.0, np.inf, -np.inf, np.nan, 1e38, 1e-45] * 500, np.float32),
    "doubles": RANDOM.random(3000),
    "by column": np.asfortranarray(RANDOM.integers(0, 70_000, (500, 9), np.int32)),
    "signed": RANDOM.integers(-5, 300, 3000, np.int32),
    "rising": np.cumsum(RANDOM.integers(0, 9, 3000)),
    "rising from the lowest": np.repeat(np.array([-(2**31), 2**31 - 1], np.int32), 1501),
    "hashes": RANDOM.integers(0, 2**64, 3000, np.uint64),
    "flags": RANDOM.random(5000) < 0.5,
    "small": np.arange(3),
    "empty": np.empty((0, 6), np.float32),
}


@pytest.mark.parametrize("name", ARRAYS)
def test_an_array_comes_back_exactly(stored, monkeypatch, name):
    monkeypatch.setattr(compressed, "BLOCK_VALUES", 1000)
    found = read_compressed(stored(Numbers(ARRAYS[name])), Numbers).values
    assert fingerprint(found) == fingerprint(ARRAYS[name])
    assert not found.flags.writeable


@pytest.mark.parametrize("part_entries", [2000, 2**20])
def test_an_extracted_table_comes_back_exactly_from_a_sixth_of_its_size(
    stored, table, tmp_path, monkeypatch, part_entries
):
    monkeypatch.setattr(ragged, "BLOCK_VALUES", part_entries)
    folder = stored(Model(table))
    assert fingerprint(read_compressed(folder, Model).table) == fingerprint(table)
    files.write_arrays(tmp_path / "plain", Model(table))
    assert size_of(folder) < size_of(tmp_path / "plain") / 6


@pytest.mark.parametrize("sources", [[], [[2**31 - 1] * 9, [0], [0, 0], [2**31 - 1] * 8]])
def test_any_table_comes_back_exactly(stored, sources):
    """One source has no entry, one target has no word, and the scores are not rounded."""
    first = np.array([0, 2, 2, 3, 5][: len(sources) + 1])
    targets = Ragged.from_rows([[5], [], [5, 6, 7], [5], [5, 6]][: first[-1]])
    scores = np.random.default_rng(0).normal(size=(len(targets), 3)).astype(np.float32)
    table = PhraseTable.of(Ragged.from_rows(sources), first, targets, scores, scores[:, :0])
    assert fingerprint(read_compressed(stored(Model(table)), Model).table) == fingerprint(table)


def test_equal_tables_share_a_file(stored, table):
    assert (stored(Model(table), "a") / "table.zst").samefile(stored(Model(table), "b") / "table.zst")


def test_a_folder_that_is_not_compressed_is_read_too(table, tmp_path):
    files.write_arrays(tmp_path / "plain", Model(table))
    assert fingerprint(read_compressed(tmp_path / "plain", Model).table) == fingerprint(table)


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-9], lambda data: data[:900] + b"\xff" * 9 + data[909:]]
)
def test_a_damaged_file_is_refused(stored, tmp_path, damage):
    folder = shutil.copytree(stored(Numbers(ARRAYS["doubles"])), tmp_path / "copy")
    (folder / "values.zst").write_bytes(damage((folder / "values.zst").read_bytes()))
    with pytest.raises(ToolkitError, match=r"values\.zst is damaged"):
        read_compressed(folder, Numbers)
