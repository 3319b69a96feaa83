import pytest

from umtbench.language.variants import matching_codes

DEBIAN = ["de", "es", "es-419", "fa", "ko", "nb", "nn", "pt", "pt-BR", "sr", "sr-Latn", "zh-CN", "zh-TW"]


@pytest.mark.parametrize(
    ("codes", "language"),
    [
        ("de DE deu ger deu_Latn de-AT", "de"),
        ("zh zh_CN zh-Hans zho_Hans cmn zh-SG", "zh-CN"),
        ("zh-TW zh-Hant zho_Hant zh-HK", "zh-TW"),
        ("pt por_Latn pt-PT pt-AO", "pt"),
        ("pt-BR pt_BR por-br", "pt-BR"),
        ("es-MX", "es-419"),
        ("no nb nob_Latn", "nb"),
        ("sr srp_Cyrl sr-RS", "sr"),
        ("sr-Latn sr@latin srp_Latn", "sr-Latn"),
        ("kor_Hang", "ko"),
        ("pes_Arab fa-IR", "fa"),
    ],
)
def test_a_code_finds_its_language_however_it_is_written(codes, language):
    for code in codes.split():
        assert matching_codes(code, DEBIAN) == [language], code


@pytest.mark.parametrize("code", ["de-Cyrl", "zh-Latn", "yue", "prs", "fa-AF", "hr", "sr-ijekavsk", "src"])
def test_another_script_or_language_is_no_match(code):
    assert matching_codes(code, DEBIAN) == []


@pytest.mark.parametrize(
    ("code", "available", "matches"),
    [
        ("zh", ["zh-TW"], []),
        ("fa", ["prs_Arab", "pes_Arab"], ["pes_Arab"]),
        ("twi", ["aka_Latn", "twi_Latn"], ["twi_Latn"]),
        ("fr", ["fr-CA", "fr-FR"], ["fr-FR"]),
        ("gsw", ["gsw-BE", "gsw-ZH"], ["gsw-BE", "gsw-ZH"]),
    ],
)
def test_close_languages_are_kept_apart(code, available, matches):
    assert matching_codes(code, available) == matches
