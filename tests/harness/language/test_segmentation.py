import sys

from umtbench.language.segmentation import UNSPACED, is_in_unspaced_script


def test_every_character_of_a_script_without_spaces_is_recognised():
    characters = UNSPACED.findall("".join(map(chr, range(sys.maxunicode + 1))))
    assert len(characters) > 90_000 and all(map(is_in_unspaced_script, characters))
    assert not is_in_unspaced_script("한국어")
