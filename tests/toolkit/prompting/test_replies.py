import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from umtkit.prompting.replies import Reply, read_replies, read_reply
from umtkit.stats import JobStats, collecting

LANGUAGES = ("French", "English")
SOURCE, TRANSLATION = "Le chat dort sur le lit.", "The cat sleeps on the bed."


@pytest.mark.parametrize(
    "reply",
    [
        "Here is the translation: {}",
        "Here is the translation:\n\n{}",
        "Sure! Here’s the English translation of the sentence:\r\n\r\n{}\r\n",
        "Sure, I can help with that.\n\nHere is the text in English:\n{}",
        'The translation of "Le chat dort sur le lit." is: "{}"',
        '"Le chat dort sur le lit." means:\n“{}”',
        "**Translation:** {}",
        "### English translation:\n**{}**",
        "English: {}",
        "Sure!\n\n{}",
        "### Translation\n{}",
        "**Translation**\n\n{}",
        "In English:\n{}",
        "Translation:\n\nEnglish:\n\n{}",
        "French: Le chat dort sur le lit.\nEnglish: {}",
        "Voici la traduction :\n{}",
        "Translation:\n```text\n{}\n```",
    ],
)
def test_a_preamble_is_removed(reply):
    reading = read_reply(SOURCE, reply.format(TRANSLATION), LANGUAGES)
    assert (reading.translation, reading.had_preamble, reading.had_several_lines) == (
        TRANSLATION,
        True,
        False,
    )


@pytest.mark.parametrize(
    ("source", "translation"),
    [
        ("Voici la traduction :", "Here is the translation:"),
        ("Traduction", "Translation:"),
        ("Traduction : Marie Dupont", "Translation: Marie Dupont"),
        ("Traduction : à 10h30", "Translation: at 10:30"),
        ("Перевод — Иван Петров", "Translation: Ivan Petrov"),
        ("翻译：王明", "Translation: Wang Ming"),
        ("Anglais : 20 heures", "English: 20 hours"),
        ("Voici la traduction du mot : « chat »", 'Here is the translation of the word: "cat"'),
        ("Voici le problème, il pleut.", "Here is the problem: it is raining."),
        ("— Viens ici.", '"Come here."'),
        ("1. Ouvrez le fichier.", "1. Open the file."),
        ("- Note : fermé", "- Note: closed"),
        ("**Attention**", "**Warning**"),
        ("Bien sûr !", "Sure!"),
        ("En anglais : le chat", "In English: the cat"),
        ("```", "```"),
        ("<think> ouvre et </think> ferme.", "<think> opens and </think> closes."),
        ("un\rdeux\u2028trois", "one\rtwo\u2028three"),
    ],
)
def test_a_right_translation_is_kept_whole(source, translation):
    reading = read_reply(source, translation, LANGUAGES)
    assert (reading.translation, reading.had_preamble, reading.had_several_lines) == (
        translation,
        False,
        False,
    )


@pytest.mark.parametrize(
    ("source", "reply", "translation"),
    [
        ("Il a dit :", "Here is the translation:\nHe said:", "He said:"),
        ("Voici la traduction :", "Here is the translation:\n\nNote: formal.", "Here is the translation:"),
        ("À voir : le port.", "Translation:\nSee the port.", "See the port."),
        ("Traduction : Marie", "Translation:\nMarie", "Translation: Marie"),
        ("Options", "Options:\n\nNote: plural.", "Options:"),
        ("Traduction : Marie", "Translation: Translation: Marie", "Translation: Marie"),
        ("« Viens. »", 'Translation: "Come."', '"Come."'),
        ("Il dit « viens ».", 'He says:\n"Come."', 'He says: "Come."'),
        ("Il pleut. Je reste ici.", "It is raining.\n\nI stay here.", "It is raining. I stay here."),
        ("今天下雨。我留在家里。", "It rains today.\nI stay at home.", "It rains today. I stay at home."),
        (SOURCE, "The cat sleeps\non the bed.", TRANSLATION),
        (SOURCE, f"{TRANSLATION}\n\nA literal translation:\nThe cat sleeps upon the bed.", TRANSLATION),
        (SOURCE, f"{TRANSLATION}\nFrench: Le chien court.\nEnglish: The dog runs.", TRANSLATION),
        (SOURCE, "The cat naps.\n(Note: informal)", "The cat naps."),
        (SOURCE, "The cat naps.\n\nIt is informal.", "The cat naps."),
        (SOURCE, f"<think>\nTranslation: a cat?\n</think>\n\n{TRANSLATION}", TRANSLATION),
        (SOURCE, f"A cat, I think.</think>{TRANSLATION}", TRANSLATION),
        (SOURCE, "<think>The user wants", ""),
        (SOURCE, "The cat \ud83d", "The cat"),
    ],
)
def test_the_translation_is_found_among_other_text(source, reply, translation):
    assert read_reply(source, reply, LANGUAGES).translation == translation


PIECES = ["Translation", "English", "Here is the translation", ":", " ", "\n", '"', "**", "```", "cat", "."]
TEXTS = st.lists(st.sampled_from([*PIECES, "<think>", "</think>", "-", "\r", "："])).map("".join)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(TEXTS, TEXTS)
def test_any_reply_gives_one_line_and_a_copy_of_the_source_is_unchanged(source, reply):
    assert "\n" not in read_reply(source, reply, LANGUAGES).translation
    line = source.replace("\n", " ").strip()
    assert read_reply(line, line, LANGUAGES).translation == line


def test_each_kind_of_reply_is_counted_and_noted():
    replies = [
        Reply(TRANSLATION),
        Reply(f"Translation: {TRANSLATION}\n\nI hope this helps!"),
        Reply(f"English: {TRANSLATION}"),
        Reply(" \n"),
        Reply("The cat", cut_off=True),
    ]
    with collecting(stats := JobStats()):
        lines = read_replies([SOURCE] * 5, replies, LANGUAGES)
    assert lines == [TRANSLATION] * 3 + ["", "The cat"]
    assert stats.figures == {
        "replies_with_preamble": 2,
        "replies_with_several_lines": 1,
        "replies_empty": 1,
        "replies_cut_off": 1,
    }
    assert [note[:6] for note in stats.notes] == ["2 of 5", "1 of 5", "1 of 5", "1 of 5"]


def test_clean_replies_give_zeros_and_no_note():
    with collecting(stats := JobStats()):
        read_replies([SOURCE], [Reply(TRANSLATION)])
    assert (list(stats.figures.values()), stats.notes) == ([0, 0, 0, 0], [])


def test_a_courtesy_that_the_source_has_is_kept():
    reading = read_reply("Bien sûr ! Le chat dort.", "Sure!\nThe cat sleeps.", LANGUAGES)
    assert reading.translation == "Sure! The cat sleeps."


def test_reasoning_that_the_template_opened_is_no_translation_when_it_is_cut_off():
    whole, cut = Reply(f"The user asks.</think>{TRANSLATION}"), Reply("The user asks for", cut_off=True)
    late = Reply("The user asks.</think>The cat", cut_off=True)
    assert read_replies([SOURCE] * 3, [whole, cut, late]) == [TRANSLATION, "", "The cat"]
    assert read_replies([SOURCE] * 2, [Reply(TRANSLATION), cut]) == [TRANSLATION, cut.text]
