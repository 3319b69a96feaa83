"""What is asked, what is cached, and what each kind of answer becomes."""

import pytest

from umtkit.errors import ToolkitError
from umtkit.prompting.material import save_seed

LINES = [f"ligne {number}" for number in range(40)]
TOO_LONG = 400, {"error": {"message": "This model's maximum context length is 2048 tokens."}}


def test_equal_lines_are_asked_once_and_blank_lines_never(chat, mock):
    lines = ["", "un {0}", " ", "a\rb\u2028c", "un {0} ", "un {0}"]
    assert chat.translate(lines) == ["", "UN {0}", "", "A\rB\u2028C", "UN {0}", "UN {0}"]
    assert mock.asked == {"un {0}": 1, "a\rb\u2028c": 1}
    assert chat.translate(["", ""]) == ["", ""]
    assert len(mock.bodies) == 2


def test_the_request_holds_the_settings(chat, mock):
    chat.translate(["un"])
    save_seed(chat.folder / "model", 7)
    chat.translate(["un"], temperature=0.5, max_tokens_field="max_completion_tokens", extra='{"top_p": 0.9}')
    assert [{name: body[name] for name in body if name != "messages"} for body in mock.bodies] == [
        {"model": "tiny", "temperature": 0, "max_tokens": 1024},
        {"model": "tiny", "temperature": 0.5, "max_completion_tokens": 1024, "seed": 7, "top_p": 0.9},
    ]


def test_only_what_can_change_an_answer_asks_again(chat, mock, other_mock, monkeypatch):
    changes = [
        {},
        {"model": "big"},
        {"max_tokens": 9},
        {"system_message": "Hi"},
        {"extra": '{"a": 1, "b": 2}'},
    ]
    for change in changes:
        chat.translate(["un"], **change)
    monkeypatch.setenv(mock.key_variable, "another-key")
    chat.translate(
        ["un"], url=f"{mock.url}/", concurrency=1, request_timeout=9.0, retries=0, max_unanswered=0
    )
    chat.translate(["un"], url=f"{mock.url}/chat/completions", extra='{"b":2,"a":1}')
    assert len(mock.bodies) == len(changes)

    chat.translate(["un"], url=other_mock.url)
    for seed in (1, 2, 1):
        save_seed(chat.folder / "model", seed)
        chat.translate(["un"], url=other_mock.url, temperature=1.0, extra='{"seed": null}')
    assert ["seed" in body for body in other_mock.bodies] == [False] * 3


def test_a_damaged_entry_of_the_cache_is_asked_again(chat, mock):
    chat.translate(LINES[:3])
    next((chat.folder / "cache").rglob("*.json")).write_text('{"text": "LIG')
    assert chat.translate(LINES[:3]) == ["LIGNE 0", "LIGNE 1", "LIGNE 2"]
    assert len(mock.bodies) == 4


def test_each_kind_of_answer_is_handled_and_counted(chat, mock):
    kinds = {
        "preamble": (mock.reply("Here is the translation:\n\nONE"), "ONE"),
        "lines": (mock.reply("LINES\n\nNote: plural."), "LINES"),
        "reasons": (mock.reply("<think>Hm.</think>\nTWO"), "TWO"),
        "parts": (mock.reply([{"type": "thinking", "text": "Hm."}, {"type": "text", "text": "SIX"}]), "SIX"),
        "cut": (mock.reply("THE START \ud83d", "length"), "THE START"),
        "null": (mock.reply(None), ""),
        "only reasons": (mock.reply("<think>Hm", "length"), ""),
        "refusal": (mock.reply(None, refusal="I cannot help."), ""),
        "filtered reply": (mock.reply("THE", "content_filter"), ""),
        "filtered prompt": ((400, {"error": {"code": "content_filter"}}), ""),
        "long": (TOO_LONG, ""),
    }
    mock.script = lambda line, _: kinds[line][0]
    for _ in range(2):
        assert chat.translate(kinds, max_unanswered=0.5) == [output for _, output in kinds.values()]
        assert (
            chat.stats.figures.items()
            >= {
                "requests": 11,
                "input_tokens": 90,
                "output_tokens": 27,
                "replies_with_preamble": 1,
                "replies_with_several_lines": 1,
                "replies_cut_off": 2,
                "replies_empty": 6,
                "lines_out_of_tokens": 1,
                "lines_refused": 3,
                "lines_too_long": 1,
            }.items()
        )
    assert mock.asked == dict.fromkeys(kinds, 1) | {"long": 2}
    assert "3 of 11 lines were refused by the model or a content filter." in chat.stats.notes


def test_too_many_lines_with_no_translation_fail_the_job_early(chat, mock):
    mock.script = lambda *_: TOO_LONG
    with pytest.raises(ToolkitError, match=r"5 of 40 lines have no translation.*2048 tokens.*longer context"):
        chat.translate(LINES, concurrency=1)
    mock.script = lambda *_: mock.reply(None, "length")
    for _ in range(2):
        with pytest.raises(ToolkitError, match=r"while a model reasons; raise system\.max_tokens"):
            chat.translate(LINES, concurrency=1)
    assert len(mock.bodies) == 10


def test_a_server_that_answers_nothing_gets_no_score(chat, mock):
    mock.script = lambda *_: mock.reply("")
    with pytest.raises(ToolkitError, match="all 3 replies are empty"):
        chat.translate(LINES[:3])


def test_tokens_that_the_server_does_not_count_are_not_reported_as_zero(chat, mock):
    mock.script = lambda line, _: line == "un" and mock.reply("ONE", usage=None)
    chat.translate(["un"])
    assert "input_tokens" not in chat.stats.figures
    chat.translate(["un", "deux"])
    assert chat.stats.figures["input_tokens"] == 10
    assert chat.stats.notes == ["The server counted the tokens of only 1 of 2 replies."]


def test_the_model_that_the_server_names_is_recorded(chat, mock):
    chat.translate(["un"])
    assert (chat.stats.choices, chat.stats.notes) == ({"served_model": "tiny-0125"}, [])
    mock.script = lambda *_: mock.reply("TWO", model="other")
    chat.translate(["un", "deux"])
    assert chat.stats.notes == ["The server was asked for tiny, and answered as other and tiny-0125."]
