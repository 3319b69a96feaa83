import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tests.toolkit.defaults import defaults

from umtkit.smt.estimator import Estimator, EstimatorSettings
from umtkit.text.pipeline import TextPipeline
from umtkit.text.preprocess import TextSettings, tokenize
from umtkit.text.segmenter import needs_segmenting, with_spaces, without_spaces
from umtkit.text.tokenizer import Tokenizer

CHINESE = ["我们在 Calc 中打开文件。", "请输入 3.5 或者「名称」，然后保存。"]
THAI = ["ฉันชอบกินข้าว และเขาชอบน้ำ", "เขากินปลา และฉันกินข้าว"]
ZERO_WIDTH = ["ខ្ញុំ\u200bចូលចិត្ត\u200bសៀវភៅ ។", "គាត់\u200bអាន\u200bសៀវភៅ ។"]


def learn(source, target):
    """The pipeline as a model stores it. The made-up codes show that the script alone decides."""
    stored = tokenize("xx", source, "yy", target, defaults(TextSettings)).pipeline.to_json()
    return TextPipeline.from_json(json.loads(json.dumps(stored)))


def tokens_of(pipeline, line):
    [tokens] = pipeline.vocabulary.decode(pipeline.encode([line]))
    return " ".join(tokens)


def copied(pipeline, line):
    [restored] = pipeline.restore(pipeline.encode([line]), [line])
    return restored


@pytest.mark.parametrize(
    ("line", "tokens"),
    [
        ("我们在Calc中打开a.txt，共3,000.5行。", "我们 在 Calc 中 打开 a.txt ， 共 3,000.5 行 。"),
        ("我們在這裡學習𠮷", "我們 在 這裡 學習 𠮷"),
        ("メニューからファイルを開く。", "メニュー から ファイル を 開く 。"),
        ("ฉันชอบกินข้าว ๑๒ จาน", "ฉัน ชอบ กิน ข้าว ๑๒ จาน"),
        ("\u200bខ្ញុំ\u200bអានសៀវភៅ\u200bPDF\u200b។\u200b", "ខ្ញុំ អាន សៀវភៅ PDF ។"),
        ("ຂ້ອຍມັກພາສາລາວ", "ຂ້ອຍ ມັກ ພາສາ ລາວ"),
        ("မြန်မာစာကိုကြိုက်တယ်။", "မြန်မာ စာ ကို ကြိုက် တယ် ။"),
    ],
)
def test_unspaced_text_is_segmented_and_joined_again(line, tokens):
    pipeline = learn([line], [line])
    assert tokens_of(pipeline, line) == tokens
    assert copied(pipeline, line).replace("\u200b", "") == line.replace("\u200b", "")


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.text("文件𠮷のーกิ้ๆខ្၏aB5.,'。 \u3000\u200b\u200d\u0301\ufe00"))
def test_segmenting_loses_only_white_space(line):
    assert "".join(Tokenizer("en", segments=True)(line)) == "".join(line.replace("\u200b", "").split())


@pytest.mark.parametrize(
    ("training", "tokens", "line"),
    [
        (CHINESE, "请 在 Writer 中 输入 12 ， 保存 「 文件 」 。", "请在 Writer 中输入 12，保存「文件」。"),
        (["我们在Calc中打开文件。"], "在 Writer 中 输入 12 或者 Math 。", "在Writer中输入12或者Math。"),
        (CHINESE, "打开 LibreOffice Calc", "打开 LibreOffice Calc"),
        (THAI, "เขา ชอบ ปลา และ ฉัน ชอบ น้ำ", "เขาชอบปลา และฉันชอบน้ำ"),
        (ZERO_WIDTH, "ខ្ញុំ អាន សៀវភៅ ។", "ខ្ញុំ\u200bអាន\u200bសៀវភៅ ។"),
    ],
)
def test_output_is_joined_as_the_training_text_is(training, tokens, line):
    assert learn(["a"], training).detokenizer(tokens.split()) == line


@pytest.mark.parametrize("line", ["小猫 看着 红色的 船 。", "小 猫 看 着 船 。", "ฉัน ชอบ กิน ข้าวผัด กับ ปลา"])
def test_text_that_the_user_segmented_keeps_its_words_and_spaces(line):
    pipeline = learn([line], [line])
    assert tokens_of(pipeline, line) == line
    assert pipeline.detokenizer(line.split()[::-1][1:]) == " ".join(line.split()[::-1][1:])


def test_words_copied_from_unspaced_text_get_the_targets_spaces():
    assert copied(learn(CHINESE, ["ファイル を 開く 。"]), "打开Calc文件") == "打开 Calc 文件"


def test_input_that_is_not_segmented_as_the_training_text_was_draws_a_warning(caplog):
    pipeline = learn(["小猫 看着 红色的 船 。"], ["a"])
    copied(pipeline, "小猫 看着 红色的 船 。")
    assert not caplog.text
    copied(pipeline, "小猫看着红色的船。")
    assert "this model does not segment text" in caplog.text


def test_a_few_quoted_words_do_not_make_a_text_unspaced():
    french = ["Le mot 我们打开文件 est chinois.", *["Ouvrez le fichier, puis fermez la fenêtre."] * 3]
    assert tokens_of(learn(french, french), french[0]) == "le mot 我们打开文件 est chinois ."


def test_the_whole_text_decides_and_not_its_beginning():
    assert needs_segmenting(["Calc"] * 2500 + CHINESE * 200)


def test_a_model_of_format_1_does_not_segment_or_join():
    stored = {
        "tokenizer": {"language": "zh", "abbreviations": [], "number_abbreviations": []},
        "truecaser": {"forms": {}},
        "gaps": {"a 。": ""},
        "words": [],
    }
    pipeline = TextPipeline.from_json(stored)
    assert tokens_of(pipeline, "在Calc中打开文件。") == "在Calc中打开文件 。"
    assert pipeline.detokenizer(["打开", "文件", "。"]) == "打开 文件。"


def test_spaces_are_added_and_removed_only_between_words():
    assert with_spaces("打开文件Calc中（3行）") == "打开 文件 Calc 中（3 行）"
    assert without_spaces("打开 文件 Open Calc 中") == "打开文件 Open Calc 中"


def test_the_language_models_memory_is_judged_by_words():
    assert Estimator.for_texts([["我们打开文件"] * 10], defaults(EstimatorSettings)).words == 30
