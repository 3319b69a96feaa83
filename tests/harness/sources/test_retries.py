"""Which failures of a request are tried again, and how long the harness waits."""

import hashlib
import os
import random
import socket
import struct
import time
from email.utils import formatdate

import pytest

from umtbench.common.errors import InputError
from umtbench.sources import download, retries
from umtbench.sources.remote import Remote

BODY = random.Random(0).randbytes(400_000)
SHA256 = hashlib.sha256(BODY).hexdigest()
HEADERS = b"HTTP/1.1 200 OK\r\nContent-Length: 400000\r\n\r\n"


@pytest.fixture
def waits(web, monkeypatch):
    """The seconds that the harness would have slept."""
    slept = []
    monkeypatch.setattr(retries, "sleep", slept.append)
    monkeypatch.setattr(retries, "RETRY_SECONDS", (1, 4, 15))
    monkeypatch.setattr(retries, "_reached_hosts", set())
    return slept


@pytest.fixture
def fetch(web, waits, tmp_path, monkeypatch):
    """A function that downloads the file as a suite does."""
    monkeypatch.setenv("BENCH_CACHE", str(tmp_path))
    web.files["/file"] = BODY
    return lambda checksum=None, path="/file": Remote((web.url + path,), checksum).fetch().read_bytes()


def send(content, ending="close"):
    def fault(handler):
        handler.wfile.write(content)
        if ending == "reset":
            handler.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            os.close(handler.connection.detach())
        elif ending == "stall":
            handler.rfile.read()  # This returns when the client gives up.

    return fault


def busy(status, retry_after):
    return send(f"HTTP/1.1 {status} Busy\r\nRetry-After: {retry_after}\r\n\r\n".encode())


@pytest.mark.parametrize("ending", ["close", "reset", "stall"])
@pytest.mark.parametrize(
    "sent", [b"", HEADERS[:22], HEADERS + BODY[:200_000]], ids=["nothing", "in the headers", "in the body"]
)
def test_a_connection_that_breaks_at_any_point_is_retried(web, fetch, waits, monkeypatch, sent, ending):
    if ending == "stall":
        monkeypatch.setattr(download, "STALL_SECONDS", 0.2)
    web.faults.append(send(sent, ending))
    assert fetch() == BODY
    assert waits[0] == 1


def test_a_cut_without_a_length_is_resumed_until_the_hash_fits(web, fetch):
    web.faults += ["cut without a length", send(b"HTTP/1.1 206 Partial Content\r\n\r\n")]
    assert fetch(SHA256) == BODY
    assert [start > 0 for _, start in web.requests] == [False, True, True]


@pytest.mark.parametrize("status", [429, 503])
@pytest.mark.parametrize(("retry_after", "wait"), [(120, 120), (300, 300), (0, 1), ("soon", 1), (-5, 1)])
def test_retry_after_lengthens_the_wait(web, fetch, waits, status, retry_after, wait):
    web.faults.append(busy(status, retry_after))
    assert fetch() == BODY and waits == [wait]


def test_retry_after_may_be_a_date_and_the_log_gives_the_reason(web, fetch, waits, caplog):
    web.faults += [busy(503, formatdate(time.time() + shift, usegmt=True)) for shift in (200, -200)]
    web.faults.append(busy(429, 90))
    assert fetch() == BODY and waits == [pytest.approx(200, abs=20), 4, 90]
    assert "answered 429 Busy and asks for a wait of 90 s; trying again in 90 s (retry 3 of 3)" in caplog.text


def test_a_server_that_asks_for_too_long_a_wait_is_not_asked_again(web, fetch, waits):
    web.faults.append(busy(429, 86400))
    with pytest.raises(InputError, match=r"a wait of over 300 s \(Retry-After: 86400\)"):
        fetch()
    assert waits == [] and len(web.requests) == 1


def test_the_waits_grow_start_again_after_new_bytes_and_end(web, fetch, waits):
    web.faults += [503, 503, "cut", 503, 503, 503]
    with pytest.raises(InputError, match="answered 503"):
        fetch()
    assert waits == [1, 4, 1, 4, 15]


@pytest.mark.parametrize(("has_answered", "expected"), [(False, [1]), (True, [1, 4, 15])])
def test_only_a_host_that_has_answered_gets_long_waits_to_connect(web, fetch, waits, has_answered, expected):
    if has_answered:
        fetch()
    web.shutdown()
    web.server_close()
    with pytest.raises(InputError, match="Connection refused"):
        fetch(path="/other")
    assert waits == expected


def test_a_missing_file_or_a_malformed_address_is_not_retried(fetch, waits, tmp_path):
    with pytest.raises(InputError, match="answered 404"):
        fetch(path="/other")
    with pytest.raises(InputError, match="No scheme supplied"):
        download.download("mirror/file", tmp_path / "file")
    assert waits == []


@pytest.mark.parametrize("earlier", [b"?" * 1000, b"?" + BODY[1:200_000]], ids=["at its end", "at its start"])
def test_an_earlier_part_with_wrong_bytes_is_replaced(web, fetch, tmp_path, earlier):
    (tmp_path / "file.partial").write_bytes(earlier)
    assert download.download(f"{web.url}/file", tmp_path / "file", SHA256).read_bytes() == BODY
