"""What is refused before any text is mined."""

import shutil

import pytest

from umtkit import files
from umtkit.errors import ToolkitError

pytestmark = pytest.mark.neural


@pytest.fixture
def check(params):
    from hf_system import preflight

    return lambda folder, gpus=0, **changes: preflight.check(params | changes, folder, "cpu", gpus)


@pytest.fixture
def folder(tiny, tmp_path):
    return shutil.copytree(tiny("chat"), tmp_path / "copy")


def change_config(folder, **keys):
    files.write_json(folder / "config.json", files.read_json(folder / "config.json") | keys)


def test_a_missing_extra_is_named(check, tmp_path, monkeypatch):
    monkeypatch.setattr("importlib.util.find_spec", lambda name: name != "transformers")
    with pytest.raises(ToolkitError, match=r"pip install '\.\[huggingface\]'"):
        check(tmp_path)


@pytest.mark.parametrize(
    ("family", "changes", "message"),
    [
        ("chat", {"prompt": "{sentence}"}, "unknown field {sentence}"),
        ("chat", {"gpus": 2}, "on one GPU"),
        ("nllb", {"examples": 2, "words": 1}, "leave out system.examples and system.words"),
        ("marian", {"prompt": "{text}"}, "leave out system.prompt"),
    ],
)
def test_parameters_that_cannot_work(tiny, check, family, changes, message):
    check(tiny(family))
    with pytest.raises(ToolkitError, match=message):
        check(tiny(family), **changes)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"model_type": "bert"}, "'bert' does not generate text"),
        ({"model_type": "vit"}, "'vit' does not generate text"),
        ({"num_hidden_layers": 2}, "lack 9 of the weights"),
        ({"model_type": "mine", "auto_map": {"AutoConfig": "mine.Config"}}, "its own Python code"),
    ],
)
def test_a_model_that_cannot_translate(check, folder, keys, message):
    change_config(folder, **keys)
    with pytest.raises(ToolkitError, match=message):
        check(folder)


@pytest.mark.parametrize(
    ("family", "pattern", "message"),
    [
        ("chat", "*.safetensors", "has no model"),
        ("chat", "token*", "tokenizer"),
        ("t5", "token*", "no tokenizer"),
    ],
)
def test_a_missing_file(tiny, check, tmp_path, family, pattern, message):
    folder = shutil.copytree(tiny(family), tmp_path / "copy", ignore=shutil.ignore_patterns(pattern))
    with pytest.raises(ToolkitError, match=message):
        check(folder)


def test_a_model_that_needs_codes_is_not_prompted(tiny, check, folder):
    for name in ("config.json", "model.safetensors"):
        shutil.copy(tiny("nllb") / name, folder)
    with pytest.raises(ToolkitError, match="needs language codes"):
        check(folder)


def test_a_chat_template_that_has_no_system_message(check, folder):
    refusal = "{% if messages[0].role == 'system' %}{{ raise_exception('No system role') }}{% endif %}x"
    (folder / "chat_template.jinja").write_text(refusal)
    check(folder)
    with pytest.raises(ToolkitError, match=r"No system role.*leave out system\.system_message"):
        check(folder, system_message="Be exact.")


def test_the_older_format_is_read_only_if_it_holds_just_tensors(tiny, translate, check, folder):
    import torch
    from safetensors.torch import load_file

    tensors = load_file(folder / "model.safetensors")
    torch.save(tensors, folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()
    assert translate(folder, ["chat"]).lines == translate(tiny("chat"), ["chat"]).lines
    torch.save(tensors | {"other": folder}, folder / "pytorch_model.bin")
    with pytest.raises(ToolkitError, match="holds more than tensors"):
        check(folder)
