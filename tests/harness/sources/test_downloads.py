"""Published files: resumed, retried, verified, and read no further than the budget."""

import gzip
import hashlib
import random
import shutil
from functools import partialmethod
from pathlib import Path

import pytest

from umtbench.common.errors import InputError
from umtbench.sources.formats.request import Side
from umtbench.sources.language_files import LanguageFiles
from umtbench.sources.remote import Remote, published_cache
from umtbench.sources.textfile import TextFile

LINES = [f"{random.Random(n).randbytes(20).hex()} word" for n in range(40_000)]
BODY = gzip.compress("\n".join(LINES).encode(), 1)
SHA256 = hashlib.sha256(BODY).hexdigest()


@pytest.fixture
def url(web, tmp_path, monkeypatch):
    monkeypatch.setenv("BENCH_CACHE", str(tmp_path / "cache"))
    web.files["/text.gz"] = BODY
    return f"{web.url}/text.gz"


def delete_downloads():
    for path in published_cache().iterdir():
        if path.name != "hashes":
            shutil.rmtree(path)


def test_a_download_is_retried_from_where_it_stopped(web, url):
    web.faults += ["cut", 503, "cut", 503, "cut", "cut"]
    assert Remote((url,), SHA256).fetch().read_bytes() == BODY
    starts = [start for _, start in web.requests]
    assert len(starts) == 7 and starts == sorted(starts) and starts[-1] > 300_000


@pytest.mark.parametrize("ranges", [True, False])
def test_a_later_run_resumes_a_failed_download(web, url, ranges):
    web.ranges, web.faults = ranges, ["cut", 503, 503]
    with pytest.raises(InputError, match=r"answered 503 .* put a copy of text\.gz in a folder"):
        Remote((url,)).fetch()
    assert not Remote((url,)).is_here
    assert Remote((url,)).fetch().read_bytes() == BODY
    assert (web.requests[-1][1] > 0) == ranges


def test_a_resumed_download_is_right_when_the_files_buffer_is_large(web, url, monkeypatch):
    """Python 3.14 has such buffers, as has any Python on a file system with large blocks."""
    monkeypatch.setattr(Path, "open", partialmethod(Path.open, buffering=2**17))
    web.ranges, web.faults = False, ["cut"]
    assert Remote((url,)).fetch().read_bytes() == BODY


@pytest.mark.parametrize(
    "other", [BODY[::-1], BODY[:100_000], BODY[:1000]], ids=["other", "shorter", "short"]
)
def test_a_file_that_changed_is_not_joined_to_its_old_start(web, url, other):
    web.faults += ["cut", 404]
    with pytest.raises(InputError, match="404"):
        Remote((url,)).fetch()
    web.files["/text.gz"] = other
    with pytest.raises(InputError, match="has changed since part of it was downloaded"):
        Remote((url,)).fetch()
    assert Remote((url,)).fetch().read_bytes() == other


def test_a_truncated_transfer_or_a_web_page_is_not_accepted_as_the_file(web, url):
    web.faults += ["page", "cut without a length", "cut without a length"]
    with pytest.raises(InputError, match="answered with a web page"):
        Remote((url,)).fetch()
    assert Remote((url,)).fetch().read_bytes() == BODY


def test_a_wrong_hash_leaves_nothing(url, tmp_path, monkeypatch):
    with pytest.raises(InputError, match="its hash is not 0000"):
        Remote((url,), "0" * 64).fetch()
    assert not list(published_cache().rglob("text.gz*"))
    (tmp_path / "text.gz").write_text("<html>")
    monkeypatch.setenv("BENCH_MIRROR", str(tmp_path))
    with pytest.raises(InputError, match=f"is not the file at {url}"):
        Remote((url,), SHA256).fetch()


def test_a_hash_is_recorded_on_first_use(web, url):
    Remote((url,)).fetch()
    [record] = published_cache().glob("hashes/*")
    assert record.read_text() == f"{SHA256}  {url}\n"
    delete_downloads()
    web.files["/text.gz"] = b"other"
    with pytest.raises(InputError, match=f"when first used.* delete {record} to accept it"):
        Remote((url,)).fetch()
    record.unlink()
    assert Remote((url,)).fetch().read_bytes() == b"other"


def test_pieces_come_from_copies_and_downloads(web, url, tmp_path, monkeypatch):
    (tmp_path / "text.gz.00").write_bytes(BODY[:999])
    monkeypatch.setenv("BENCH_MIRROR", str(tmp_path))
    web.files["/text.gz.01"] = BODY[999:]
    assert list(TextFile(url=[f"{url}.00", f"{url}.01"], sha256=SHA256).lines(Side("en"))) == LINES


def test_a_download_stops_at_the_token_budget(web, url):
    def head(tokens):
        return list(
            LanguageFiles((TextFile(url=url), TextFile(url=f"{web.url}/next.gz")), Side("en"), tokens).read()
        )

    assert head(2001) == head(2001) == LINES[:1000]
    [partial] = published_cache().rglob("*.partial")
    assert len(web.requests) == 1 and partial.stat().st_size < len(BODY) * 0.6
    web.files["/next.gz"] = gzip.compress(b"one two\nthree\n")
    assert head(80_002) == [*LINES, "one two"]

    delete_downloads()
    web.files["/text.gz"] = gzip.compress(b"other text\n" * 5000)
    with pytest.raises(InputError, match=r"the start of .* was when first used"):
        head(2001)
