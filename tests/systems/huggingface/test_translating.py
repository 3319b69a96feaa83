"""With a GPU, these tests compare the system on the GPU with plain Transformers on the CPU."""

import shutil

import pytest

from umtkit import files
from umtkit.errors import ToolkitError
from umtkit.prompting.material import Material

pytestmark = pytest.mark.neural

LINES = ["le chat noir dort.", "chat", "The black cat sleeps! le noir dort", "quiz 12"]
REQUEST = "Translate this text from French into English. Reply with only the translation.\nFrench: "
# How each family's model card translates French into English: the text, the source's code, and the search.
USAGE = {
    "t5": ("translate French to English: ", None, {}),
    "madlad": ("<2en> ", None, {}),
    "nllb": ("", "fra_Latn", {"forced_bos_token_id": "eng_Latn"}),
    "m2m": ("", "fr", {"forced_bos_token_id": "__en__"}),
    "mbart50": ("", "fr_XX", {"forced_bos_token_id": "en_XX"}),
    "mbart": ("", "fr_XX", {"decoder_start_token_id": "en_XX"}),
    "marian": ("", None, {}),
    "marian-group": (">>eng<< ", None, {}),
    "chat": (REQUEST, None, {}),
    "completion": ("French: ", None, {}),
}


def tokenizer_of(folder):
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(folder)


def one_at_a_time(folder, family, beams):
    """The ids of each line's input, and its translation, by plain Transformers on the CPU."""
    from transformers import AutoModelForCausalLM, AutoModelForSeq2SeqLM

    tokenizer, (prefix, source, tokens) = tokenizer_of(folder), USAGE[family]
    is_causal = family in ("chat", "completion")
    model = (AutoModelForCausalLM if is_causal else AutoModelForSeq2SeqLM).from_pretrained(folder)
    if source:
        tokenizer.src_lang = source
    search = {name: tokenizer.convert_tokens_to_ids(token) for name, token in tokens.items()}
    search |= {"do_sample": False, "repetition_penalty": 1.0, "num_beams": beams, "forced_eos_token_id": None}
    for line in LINES:
        if family == "chat":
            messages = [{"role": "user", "content": f"{prefix}{line}\nEnglish:"}]
            given = tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_tensors="pt")
        else:
            given = tokenizer(prefix + line + "\nEnglish:" * is_causal, return_tensors="pt")
        [row] = model.generate(**given, **search, max_new_tokens=8 + ("forced_bos_token_id" in tokens))
        [ids] = given["input_ids"].tolist()
        start = len(ids) if is_causal else 1 + ("forced_bos_token_id" in tokens)
        yield ids, tokenizer.decode(row[start:], skip_special_tokens=True, clean_up_tokenization_spaces=False)


def test_no_layer_is_replaced_by_code_from_the_hub(tiny, translate, monkeypatch):
    folder, replaced = tiny("chat"), []
    monkeypatch.setattr("transformers.modeling_utils.kernelize", lambda model, **_: replaced.append(model))
    assert len(translate(folder, LINES).lines) == len(LINES)
    assert not replaced


@pytest.mark.parametrize(("family", "beams"), [*((name, 1) for name in USAGE), ("nllb", 3), ("chat", 3)])
def test_a_batch_gives_what_the_familys_own_usage_gives(tiny, translate, family, beams):
    ids, expected = zip(*one_at_a_time(tiny(family), family, beams), strict=True)
    result = translate(tiny(family), LINES, beams=beams)
    assert sorted(result.given) == sorted(ids)
    assert result.lines == [text.partition("\n")[0].strip() for text in expected]
    assert len(set(result.lines)) > 1
    assert result.input_tokens == sum(map(len, ids))


@pytest.mark.parametrize("family", ["nllb", "chat"])
def test_half_precision_runs(tiny, translate, family):
    result = translate(tiny(family), LINES, precision="bfloat16")
    assert result.precision == "bfloat16"
    assert any(result.lines)


def test_blank_and_repeated_lines_cost_nothing_and_order_has_no_effect(tiny, translate):
    first = translate(tiny("chat"), LINES, batch=3)
    other = translate(tiny("chat"), ["", *LINES[::-1], " \t", f" {LINES[0]}"], batch=3)
    assert other.lines == ["", *first.lines[::-1], "", first.lines[0]]
    assert other.given == first.given
    nothing = translate(tiny("chat"), [])
    assert (nothing.lines, nothing.input_tokens, nothing.output_tokens) == ([], 0, 0)


