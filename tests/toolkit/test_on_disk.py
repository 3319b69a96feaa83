"""Working in blocks, buckets and mapped files gives the same result as working in memory."""

from collections import Counter
from dataclasses import astuple

import numpy as np
import pytest
from tests.toolkit.defaults import defaults

from umtkit import _native, files, ngrams, ragged, spool
from umtkit.errors import ToolkitError
from umtkit.ragged import Ragged
from umtkit.smt import training
from umtkit.smt.decoder import SearchSettings, Translator
from umtkit.smt.kneser_ney import LanguageModelSettings, kneser_ney
from umtkit.smt.phrase_table import PhraseTable
from umtkit.text import encoding
from umtkit.text.preprocess import Bitext, TextSettings, clean_and_split, tokenize
from umtkit.unsupervised.joint_table import joint_table
from umtkit.unsupervised.phrase2vec import EmbeddingSettings, train_embeddings


def shrink(monkeypatch):
    for module, name, size in [
        (ragged, "BLOCK_VALUES", 97),
        (spool, "SMALL_BYTES", 64),
        (ngrams, "_BUCKET_TOKENS", 500),
        (training, "_BUCKET_OCCURRENCES", 300),
        (encoding, "_BLOCK_LINES", 7),
        (encoding, "_MAX_CHUNKS", 5),
    ]:
        monkeypatch.setattr(module, name, size)


def flat(value):
    return [flat(part) for part in value] if isinstance(value, tuple) else value.tolist()


def pipeline(threads):
    random = np.random.default_rng(0)
    rows = [random.zipf(1.5, random.integers(12)) % 30 for _ in range(300)]
    source, target = ([" ".join(f"{side}{word}" for word in row) for row in rows] for side in "Fe")
    text = tokenize("fr", source, "en", target, defaults(TextSettings))
    mono = clean_and_split("en", text.target, defaults(TextSettings), 10, seed=1)
    embeddings = train_embeddings(
        mono.train, defaults(EmbeddingSettings, dimensions=4, epochs=1, min_count=3), seed=1
    )
    forward, backward = (
        training.train_table(
            Bitext(*sides).cleaned(defaults(TextSettings)), defaults(training.PhraseSettings), threads
        )
        for sides in ((text.source, text.target), (text.target, text.source))
    )
    table = joint_table(forward, backward, 3)
    translator = Translator.untuned(table, kneser_ney(mono.train, defaults(LanguageModelSettings)))
    output = translator.translate(text.source, defaults(SearchSettings, pop_limit=10), threads)
    return [flat(astuple(value)) for value in (text.source, mono, embeddings, forward, table, output)]


@pytest.mark.parametrize("threads", [1, 3])
def test_no_result_depends_on_the_size_of_a_block(monkeypatch, threads):
    whole = pipeline(1)
    shrink(monkeypatch)
    assert pipeline(threads) == whole


def test_frequent_ngrams_equal_plain_counts(monkeypatch):
    shrink(monkeypatch)
    random = np.random.default_rng(0)
    rows = [random.integers(-1, 5, random.integers(9)).tolist() for _ in range(500)]
    plain = Counter(
        a * 25 + b * 5 + c
        for row in rows
        for a, b, c in zip(row, row[1:], row[2:], strict=False)
        if min(a, b, c) >= 0
    )
    keys, counts = ngrams.frequent_ngrams(Ragged.from_rows(rows), 3, 5, min_count=6)
    assert list(zip(keys, counts, strict=True)) == sorted(item for item in plain.items() if item[1] >= 6)


def test_ngrams_whose_keys_would_overflow_are_refused():
    with pytest.raises(ToolkitError, match="3-grams of 2,097,152 words"):
        ngrams.ngram_keys(Ragged.from_rows([[3, 4, 5]]), 3, words=2**21)


def test_every_entry_of_a_table_is_found_and_no_other():
    sources, targets = (Ragged.from_rows([n, n % 7] for n in range(first, first + 3000)) for first in (3, 9))
    scores = np.zeros((3000, 4), np.float32)
    table = PhraseTable.of(sources, np.arange(3001), targets, scores, scores[:, :0])
    assert list(table.targets[_native.find_entries(table, sources, targets)]) == list(targets)
    assert set(_native.find_entries(table, Ragged(sources.values + 1, sources.offsets), targets)) == {-1}


def test_stored_arrays_are_mapped_and_storing_them_again_copies_nothing(tmp_path):
    text = Ragged.from_lengths(np.arange(400_000), np.full(1000, 400))
    files.write_arrays(tmp_path / "first", text)
    mapped = files.read_arrays(tmp_path / "first", Ragged)
    assert isinstance(mapped.values.base, np.memmap)
    for name, value in (("whole", mapped), ("part", mapped[:900]), ("first", mapped[1:])):
        files.write_arrays(tmp_path / name, value)
        assert list(files.read_arrays(tmp_path / name, Ragged)) == list(value)
        if name == "whole":
            assert (tmp_path / "whole" / "values.npy").samefile(tmp_path / "first" / "values.npy")


@pytest.mark.parametrize("mode", ["r", "c"])
def test_releasing_a_mapped_array_changes_no_value(tmp_path, mode):
    np.save(tmp_path / "numbers.npy", np.arange(10_000))
    numbers = np.load(tmp_path / "numbers.npy", mmap_mode=mode)
    if mode == "c":
        numbers += 1
    expected = numbers.tolist()
    spool.release(numbers)
    assert numbers.tolist() == expected
