"""A server that throttles, stalls or dies costs no answer."""

import asyncio
import subprocess
import sys
import threading

import pytest
from completions.failures import retry_after
from completions.pacing import Pacer

from umtbench.common.locations import SYSTEMS
from umtkit.errors import ToolkitError

LINES = [f"ligne {number}" for number in range(1, 201)]
CAPITALS = [line.upper() for line in LINES]
ONCE = dict.fromkeys(LINES, 1)


def test_a_429_at_line_151_costs_one_request(chat, mock):
    mock.script = lambda _, number: number == 151 and (429, "slow down", {"Retry-After": 30})
    assert chat.translate(LINES) == CAPITALS
    assert (len(mock.bodies), mock.answered, chat.sleeps[0]) == (201, ONCE, 30)
    assert (chat.stats.figures["requests"], chat.stats.figures["failed_requests"]) == (200, 1)


def test_all_workers_wait_when_one_is_throttled(chat, mock):
    paused, sleepers, sent = threading.Event(), asyncio.Barrier(4), []

    def script(_, number):
        if number == 4:
            return 429, "slow down", {"Retry-After": 30}
        paused.wait()
        return None

    async def sleep(seconds):
        paused.set()
        await asyncio.wait_for(sleepers.wait(), 60)
        if not sent:
            sent.append(len(mock.bodies))
        chat.now = seconds

    mock.script, chat.sleep = script, sleep
    assert chat.translate(LINES[:12]) == CAPITALS[:12]
    assert (sent, chat.now) == ([4], 30)


def test_a_failure_ends_the_waits_of_the_other_workers():
    async def wait_and_stop():
        pacer = Pacer()
        pacer.pause_all(3600)
        asyncio.get_running_loop().call_soon(pacer.stop)
        return await pacer.may_send()

    assert asyncio.run(asyncio.wait_for(wait_and_stop(), 60)) is False


@pytest.mark.parametrize(
    ("value", "seconds"),
    [
        ("7", 7),
        ("1.5", 1.5),
        ("Wed, 21 Oct 2015 07:28:45 GMT", 45),
        ("Wed, 21 Oct 2015 07:00:00 GMT", 0),
        *((value, 0) for value in ("", "-3", "soon", "nan", "inf", "Wed, 21 Oct 99999 07:00:00 GMT")),
    ],
)
def test_retry_after_is_seconds_or_a_date_by_the_servers_clock(value, seconds):
    assert retry_after({"retry-after": value, "date": "Wed, 21 Oct 2015 07:28:00 GMT"}) == seconds


def test_throttling_does_not_use_up_a_lines_retries_while_others_are_answered(chat, mock):
    def script(line, _):
        if line == LINES[0] and mock.asked[line] <= 4:
            # Two more requests mean that the other worker has read an answer.
            turns.release(2)
            mock.wait_for_requests(mock.asked[line] * 3 + 1)
            return 429, "slow down"
        if line == LINES[0]:
            turns.release(20)
        else:
            turns.acquire()
        return None

    turns, mock.script = threading.Semaphore(0), script
    assert chat.translate(LINES[:12], concurrency=2, retries=1) == CAPITALS[:12]
    assert mock.asked[LINES[0]] == 5


@pytest.mark.parametrize(
    "response",
    [
        "hang up",
        (500, "<html>Internal Server Error</html>"),
        (503, {"error": {"message": "Loading model"}}),
        (200, "<html>Welcome</html>"),
        (200, {"choices": []}),
        (200, {"choices": [{"finish_reason": "stop"}]}),
        (200, {"choices": [{"message": {"content": "LIG"}, "finish_reason": "abort"}]}),
        (200, {"error": {"code": 502, "message": "Provider returned an error"}}),
    ],
)
def test_a_temporary_failure_is_tried_again_and_never_scored(chat, mock, response):
    mock.script = lambda *_: response
    with pytest.raises(ToolkitError, match=r"at attempt 4; .* 0 of 1 answers are saved"):
        chat.translate(LINES[:1], retries=3)
    assert len(mock.bodies) == 4
    assert [int(seconds) for seconds in chat.sleeps] == [1, 2, 4]
    assert not (chat.folder / "output").exists()

    mock.script = lambda _, number: number == 5 and response
    assert chat.translate(LINES[:1]) == CAPITALS[:1]


