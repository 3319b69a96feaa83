import pytest

from umtkit.errors import ToolkitError


def test_a_listed_model_costs_no_request(chat, mock):
    chat.preflight()
    assert (len(mock.headers), mock.bodies) == (1, [])


@pytest.mark.parametrize("listing", [(200, {"data": [{"id": "tiny:latest"}]}), (404, ""), (200, "[]")])
def test_a_name_that_is_not_listed_is_tried_with_one_short_request(chat, mock, listing):
    mock.listing = listing
    chat.preflight()
    assert [body["max_tokens"] for body in mock.bodies] == [16]


def test_a_run_that_starts_no_job_checks_only_the_settings(chat, mock):
    chat.preflight(starting=False)
    with pytest.raises(ToolkitError, match="no user, password"):
        chat.preflight(starting=False, url=mock.url.replace("//", "//me:secret@"))
    assert mock.headers == []


def test_a_busy_server_passes(chat, mock):
    mock.listing = 503, "Loading model"
    mock.script = lambda *_: mock.listing
    chat.preflight()
    assert len(mock.bodies) == 1


def test_an_unknown_model_is_refused_with_the_servers_list(chat, mock):
    mock.script = lambda *_: (404, {"error": "no such model"})
    with pytest.raises(ToolkitError, match=r"no such model.*Its models are tiny"):
        chat.preflight(model="tinny")


def test_a_wrong_address_is_refused(chat, mock):
    mock.listing = 200, "<html>"
    mock.script = lambda *_: mock.listing
    with pytest.raises(ToolkitError, match="not a chat completion"):
        chat.preflight()
    with pytest.raises(ToolkitError, match="usually ends in /v1"):
        chat.preflight(url=mock.url.removesuffix("/v1"))
    mock.close()
    with pytest.raises(ToolkitError, match=r"start the server, or correct system\.url"):
        chat.preflight()


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"url": ""}, "no default server"),
        ({"model": ""}, "no default model"),
        ({"prompt": "Translate."}, "needs the field {text}"),
        ({"extra": "top_p=1"}, "must be a JSON object"),
        ({"extra": '{"top_p": NaN}'}, "must be a JSON object"),
        ({"extra": '{"stream": true}'}, "may not set `stream`"),
        ({"extra": '{"temperature": 1}'}, "pass system.temperature"),
        ({"extra": '{"temperature": null}'}, "pass system.temperature"),
        ({"extra": '{"seed": 1}'}, "each job has its own"),
    ],
)
def test_bad_settings_are_refused_before_any_request(chat, mock, params, message):
    with pytest.raises(ToolkitError, match=message):
        chat.preflight(**params)
    assert mock.headers == []
