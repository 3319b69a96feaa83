"""Language models of large texts: the choice of estimator, the ARPA reader, and lmplz itself."""

import shutil

import numpy as np
import pytest
from tests.toolkit.defaults import defaults

from umtkit import files, memory
from umtkit.errors import ToolkitError
from umtkit.ragged import Ragged
from umtkit.smt import language_model
from umtkit.smt.arpa import read_arpa
from umtkit.smt.estimator import Estimator, EstimatorSettings
from umtkit.smt.kneser_ney import LanguageModelSettings, kneser_ney
from umtkit.stats import JobStats, collecting
from umtkit.vocabulary import Vocabulary

needs_lmplz = pytest.mark.skipif(not shutil.which("lmplz"), reason="KenLM's lmplz is not on PATH")
IDS_AS_WORDS = Vocabulary(map(str, range(3, 3000)))


def arpa_lines(model):
    return b"".join(model.arpa(IDS_AS_WORDS)).decode().splitlines()


def zipf_text(lines):
    """Ids with gaps, as in a vocabulary that two languages share, and some blank lines."""
    random = np.random.default_rng(1)
    rows = [3 + 2 * (random.zipf(1.3, random.integers(0, 12)) % 1400) for _ in range(lines)]
    # For its discounts, lmplz takes the plain count of the last n-gram of each order. Here that is 1 too.
    return Ragged.from_rows([*rows, [2999]])


def assert_same(model, expected):
    for name in ("ends", "prefix", "suffix", "word", "log_prob", "backoff"):
        np.testing.assert_allclose(getattr(model, name), getattr(expected, name), 0, 2e-5, strict=True)


def estimated(text, scratch=None, **settings):
    stats = JobStats()
    with collecting(stats):
        return Estimator(0, defaults(EstimatorSettings, **settings), 64, scratch).kneser_ney(text), stats


@pytest.fixture
def path_with(tmp_path, monkeypatch):
    """Replaces PATH by a folder that is empty, or that holds this shell script as `lmplz`."""

    def make(script=None):
        folder = tmp_path / "bin"
        folder.mkdir(exist_ok=True)
        monkeypatch.setenv("PATH", str(folder))
        if script:
            (folder / "lmplz").write_text(f"#!/bin/sh\n{script}\n")
            (folder / "lmplz").chmod(0o755)

    return make


@pytest.mark.parametrize(("order", "prune"), [(1, 0), (2, 0), (5, 0), (5, 1), (10, 50)])
def test_the_reader_round_trips_the_writer_in_any_order_of_lines(tmp_path, monkeypatch, order, prune):
    model = kneser_ney(zipf_text(300), defaults(LanguageModelSettings, order=order, prune=prune))
    whole = arpa_lines(model)
    monkeypatch.setattr(language_model, "BLOCK", 97)
    assert arpa_lines(model) == whole

    header, *sections = (section.split("\n") for section in "\n".join(whole).split("\n\n"))
    random = np.random.default_rng(0)
    shuffled = [line for title, *rows in sections for line in ("", title, *random.permutation(rows))]
    files.write_lines(tmp_path / "arpa", header + shuffled)
    assert_same(read_arpa(tmp_path / "arpa"), model)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: "", r"expected \\data\\, not the end of the file"),
        (lambda text: text[: text.index("\t3 4 5")], "ends among the 3-grams"),
        (lambda text: text.replace("\\end\\", ""), r"expected \\end\\"),
        (lambda text: text.replace("ngram 3=3", "ngram 3=2"), r"expected \\end\\"),
        (lambda text: text.replace("\t3 4 5", "\t5 4 5"), "whose prefix or suffix it lacks"),
        (lambda text: text.replace("\t3 4 5", "\t3 4 3"), "whose prefix or suffix it lacks"),
        (lambda text: text.replace("\t3 4 5", "\t3 4 cat"), "cat"),
        (lambda text: text.replace("ngram 3=3", "ngram 3=3000000000"), "raise lm_prune"),
    ],
)
def test_a_damaged_arpa_file_is_refused(tmp_path, damage, message):
    model = kneser_ney(Ragged.from_rows([[3, 4, 5]]), defaults(LanguageModelSettings, order=3, prune=0))
    (tmp_path / "arpa").write_text(damage("\n".join(arpa_lines(model))))
    with pytest.raises(ToolkitError, match=message):
        read_arpa(tmp_path / "arpa")


@pytest.fixture
def cgroups(tmp_path, monkeypatch):
    """Simulates a machine of 64 GB, with this /proc/self/cgroup and these files under /sys/fs/cgroup."""
    monkeypatch.setattr(memory.os, "sysconf", {"SC_PHYS_PAGES": 16 * 10**6, "SC_PAGE_SIZE": 4000}.get)
    monkeypatch.setattr(memory, "_OWN_GROUPS", tmp_path / "groups")
    monkeypatch.setattr(memory, "_CGROUPS", tmp_path / "cgroup")

    def make(groups, limits):
        files.write_lines(tmp_path / "groups", groups)
        for name, cap in limits.items():
            files.write_lines(tmp_path / "cgroup" / name, [cap])

    return make