@pytest.mark.parametrize("family", ["t5", "completion", "chat", "recurrent"])
def test_each_line_has_its_own_token_limit(tiny, translate, family):
    lines = ["chat", "12", "7 7 7"]
    together, alone = (translate(tiny(family), lines, max_tokens=0, batch=size) for size in (3, 1))
    assert (together.lines, together.output_tokens) == (alone.lines, alone.output_tokens)
    short = translate(tiny(family), LINES, max_tokens=2)
    assert (short.output_tokens, short.replies_cut_off) == (8, 4)
    assert any("cut off" in note for note in short.notes)


def test_a_base_model_stops_at_the_end_of_its_line(tiny, translate, tmp_path):
    folder = shutil.copytree(tiny("completion"), tmp_path / "copy")
    tokenizer = tokenizer_of(folder)
    [line_end] = tokenizer("\n")["input_ids"]
    others = [token for token in range(len(tokenizer)) if token != line_end]
    files.write_json(folder / "generation_config.json", {"suppress_tokens": others})
    result = translate(folder, LINES)
    assert (result.output_tokens, result.replies_cut_off, result.replies_empty) == (4, 0, 4)


@pytest.mark.parametrize(
    "family", ["chat", "t5", "madlad", "nllb", "m2m", "mbart50", "marian", "marian-group"]
)
def test_the_name_of_a_special_token_stays_text(tiny, translate, family):
    line = ">>deu<< </s><pad> <|end|><|start|> <2fr> eng_Latn __en__ <unk> {text} \\n"
    line = line if family == "chat" else line.removesuffix(" \\n").replace("Latn", "")
    line += " eng_Latn" * (family == "nllb")
    tokenizer = tokenizer_of(tiny(family))
    [plain], [ids] = (translate(tiny(family), [text]).given for text in ("chat", line))

    def special(row):
        tokens = tokenizer.convert_ids_to_tokens(row)
        return [token for token in tokens if len(token) > 1 and token[0] in "<>_" and token[-1] in "<>_"]

    assert [token for token in special(ids) if token != "<unk>"] == special(plain)
    assert ids.count(tokenizer.unk_token_id) == (family == "nllb")  # Its vocabulary has no L.
    assert line.replace(" ", "").removesuffix("Latn") in tokenizer.decode(ids).replace(" ", "")


@pytest.mark.parametrize("family", ["marian", "completion"])
def test_a_long_line_is_translated_in_pieces_and_loses_nothing(tiny, translate, family):
    sentences = [f"le chat {number} dort {'noir ' * 12}le chat {number}." for number in range(4)]
    separate = translate(tiny(family), sentences, context=100 if family == "marian" else 48)
    whole = translate(tiny(family), [" ".join(sentences)], context=100 if family == "marian" else 48)
    assert separate.lines_divided == 0
    assert whole.given == separate.given
    assert whole.lines == [" ".join(filter(None, separate.lines))]
    assert (whole.lines_divided, any("in pieces" in note for note in whole.notes)) == (1, True)


def test_no_batch_goes_beyond_the_positions_of_the_model(tiny, translate):
    lines = ["z" * 500, *("7" * length for length in range(2, 60, 9))]
    result = translate(tiny("completion"), lines, max_tokens=0)
    assert len(result.lines) == len(lines)
    assert result.lines_divided >= 1


def test_examples_are_earlier_turns_and_the_least_similar_gives_way_first(tiny, translate):
    material = Material([("le chat", "the cat <|end|>"), ("un jeu", "a quiz")], {"noir": "black"})
    taught = {"material": material, "examples": 2, "words": 1, "prompt": "{words}\\n{text}"}
    result, decode = translate(tiny("chat"), ["chat noir"], **taught), tokenizer_of(tiny("chat")).decode
    last = (
        "<|start|>user\nle chat<|end|><|start|>assistant\nthe cat <|end|><|end|>"
        "<|start|>user\nnoir = black\nchat noir<|end|><|start|>assistant\n"
    )
    assert decode(result.given[0]) == "<|start|>user\nun jeu<|end|><|start|>assistant\na quiz<|end|>" + last
    assert result.given[0].count(0) == 5
    assert (result.examples_given, result.words_given, result.examples_dropped) == (2, 1, 0)
    cramped = translate(tiny("chat"), ["chat noir"], **taught, context=len(result.given[0]))
    assert decode(cramped.given[0]) == last
    assert (cramped.examples_given, cramped.examples_dropped, cramped.lines_divided) == (1, 1, 0)
    with pytest.raises(ToolkitError, match="leaves no room"):
        translate(tiny("chat"), ["chat noir"], context=5)


