"""Text goes only to the server that the user named, and a key only to its own host."""

import logging
from pathlib import Path

import pytest
from completions.address import Address

from umtkit.errors import ToolkitError

KEY = "sk-test-0123456789abcdefWXYZ"


@pytest.mark.parametrize(
    ("url", "variable"),
    [
        ("https://api.example.com/v1", "CHAT_KEY_API_EXAMPLE_COM"),
        (" https://API.example.com:443/v1/\r", "CHAT_KEY_API_EXAMPLE_COM"),
        ("http://api.example.com/v1", "CHAT_KEY_API_EXAMPLE_COM_80"),
        ("https://example.com:8443/v1", "CHAT_KEY_EXAMPLE_COM_8443_HTTPS"),
        ("http://example.com:8443/v1", "CHAT_KEY_EXAMPLE_COM_8443"),
        ("http://api.openai.com/v1", "CHAT_KEY_API_OPENAI_COM_80"),
        ("http://api.openai.com:443/v1", "CHAT_KEY_API_OPENAI_COM_443"),
        ("https://api.openai.com:8443/v1", "CHAT_KEY_API_OPENAI_COM_8443_HTTPS"),
        ("https://api.openai.com.example.com/v1", "CHAT_KEY_API_OPENAI_COM_EXAMPLE_COM"),
        ("https://api-example.com/v1", "CHAT_KEY_API__EXAMPLE_COM"),
        ("http://[::1]:8000/v1", "CHAT_KEY___1_8000"),
    ],
)
def test_the_keys_variable_is_named_after_the_host(url, variable):
    assert Address.parse(url).key_variable == variable


@pytest.mark.parametrize(
    "url",
    [
        "",
        f"https://me:{KEY}@example.com/v1",
        f"https://example.com/v1?key={KEY}",
        KEY,
        "example.com:8000/v1",
        "ftp://example.com",
        "http:///v1",
        "http://example.com:port/v1",
        "http://[::1/v1",
    ],
)
def test_a_bad_address_is_refused_and_not_repeated(url):
    with pytest.raises(ToolkitError, match=r"system\.url") as refusal:
        Address.parse(url)
    assert KEY not in str(refusal.value)


def test_openais_own_host_reads_its_usual_variable_unless_the_other_is_set(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.delenv("CHAT_KEY_API_OPENAI_COM", raising=False)
    assert Address.parse("https://api.openai.com/v1").key() == KEY
    monkeypatch.setenv("CHAT_KEY_API_OPENAI_COM", "sk-for-this-benchmark")
    assert Address.parse("https://api.openai.com/v1").key() == "sk-for-this-benchmark"


def test_only_the_hosts_own_key_is_sent(chat, mock, other_mock, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-of-another-provider")
    monkeypatch.setenv(mock.key_variable, f"{KEY}\r\n")
    chat.translate(["un"])
    chat.translate(["un"], url=other_mock.url)
    assert mock.headers[0]["Authorization"] == f"Bearer {KEY}"
    assert "Authorization" not in other_mock.headers[0]


def test_no_redirect_proxy_or_variable_takes_a_request_elsewhere(chat, mock, other_mock, monkeypatch):
    for name in ("http_proxy", "OPENAI_BASE_URL"):
        monkeypatch.setenv(name, other_mock.url)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    mock.script = lambda *_: (307, "", {"Location": f"{other_mock.url}/chat/completions"})
    with pytest.raises(ToolkitError, match="a redirect is not followed"):
        chat.translate(["un"])
    assert (len(mock.bodies), other_mock.bodies) == (1, [])


@pytest.mark.parametrize("status", [400, 401, 403, 500])
def test_a_key_that_the_server_repeats_is_not_shown_or_stored(chat, mock, monkeypatch, caplog, status):
    monkeypatch.setenv(mock.key_variable, KEY)
    caplog.set_level(logging.INFO)
    error = {"error": {"message": f"Bad key {KEY}, or sk-tes****WXYZ."}}
    mock.script = lambda line, _: (
        mock.reply(f"Your key is {KEY}", model=KEY) if line == "un" else (status, error)
    )
    with pytest.raises(ToolkitError, match=mock.key_variable) as failure:
        chat.translate(["un", "deux"], concurrency=1, retries=1)
    chat.translate(["un"])
    stored = [path.read_text() for path in filter(Path.is_file, chat.folder.rglob("*"))]
    assert "WXYZ" not in str([failure.value, caplog.text, chat.stats, stored])


def test_a_short_key_does_not_damage_a_translation(chat, mock, monkeypatch):
    monkeypatch.setenv(mock.key_variable, "EMPTY")
    assert chat.translate(["empty room"]) == ["EMPTY ROOM"]


def test_a_key_that_cannot_be_sent_is_refused_and_not_repeated(chat, mock, monkeypatch):
    monkeypatch.setenv(mock.key_variable, f"“{KEY}”")
    with pytest.raises(ToolkitError, match="set it to the key alone") as refusal:
        chat.preflight()
    assert KEY not in str(refusal.value)
