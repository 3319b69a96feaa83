import pytest

from umtbench.language.writing_systems import have_different_scripts, script_shares, usual_script

CODES = {
    "Arab": "ar ara arb ckb fa fas ps pus sd ug ur urd pes prs uig azb acm acq aeb ajp apc ars ary arz kas "
    "pbt snd per pa-PK az_IR ace_Arab",
    "Armn": "hy hye",
    "Beng": "as asm bn ben mni",
    "Cyrl": "ba be bel bg bul cv kk kaz ky kir mk mkd mn mon ru rus sah sr srp tg tgk tt tat uk ukr bak khk "
    "ce RU sr-RS uz@cyrillic ru_RU.UTF-8 xx-Cyrl",
    "Deva": "bho hi hin mai mr mar ne nep npi sa san awa hne mag kas_Deva",
    "Ethi": "am amh ti tir",
    "Geor": "ka kat",
    "Grek": "el ell",
    "Gujr": "gu guj",
    "Guru": "pa pan",
    "Hans": "cmn zh zho chi zh-CN zh-Hans-TW",
    "Hant": "yue zho_Hant zh-TW zho_HK",
    "Hebr": "he heb yi yid ydd iw",
    "Jpan": "ja jpn",
    "Khmr": "km khm",
    "Knda": "kn kan",
    "Kore": "ko kor",
    "Laoo": "lo lao",
    "Latn": "en fra pt-BR es-419 az azj uz kmr crh sh cnr sr_Latn sr-latn sr@latin tt@iqtelif sr-ME",
    "Mlym": "ml mal",
    "Mymr": "my mya shn",
    "Olck": "sat",
    "Orya": "or ori ory",
    "Sinh": "si sin",
    "Taml": "ta tam",
    "Telu": "te tel",
    "Thaa": "dv",
    "Thai": "th tha",
    "Tibt": "bo bod dz dzo",
    None: "xx xx-RU und und-RU mul english russian src trg tgt 1 _",
}


@pytest.mark.parametrize("script", CODES)
def test_the_usual_script_of_a_language(script):
    codes = CODES[script].split()
    assert {code: usual_script(code) for code in codes} == dict.fromkeys(codes, script)


def test_a_suffix_that_names_no_script_is_ignored():
    codes = ["en.true", "fr.norm", "fr-test", "ca@valencia", "de_DE.UTF-8"]
    assert {code: usual_script(code) for code in codes} == dict.fromkeys(codes, "Latn")
    assert usual_script("ru.true") == "Cyrl"


def test_scripts_differ_only_if_both_are_known():
    assert have_different_scripts(["pes", "en"]) and have_different_scripts(["xx-Latn", "ru"])
    assert not any(map(have_different_scripts, [["pes", "ar"], ["xx", "ru"], ["xx", "en"], ["src", "trg"]]))


@pytest.mark.parametrize(
    ("text", "script"),
    [
        ("ދިވެހި", "Thaa"),
        ("中文", "Hans"),
        ("日本語です", "Jpan"),
        ("かな", "Jpan"),
        ("한국어", "Kore"),
        ("да", "Cyrl"),
    ],
)
def test_the_main_script_of_a_text(text, script):
    shares = script_shares([text, "12 a"])
    assert max(shares, key=shares.get) == script
    assert shares[script] + shares["Latn"] == pytest.approx(1)