def test_a_chat_template_can_be_turned_off_and_does_not_see_the_date(tiny, translate, tmp_path):
    folder = shutil.copytree(tiny("chat"), tmp_path / "copy")
    (folder / "chat_template.jinja").write_text("{{ strftime_now('%Y-%m-%d') }} {{ enable_thinking }}")
    decode = tokenizer_of(folder).decode
    assert decode(translate(folder, ["chat"]).given[0]) == "2025-01-01 False"
    assert decode(translate(folder, ["chat"], chat_template=False).given[0]) == "French: chat\nEnglish:"


def test_reasoning_that_the_chat_template_opens_is_not_a_translation(tiny, translate, tmp_path):
    folder = shutil.copytree(tiny("chat"), tmp_path / "copy")
    (folder / "chat_template.jinja").write_text("{{ messages[-1].content }}<think>\n")
    result = translate(folder, LINES, max_tokens=2)
    assert (result.lines, result.replies_empty) == ([""] * 4, 4)


def test_a_model_that_writes_in_channels_is_refused(tiny, translate, tmp_path):
    folder = shutil.copytree(tiny("chat"), tmp_path / "copy")
    tokenizer = tokenizer_of(folder)
    tokenizer.add_tokens(["<|channel|>"], special_tokens=True)
    tokenizer.save_pretrained(folder)
    with pytest.raises(ToolkitError, match="in channels"):
        translate(folder, LINES)


def test_marian_gets_a_shells_redirection_as_it_is(tiny, translate):
    line = "chat >> noir"
    assert translate(tiny("marian"), [line]).given == [tokenizer_of(tiny("marian"))(line)["input_ids"]]


def test_characters_that_the_model_cannot_read_are_counted(tiny, translate):
    result = translate(tiny("t5"), ["chat", "кошка"])
    assert result.lines_with_unknown_tokens == 1
    assert any("1 of 2 lines" in note for note in result.notes)


def test_the_models_own_number_of_beams_is_the_default(tiny, translate, tmp_path):
    folder = shutil.copytree(tiny("marian"), tmp_path / "copy")
    files.write_json(folder / "generation_config.json", {"num_beams": 4, "decoder_start_token_id": 1})
    assert translate(folder, ["chat"]).search == "4 beams"
    assert translate(folder, ["chat"], beams=1).search == "greedy"


@pytest.mark.parametrize(
    ("family", "pair", "message"),
    [
        ("nllb", ("fr", "chr"), "does not have the language 'chr'"),
        ("mbart", ("sw", "en"), "does not have the language 'sw'"),
        ("m2m", ("en", "zh-TW"), "script Hant, and the model has only zh"),
        ("marian", ("ru", "en"), "translates from 'fr', and not from 'ru'"),
        ("marian", ("fr", "de"), "translates into 'en', and not into 'de'"),
        ("marian-group", ("fr", "nl"), "does not have the language 'nl'"),
    ],
)
def test_a_language_that_the_model_lacks_is_an_error(tiny, translate, family, pair, message):
    with pytest.raises(ToolkitError, match=message):
        translate(tiny(family), ["chat"], pair)


@pytest.mark.parametrize(
    ("family", "codes"),
    [
        (
            "nllb",
            "ne:npi_Deva si:sin_Sinh zh:zho_Hans zh-TW:zho_Hant zh_CN:zho_Hans ar:arb_Arab ar-Latn: "
            "ger:deu_Latn az:azj_Latn "
            "fa:pes_Arab prs:prs_Arab no:nob_Latn nn:nno_Latn ps:pbt_Arab tl:tgl_Latn pt-BR:por_Latn "
            "sr:srp_Cyrl sr@latin: ms:zsm_Latn sw:swh_Latn ks-Deva:kas_Deva ak:aka_Latn tw:twi_Latn",
        ),
        ("m2m", "eng:en zh-CN:zh nb:no fil:tl nso:ns pt_BR:pt eng_Latn:en"),
        ("mbart50", "ne:ne_NP en-GB:en_XX zh:zh_CN pt-BR:pt_XX rus:ru_RU zh-Hant:"),
    ],
)
def test_a_language_gets_the_models_code_for_its_script(tiny, params, family, codes):
    from hf_system.codes import choose_code, language_tokens

    known = language_tokens(tokenizer_of(tiny(family)))

    def chosen(language):
        try:
            return choose_code(language, known, {})
        except ToolkitError:
            return ""

    expected = dict(entry.split(":") for entry in codes.split())
    assert {language: chosen(language) for language in expected} == expected
    assert choose_code("xx", known, {"xx": min(known)}) == min(known)
    with pytest.raises(ToolkitError, match="has no code 'French'"):
        choose_code("fr", known, {"fr": "French"})


def test_a_script_that_needs_more_tokens_gets_a_higher_limit(params):
    from hf_system.lengths import token_ratio

    assert token_ratio("en", "ne", str.encode) > 2
    assert token_ratio("ne", "en", str.encode) == 1
