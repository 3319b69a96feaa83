"""The share of an output that is only copied, and its script."""

import pytest

from umtbench.scoring.untranslated import is_in_target_script, untranslated


@pytest.mark.parametrize(
    ("source", "output", "references", "expected"),
    [
        ("Открыть файл Linux 12.", "Open файл Linux 12.", ["Open the Linux file 12."], 100 / 3),
        ("le Chat dort", "the CHAT sleeps", ["the cat sleeps", "a chat sleeps"], 0),
        ("我们看书。", "我们 read .", ["We read."], 200 / 3),
        ("我们看书。", "我们看书.", ["We read."], 100),
        ("le chat", "", ["the cat"], 0),
    ],
)
def test_a_word_is_untranslated_if_the_source_has_it_and_no_reference_does(
    source, output, references, expected
):
    assert untranslated([source], [output], [[line] for line in references]) == pytest.approx(expected)


def test_the_references_decide_the_script():
    assert is_in_target_script(["Open the файл"], [["Open the file"]])
    assert not is_in_target_script(["Закрыть the окно"], [["Open the file"]])
    assert is_in_target_script(["Открыть Linux"], [["Запустить Linux"]])
