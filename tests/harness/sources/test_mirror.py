"""Copies in BENCH_MIRROR, where two addresses may end in the same name."""

import hashlib

import pytest

from umtbench.common import digest
from umtbench.common.errors import InputError
from umtbench.sources.formats.request import Side
from umtbench.sources.language_files import LanguageFiles
from umtbench.sources.named_files import mark_shared_names
from umtbench.sources.remote import check_unchanged, published_cache
from umtbench.sources.textfile import TextFile
from umtbench.suite.loader import load_suite


@pytest.fixture
def copy(project, web, monkeypatch):
    """Put a file of one line in the mirror. HOST stands for the server."""
    (project.root / "mirror").mkdir()
    monkeypatch.setenv("BENCH_MIRROR", str(project.root / "mirror"))
    host = web.url.removeprefix("http://")
    return lambda name, line: project.write(f"mirror/{name.replace('HOST', host)}", [line])


def read(url, *others, max_tokens=None, **keys):
    """The lines at an address, in a suite that also names the others."""
    file = TextFile(url=url, **keys)
    mark_shared_names([file, others])
    return list(LanguageFiles((file,), Side("en"), max_tokens).read())


def test_a_short_name_is_enough_if_only_one_address_has_it(web, copy):
    copy("train.txt", "copy")
    url = f"{web.url}/en/train.txt?signature={'a' * 300}"
    assert read(url, url, f"{web.url}/en/test.txt") == read(url) == ["copy"]
    assert web.requests == []


@pytest.mark.parametrize(
    ("path", "other"),
    [
        ("/en/train.txt", "{}/fr/train.txt"),
        ("/train.txt?language=en", "{}/train.txt?language=fr"),
        ("/train.txt", "http://other.invalid/train.txt"),
    ],
)
def test_a_short_name_is_not_enough_if_two_addresses_have_it(web, copy, path, other):
    url, other = web.url + path, other.format(web.url)
    copy("train.txt", "either")
    with pytest.raises(InputError, match="is not enough, as another address has it too") as refusal:
        read(url, other)
    assert f"put a copy of {url.removeprefix('http://')} in" in str(refusal.value)
    copy(f"HOST{path}", "english")
    assert read(url, other) == ["english"]


def test_a_hash_decides_which_address_a_copy_belongs_to(web, copy):
    french, english = f"{web.url}/fr/train.txt", f"{web.url}/en/train.txt"
    copy("train.txt", "french")
    web.files["/en/train.txt"] = b"english\n"
    assert read(english, french, sha256=hashlib.sha256(b"english\n").hexdigest()) == ["english"]
    assert read(french, english, sha256=hashlib.sha256(b"french\n").hexdigest()) == ["french"]


@pytest.mark.parametrize("pieces", [["train.txt"], ["train.txt.00", "train.txt.01"]])
def test_a_copy_that_one_address_used_is_not_used_for_another(web, copy, pieces):
    for name in pieces:
        copy(name, "french")
        web.files[f"/en/{name}"] = b"english\n"
    for code, line in (("fr", "french"), ("en", "english"), ("fr", "french")):
        assert read([f"{web.url}/{code}/{name}" for name in pieces]) == [line] * len(pieces)


def test_pieces_that_differ_only_in_their_query(web, copy):
    copy("part", "either")
    web.files |= {"/part?n=1": b"one\n", "/part?n=2": b"two\n"}
    assert read([f"{web.url}/part?n=1", f"{web.url}/part?n=2"]) == ["one", "two"]


@pytest.mark.parametrize(
    ("pieces", "max_tokens"), [(["train.txt"], None), (["train.txt"], 9), (["a.txt.00", "a.txt.01"], None)]
)
def test_text_cached_from_a_copy_is_not_used_once_its_name_is_shared(web, copy, pieces, max_tokens):
    urls, other = [f"{web.url}/en/{name}" for name in pieces], f"{web.url}/fr/{pieces[0]}"
    for name in pieces:
        copy(name, "french")
        web.files[f"/en/{name}"] = b"english\n"
    read(urls, max_tokens=max_tokens)
    with pytest.raises(InputError, match=r"was when first used.* delete .*sha256 to accept it"):
        read(urls, other, max_tokens=max_tokens)
    for record in published_cache().glob("hashes/*"):
        record.unlink()
    assert read(urls, other, max_tokens=max_tokens) == ["english"] * len(pieces)


def test_a_cache_that_used_one_copy_for_two_addresses_is_not_trusted(project, web, copy):
    url, french = f"{web.url}/en/train.txt", copy("train.txt", "french")
    for code in ("fr", "en"):
        check_unchanged(french, f"{web.url}/{code}/train.txt")
    head = digest.of_values([TextFile(url=url).model_dump(exclude={"size", "by_hand"})], "en", 9)
    project.write(published_cache() / f"heads/{head}.txt", ["french"])
    with pytest.raises(InputError, match="another address has it too"):
        read(url, max_tokens=9)


def test_each_language_of_a_suite_gets_its_own_file(project, web, copy):
    copy("train.txt", "either")
    project.suite(corpus={"files": {code: f"{web.url}/{code}/train.txt" for code in ("fr", "en")}})
    assert "en/train.txt in" in project.refused()
    for column, code in enumerate(("fr", "en")):
        copy(f"HOST/{code}/train.txt", "\n".join(pair[column] for pair in project.train))
    project.run("seeds=1")
    assert project.rows()[0]["bleu"] == pytest.approx(100)


@pytest.mark.parametrize(
    "other", [{"files": {"en": "http://other.invalid/en-new.xz"}}, {"use": "published/common-crawl"}]
)
def test_an_address_in_another_tier_makes_a_name_ambiguous(project, web, copy, other):
    def is_here(paper):
        corpora = {"web": {"files": {"en": f"{web.url}/en-new.xz"}}}
        project.suite(tiers={"small": {"corpora": corpora}, "paper": paper})
        [side] = load_suite("suite.yaml").suite.corpora["web"].sides(["en"])
        return not side.missing()

    copy("en-new.xz", "either")
    assert is_here({})
    assert not is_here({"corpora": {"web": other}})
