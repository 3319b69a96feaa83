import pytest

from umtkit.errors import ToolkitError
from umtkit.prompting.languages import name_in_prompt
from umtkit.prompting.material import Material
from umtkit.prompting.prompts import Prompter, PromptSettings
from umtkit.prompting.retrieval import Bm25, Retriever
from umtkit.prompting.template import FOR_COMPLETION

PARAMS = {"prompt": "auto", "system_message": "", "languages": [], "examples": 0, "words": 0}
MATERIAL = Material(
    pairs=[
        ("Le chien dort.", "The dog sleeps."),
        ("Le {chat} mange.", "The {cat} eats."),
        ("Le pont", "A bridge"),
    ],
    words={"noir": "black", "chat": "cat", "dort": "sleeps"},
)


@pytest.fixture
def prompter(tmp_path):
    MATERIAL.save(tmp_path)
    return lambda pair=("fr", "en"), **changes: Prompter(tmp_path, PARAMS | changes, pair, FOR_COMPLETION)


def test_an_untaught_prompt_has_only_the_line_and_its_braces_stay_text(prompter):
    prompt = prompter()(" le chat {words} {0} {{ \\n")
    assert prompt.text == "French: le chat {words} {0} {{ \\n\nEnglish:"
    assert prompt.messages == [{"role": "user", "content": prompt.text}]


def test_a_taught_prompt_has_the_most_similar_example_last(prompter):
    prompt = prompter(examples=2, words=2, system_message="Write {target}.")("Le Chat noir mange et dort")
    turns = [
        ("system", "Write English."),
        ("user", "Word translations: dort = sleeps\nFrench: Le chien dort.\nEnglish:"),
        ("assistant", "The dog sleeps."),
        ("user", "Word translations: chat = cat\nFrench: Le {chat} mange.\nEnglish:"),
        ("assistant", "The {cat} eats."),
        ("user", "Word translations: chat = cat; noir = black\nFrench: Le Chat noir mange et dort\nEnglish:"),
    ]
    assert [(message["role"], message["content"]) for message in prompt.messages] == turns
    assert prompt.text == "{}\n\n{} {}\n\n{} {}\n\n{}".format(*(content for _, content in turns))


def test_a_template_may_have_typed_line_ends_and_literal_braces(prompter):
    make = prompter(("xx", "yy"), prompt='Use {words}\\n{{"text": "{text}"}}', words=1)
    assert make("chat").text == 'Use chat = cat\n{"text": "chat"}'
    assert make("rien").text == '{"text": "rien"}'


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"prompt": "Translate"}, "needs the field {text}"),
        ({"prompt": "{text} {"}, "a brace with no partner"),
        ({"prompt": "{text} {}"}, "unknown field {}"),
        ({"prompt": "{text.upper}"}, "unknown field {text.upper}"),
        ({"prompt": "{text:.5}"}, "unknown field {text:.5}"),
        ({"prompt": "{text}", "words": 2}, "no field {words}"),
        ({"system_message": "{text}"}, "system_message has the unknown field {text}"),
        ({"languages": ["French"]}, "CODE=NAME"),
    ],
)
def test_a_bad_template_is_refused(changes, message):
    with pytest.raises(ToolkitError, match=message):
        PromptSettings.read(PARAMS | changes)


def test_languages_have_their_english_names():
    names = {
        "ne": "Nepali",
        "npi_Deva": "Nepali",
        "ger": "German",
        "pt_BR": "Brazilian Portuguese",
        "fr-FR": "French",
        "zh-TW": "Traditional Chinese",
        "zh": "Simplified Chinese",
        "sr@latin": "Serbian (Latin script)",
        "xx": "Toki",
    }
    assert {code: name_in_prompt(code, {"xx": "Toki"}) for code in names} == names
    with pytest.raises(ToolkitError, match=r"system\.languages='yy=NAME'"):
        name_in_prompt("yy", {})


def test_bm25_prefers_a_rare_term_and_a_short_document():
    index = Bm25([["a", "b"], ["a", "c", "x", "y"], ["a", "c"], ["a", "b"], ["b"]])
    assert index.best(["b", "c"], 2) == [2, 4]
    assert index.best(["c"], 2) == [2, 1]
    assert Bm25([]).best(["a"], 3) == []


def test_words_are_found_in_text_without_spaces_and_by_the_languages_casing():
    chinese = Retriever(Material(words={"喜欢": "like"}, segments=True), "zh")
    assert chinese.words("我们喜欢音乐", 1) == [("喜欢", "like")]
    assert Retriever(Material(words={"ışık": "light"}), "tr").words("IŞIK!", 1) == [("ışık", "light")]
