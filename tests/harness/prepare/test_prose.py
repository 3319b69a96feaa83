import pytest

from umtbench.prepare.prose import is_prose


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        (("点击这个按钮就可以继续。", "このボタンをクリックして続行します。"), True),
        (("คลิกปุ่มนี้เพื่อดำเนินการต่อไป", "点击这个按钮就可以继续。"), True),
        (("继续。", "続行する。"), False),
        (("点击这个按钮就可以继续。", "Click here."), False),
        (("ཨེབ་རྟ་འདི་ཨེབ་གཏང་འབད་དེ་འཕྲོ་མཐུད།", "Click the button to go on."), True),
    ],
)
def test_sentences_are_found_in_scripts_without_spaces(row, expected):
    assert is_prose(row) == expected
