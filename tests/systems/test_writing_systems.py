"""The bundled systems on text without spaces, and on Turkish."""

import itertools

SUBJECTS = {"chat": "小猫", "marin": "水手", "voisine": "邻居", "chauffeur": "司机"}
VERBS = {"aime": "喜欢", "cherche": "寻找", "oublie": "忘记"}
OBJECTS = {"le bateau rouge": "红色的船", "un jardin": "一个花园", "Linux": "Linux"}


def test_pbsmt_learns_and_writes_chinese_without_spaces(workspace):
    pairs = [
        (f"{s} {v} {o}.", f"{SUBJECTS[s]}{VERBS[v]}{OBJECTS[o]}。")
        for s, v, o in itertools.product(SUBJECTS, VERBS, OBJECTS)
    ]
    held_out = {"test": pairs[::14], "dev": pairs[5:6]}
    train = [pair for pair in pairs if pair not in held_out["test"] + held_out["dev"]]
    texts = {name: list(zip(*text, strict=True)) for name, text in {"train": train, **held_out}.items()}
    workspace.suite("supervised", **texts, cell_keys={"part": "all"})
    [row] = workspace.run("pbsmt", "system.mert_iterations=0")
    assert workspace.output(row) == list(texts["test"][1])


def test_respell_segments_its_input_and_joins_its_output(workspace):
    train = ["我们打开文件"], ["我們打開文件，我們學習"]
    workspace.suite("monolingual", train=train, test=(["学习文件，打开"], ["一二三"]))
    [row] = workspace.run("respell")
    assert workspace.output(row) == ["學習文件，打開"]


def test_respell_cases_by_the_targets_rules(workspace):
    workspace.suite(
        "monolingual", train=(["a"], ["İnternet", "internet ve internet"]), test=(["Internet"], ["b"])
    )
    suite = workspace.folder / "suite.yaml"
    suite.write_text(suite.read_text().replace('"yy"', '"tur"').replace("xx-yy", "xx-tur"))
    [row] = workspace.run("respell")
    assert workspace.output(row) == ["İnternet"]