@pytest.mark.parametrize("response", ["stall", "trickle"])
def test_a_request_that_stalls_is_ended_and_sent_again(chat, mock, response):
    assert chat.translate(LINES[:3]) == CAPITALS[:3]
    mock.script = lambda *_: response
    with pytest.raises(ToolkitError, match=r"within system.request_timeout.* attempt 2.* 3 of 4 answers"):
        chat.translate(LINES[:4], request_timeout=0.05, retries=1)
    mock.script = lambda *_: None
    assert chat.translate(LINES[:4]) == CAPITALS[:4]
    assert [mock.asked[line] for line in LINES[:3]] == [1, 1, 1]


def test_after_the_server_dies_only_the_missing_lines_are_asked(chat, mock):
    mock.script = lambda _, number: number > 100 and "hang up"
    with pytest.raises(ToolkitError, match=r"the connection to .* failed .* 100 of 200 answers are saved"):
        chat.translate(LINES)

    mock.script, sent = lambda *_: None, len(mock.bodies)
    assert chat.translate(LINES, concurrency=2, request_timeout=99.0, retries=0) == CAPITALS
    assert (len(mock.bodies) - sent, mock.answered) == (100, ONCE)
    names = ("requests", "answers_from_cache", "input_tokens", "output_tokens")
    assert [chat.stats.figures[name] for name in names] == [200, 100, 2000, 600]

    mock.close()
    assert chat.translate(LINES) == CAPITALS


def test_answers_in_flight_are_saved_when_another_request_fails(chat, mock, monkeypatch):
    stopped, stop = threading.Event(), Pacer.stop
    monkeypatch.setattr(Pacer, "stop", lambda pacer: (stop(pacer), stopped.set()))
    mock.script = lambda _, number: (402, "pay") if number == 4 else not stopped.wait()
    with pytest.raises(ToolkitError, match="3 of 200 answers are saved"):
        chat.translate(LINES)
    assert len(mock.bodies) == 4


def test_a_killed_client_loses_no_answer(chat, mock):
    mock.script = lambda _, number: number > 20 and "stall"
    options = [f"--{name}={path}" for name, path in chat.paths(LINES[:40]).items()]
    options += [f"--model={chat.folder / 'model'}", "--src_lang=fr", "--trg_lang=en"]
    with subprocess.Popen([sys.executable, "-B", SYSTEMS / "chat/chat.py", "translate", *options]) as client:
        try:
            mock.wait_for_requests(24)
        finally:
            client.kill()
    mock.script = lambda *_: None
    assert chat.translate(LINES[:40]) == CAPITALS[:40]
    assert (len(mock.bodies), mock.answered) == (44, dict.fromkeys(LINES[:40], 1))


@pytest.mark.parametrize(
    ("response", "remedy"),
    [
        ((401, "no"), "needs a key .*set the variable CHAT_KEY_127_0_0_1_"),
        ((400, {"error": {"message": "API key not valid"}}), "check that the key in CHAT_KEY_"),
        ((404, {"error": {"message": "The model `tiny` does not exist"}}), "exist.*check system.model"),
        ((429, {"error": {"message": "Exceeded", "code": "insufficient_quota"}}), "add credit"),
        ((429, "slow down", {"Retry-After": 7200}), "wait of 120 minutes"),
        ((400, {"error": {"message": "'max_tokens' is not supported"}}), "field=max_completion_tokens"),
        ((400, {"error": {"message": "Unsupported value", "param": "temperature"}}), "system.temperature=1"),
        ((422, {"detail": "Unexpected fields: {'seed'}"}), '"seed": null'),
        ((200, {"error": {"code": 402, "message": "No credits"}}), "add credit"),
    ],
)
def test_a_failure_that_no_retry_can_mend_ends_the_job_at_once(chat, mock, response, remedy):
    mock.script = lambda *_: response
    with pytest.raises(ToolkitError, match=remedy):
        chat.translate(LINES)
    assert len(mock.bodies) <= 4
    assert chat.sleeps == []
