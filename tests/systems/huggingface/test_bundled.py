"""The manifest and the image, and a real model through the harness."""

from pathlib import Path

import pytest

from umtbench.system.loader import load_system

ROOT = Path(__file__).parents[3]


def test_the_image_installs_the_tested_versions():
    pins = (ROOT / "systems/huggingface/requirements.txt").read_text().split("\n")[1:-1]
    assert any(pin.startswith("transformers==") for pin in pins)
    assert set(pins) - set((ROOT / "constraints.txt").read_text().split("\n")) == set()


@pytest.mark.parametrize(
    ("wanted", "others"),
    [
        (
            "model-00001-of-00002.safetensors model.safetensors.index.json tokenizer.json "
            "chat_template.jinja",
            "pytorch_model.bin consolidated.safetensors onnx/model.onnx training_args.bin modeling_mine.py",
        ),
        (
            "pytorch_model.bin source.spm vocab.json sentencepiece.bpe.model special_tokens_map.json",
            "tf_model.h5 flax_model.msgpack rust_model.ot README.md",
        ),
    ],
)
def test_only_one_format_of_the_weights_is_fetched(wanted, others):
    spec, names = load_system("huggingface").manifest.weights, ["config.json", *wanted.split()]
    assert spec.select([*names, *others.split()], "the model") == sorted(names)


@pytest.mark.neural
@pytest.mark.pretrained
def test_flan_t5_translates_on_its_own_track(workspace):
    pytest.importorskip("transformers")
    french, english = (
        ["La maison est grande.", "Merci beaucoup."],
        ["The house is big.", "Thank you very much."],
    )
    workspace.suite(
        "parallel",
        train=[[f"{word} {n}" for n in range(30)] for word in ("le chat", "a dog")],
        test=(french, english),
    )
    [row] = workspace.run(
        "huggingface", "system.model=google/flan-t5-small", "system.languages=xx=French,yy=English", "gpus=0"
    )
    assert row["track"] == "unsupervised, pretrained on parallel or unknown text"
    assert ["house" in line for line in workspace.output(row)] == [True, False]
    assert row["output_tokens"] > 0
