import json
from pathlib import Path

import numpy as np
import pytest
from ruamel.yaml import YAML

from umtkit import files
from umtkit.contract.job import JobArguments
from umtkit.prompting.material import Material, stored_seed
from umtkit.stages import cooc_teaching, teaching
from umtkit.stages.cooc_defaults import COOC_DEFAULTS
from umtkit.stats import JobStats, collecting

CIPHER = str.maketrans("abcdefghijklm", "nopqrstuvwxyz")


@pytest.fixture
def train(tmp_path):
    """Returns the model's folder and the stats. All calls share one cache."""
    (tmp_path / "cache").mkdir()

    def run(name, source=(), target=(), seed=1, **params):
        paths = {key: tmp_path / key for key in ("src", "trg", "params", "cache")}
        files.write_lines(paths["src"], source)
        files.write_lines(paths["trg"], target)
        paths["params"].write_text(json.dumps({"examples": 0, "words": 0} | params))
        stats = JobStats()
        with collecting(stats):
            teaching.train(JobArguments(tmp_path / name, paths, "xx", "yy", seed, 1, "cpu", "", "", stats))
        return tmp_path / name, stats

    return run


def content(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_an_untaught_model_has_the_seed_only_if_it_samples(train):
    first, stats = train("first", ["a"], ["b"])
    assert content(first) == content(train("second", ["c"], ["d"], seed=2, temperature=0.0)[0])
    assert (stored_seed(first), Material.load(first)) == (None, Material())
    assert "does not affect the score" in stats.notes[0]
    assert stored_seed(train("sampling", seed=7, temperature=0.5)[0]) == 7


def test_raw_lines_and_right_words_are_mined_once(train, monkeypatch):
    random = np.random.default_rng(0)
    words = ["".join(random.choice(list("abcdefghijklm"), 5)) for _ in range(120)]
    successors = random.integers(len(words), size=(len(words), 3))
    # The first 50 words are the same in both languages.
    lexicon = {word: word if rank < 50 else word.translate(CIPHER) for rank, word in enumerate(words)}
    pairs = set()
    while len(pairs) < 400:
        path = [random.integers(len(words))]
        while len(path) < 9:
            path.append(random.choice(successors[path[-1]]))
        line = [words[word] for word in path]
        pairs.add((f"« {'  '.join(line)} » !", f'"{" ".join(map(lexicon.get, line))}"!'))
    texts = sorted(source for source, _ in pairs), sorted((target for _, target in pairs), reverse=True)

    first, stats = train("first", *texts, examples=1)
    material = Material.load(first)
    assert stats.figures["example_pairs"] == len(material.pairs) > 200
    assert len(set(material.pairs) & pairs) > 0.95 * len(material.pairs)
    assert len(material.words) > 10
    assert sum(lexicon[word] == other for word, other in material.words.items()) > 0.9 * len(material.words)
    counts = [" ".join(texts[0]).split().count(word) for word in material.words]
    assert counts == sorted(counts)
    assert not any("similar lines" in note for note in stats.notes)

    monkeypatch.delattr(cooc_teaching, "mine_material")
    assert content(train("second", *texts, seed=2, examples=3, words=2)[0]) == content(first)


def test_a_text_with_few_pairs_gets_a_note(train, tmp_path):
    Material([("a", "b")], searched=100).save(tmp_path / "cache")
    notes = " ".join(train("model", examples=1, words=1)[1].notes)
    assert "Only 1 of 100 lines were paired" in notes
    assert "No word has a confident translation" in notes


@pytest.mark.parametrize(
    ("source", "target", "is_good"),
    [
        ("Page २० : fin", "Page 20: end", True),
        ("Page 2 : fin", "Page 3: end", False),
        ("« SUM »", '"Sum"', False),
    ],
)
def test_an_example_neither_copies_nor_changes_a_number(source, target, is_good):
    assert cooc_teaching.is_good_example(source, target) == is_good


def test_the_mining_has_the_defaults_of_cooc():
    manifest = YAML(typ="safe").load(Path(__file__).parents[3] / "systems/cooc/system.yaml")
    of_training = {
        key: value for key, value in manifest["params"].items() if key not in manifest["translate_params"]
    }
    assert of_training == COOC_DEFAULTS