@pytest.mark.parametrize(
    ("groups", "limits", "limit"),
    [
        (["0::/"], {"memory.max": 10**9}, 10**9),
        (["0::/"], {"memory.max": "max"}, 64 * 10**9),
        (["0::/job/step"], {"job/memory.max": 9, "job/step/memory.max": "max", "other/memory.max": 1}, 9),
        (["4:memory:/docker/a", "1:cpu:/b", "0::/"], {"memory/memory.limit_in_bytes": 10**9}, 10**9),
        (
            ["4:memory:/job"],
            {"memory/memory.limit_in_bytes": 2**63, "memory/job/memory.limit_in_bytes": 9},
            9,
        ),
        (["4:memory:/"], {"memory/memory.limit_in_bytes": 2**63}, 64 * 10**9),
        (None, None, 64 * 10**9),
    ],
)
def test_the_memory_limit_is_the_lowest_cgroup_limit_or_the_machines_memory(cgroups, groups, limits, limit):
    if groups:
        cgroups(groups, limits)
    assert memory.memory_limit() == limit


def for_words(thousands, **settings):
    return Estimator.for_texts([["a b"], ["a " * 1000] * thousands], defaults(EstimatorSettings, **settings))


@pytest.mark.parametrize("script", [None, "exit 0"])
def test_the_choice_follows_the_text_the_settings_and_the_memory_limit_but_not_what_is_installed(
    path_with, cgroups, script
):
    path_with(script)
    assert for_words(250, memory_mb=100).name == "builtin"
    assert for_words(251, memory_mb=100).name == "lmplz"
    assert for_words(251, memory_mb=100, order=3).name == "builtin"
    assert for_words(251, memory_mb=100, estimator="builtin").name == "builtin"
    assert for_words(1, estimator="lmplz").name == "lmplz"

    assert for_words(251).name == "builtin"
    cgroups(["0::/"], {"memory.max": 200 * 10**6})
    assert (for_words(250).name, for_words(251).name) == ("builtin", "lmplz")


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({}, r"300,000 words .* 100 MB \(half of this job's memory\)"),
        ({"memory_mb": 70}, r"300,000 words .* 70 MB \(lm_memory_mb\)"),
        ({"estimator": "lmplz"}, "lm_estimator=lmplz"),
    ],
)
def test_a_missing_lmplz_is_refused_with_the_reason_and_the_remedies(path_with, cgroups, settings, reason):
    path_with(None)
    cgroups(["0::/"], {"memory.max": 200 * 10**6})
    with pytest.raises(ToolkitError, match=rf"not on PATH.*{reason}.*runtime=docker.*cmake.*builtin.*120 MB"):
        for_words(300, **settings).check()


def test_lmplz_is_told_to_stay_within_the_memory_limit(path_with, cgroups):
    path_with('echo "$@" >&2; exit 1')
    cgroups(["0::/"], {"memory.max": 200 * 10**6})
    with pytest.raises(ToolkitError, match="--memory 100000000b"):
        for_words(300).kneser_ney(zipf_text(5))


def test_a_failure_of_lmplz_gives_its_log_and_leaves_no_files(tmp_path, path_with):
    path_with("echo 'No space left on device' >&2; exit 3")
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    with pytest.raises(ToolkitError, match=rf"(?s)status 3.*{scratch}.*No space left"):
        estimated(zipf_text(5), scratch, estimator="lmplz")
    assert list(scratch.iterdir()) == []


@needs_lmplz
@pytest.mark.parametrize(("order", "prune"), [(1, 0), (2, 1), (5, 0), (5, 1), (8, 2)])
def test_both_estimators_give_the_same_model(order, prune):
    text = zipf_text(3000)
    ours, our_stats = estimated(text, order=order, prune=prune)
    theirs, their_stats = estimated(text, order=order, prune=prune, estimator="lmplz")
    assert_same(theirs, ours)
    assert [stats.choices["lm_estimator"] for stats in (our_stats, their_stats)] == ["builtin", "lmplz"]
    assert their_stats.notes == our_stats.notes


@needs_lmplz
@pytest.mark.parametrize(
    "sentences",
    [
        [["a", "black", "cat"]] * 4,
        [["<s>", "a b", "<unk>"], ["</s>", "x\u00a0y", "\t", "\0", "<s>"], []],
        [["alone"]],
        [[], []],
    ],
)
def test_both_estimators_use_the_same_fallback_and_accept_unusual_words(sentences):
    text = Vocabulary().encode(sentences)
    (ours, our_stats), (theirs, their_stats) = estimated(text), estimated(text, estimator="lmplz")
    assert_same(theirs, ours)
    assert "fall back" in their_stats.notes[0]
    assert their_stats.notes == our_stats.notes
