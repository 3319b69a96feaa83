"""Tiny random models of each family, and the system's commands in this process. Nothing is downloaded."""

import io
import json
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import pytest
from ruamel.yaml import YAML

from umtkit import files
from umtkit.contract.job import JobArguments
from umtkit.prompting.material import Material
from umtkit.stats import JobStats, collecting

SYSTEM = Path(__file__).parents[3] / "systems" / "huggingface"
TEXT = [
    "translate French to English: le chat noir dort. The black cat sleeps!",
    "Translate this text from French into English. Reply with only the translation.",
    "Word translations may help: quiz = jeu; <a/b> | {x} _ 0123456789?",
]
CHAT_TEMPLATE = (
    "{% for m in messages %}<|start|>{{ m.role }}\n{{ m.content }}<|end|>{% endfor %}"
    "{% if add_generation_prompt %}<|start|>assistant\n{% endif %}"
)
# Large random weights make each output depend on every token of its input.
BART_SIZES = {
    "d_model": 16,
    **{
        f"{side}_{name}": size
        for side in ("encoder", "decoder")
        for name, size in {"layers": 1, "attention_heads": 2, "ffn_dim": 16}.items()
    },
    "max_position_embeddings": 128,
    "init_std": 1.0,
}


def _byte_level(transformers, **keys):
    from tokenizers import ByteLevelBPETokenizer

    model = ByteLevelBPETokenizer()
    model.train_from_iterator(TEXT * 2, 400, special_tokens=["<|end|>", "<|start|>"], show_progress=False)
    special = {"eos_token": "<|end|>", "extra_special_tokens": ["<|start|>"]}
    return transformers.TokenizersBackend(tokenizer_object=model._tokenizer, **special, **keys)


def _sentencepiece(folder, *more):
    import sentencepiece

    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(TEXT),
        model_writer=model,
        model_type="char",
        minloglevel=2,
        character_coverage=1,
    )
    (folder / "pieces").write_bytes(model.getvalue())
    pieces = dict.fromkeys(["<s>", "<pad>", "</s>", "<unk>", *_letters(), *more])
    files.write_json(folder / "ids", {piece: number for number, piece in enumerate(pieces)})
    return str(folder / "pieces"), str(folder / "ids")


def _letters():
    return sorted(set("".join(TEXT).replace(" ", "▁")))


def _tokenizer_and_config(family, folder):
    import transformers as t

    special = ["<s>", "<pad>", "</s>", "<unk>"]
    scored = [(piece, 0.0) for piece in special] + [(letter, -1.0) for letter in _letters()]
    ids = {"bos_token_id": 0, "pad_token_id": 1, "eos_token_id": 2, "decoder_start_token_id": 2}
    if family == "recurrent":
        sizes = {"hidden_size": 16, "state_size": 4, "num_hidden_layers": 1, "initializer_range": 1.0}
        return _byte_level(t), t.MambaConfig(**sizes)
    if family in ("chat", "completion"):
        ids = {"bos_token_id": 0, "eos_token_id": 0, "initializer_range": 1.0}
        if family == "completion":
            return _byte_level(t), t.GPT2Config(n_embd=16, n_layer=1, n_head=2, n_positions=128, **ids)
        sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
        return _byte_level(t, chat_template=CHAT_TEMPLATE), t.LlamaConfig(**sizes, **ids)
    if family in ("t5", "madlad"):
        tags = [("<2en>", 0.0), ("<2fr>", 0.0)] * (family == "madlad")
        sizes = {"d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 1, "num_heads": 2}
        config = t.T5Config(**sizes, decoder_start_token_id=0, initializer_factor=5.0)
        return t.T5Tokenizer(vocab=scored[1:] + tags, extra_ids=0, model_max_length=128), config
    if family == "nllb":
        vocabulary = {piece: number for number, (piece, _) in enumerate(scored)}
        return t.NllbTokenizer(vocab=vocabulary, merges=[]), t.M2M100Config(**BART_SIZES, **ids)
    if family == "m2m":
        pieces, vocabulary = _sentencepiece(folder)
        return t.M2M100Tokenizer(vocabulary, pieces), t.M2M100Config(**BART_SIZES, **ids)
    if family == "mbart50":
        scored += [(code, 0.0) for code in t.models.mbart50.tokenization_mbart50.FAIRSEQ_LANGUAGE_CODES]
        return t.MBart50Tokenizer(vocab=scored), t.MBartConfig(**BART_SIZES, **ids)
    if family == "mbart":
        scored += [(code, 0.0) for code in t.models.mbart.tokenization_mbart.FAIRSEQ_LANGUAGE_CODES]
        return t.MBartTokenizer(vocab=scored), t.MBartConfig(**BART_SIZES, **ids)
    target, tags = ("en", []) if family == "marian" else ("gem", [">>eng<<", ">>deu<<"])
    pieces, vocabulary = _sentencepiece(folder, *tags)
    tokenizer = t.MarianTokenizer(pieces, pieces, vocabulary, source_lang="fr", target_lang=target)
    return tokenizer, t.MarianConfig(**BART_SIZES, **ids | {"decoder_start_token_id": 1})


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """Gives the folder of a family's model. Its generation_config.json asks for sampling."""
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")

    @cache
    def make(family):
        folder = tmp_path_factory.mktemp(family)
        tokenizer, config = _tokenizer_and_config(family, tmp_path_factory.mktemp("pieces"))
        config.vocab_size = config.decoder_vocab_size = len(tokenizer) + 100 * (family == "m2m")
        torch.manual_seed(0)
        kind = "AutoModelForSeq2SeqLM" if config.is_encoder_decoder else "AutoModelForCausalLM"
        model = getattr(transformers, kind).from_config(config)
        model.generation_config.update(
            do_sample=True, temperature=5.0, repetition_penalty=9.0, max_new_tokens=2
        )
        if family == "nllb":  # Most of its vocabulary is language codes, which decode to nothing.
            model.get_input_embeddings().weight.data[4 + len(_letters()) :] *= 0.1
        model.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        return folder

    return make


@pytest.fixture
def params(monkeypatch):
    """The default parameters. The system's package can then be imported."""
    monkeypatch.syspath_prepend(SYSTEM)
    manifest = YAML(typ="safe").load(SYSTEM / "system.yaml")
    monkeypatch.setenv("USE_HUB_KERNELS", manifest["env"]["USE_HUB_KERNELS"])
    return manifest["params"]


@pytest.fixture
def translate(tiny, params, tmp_path, monkeypatch):
    """Runs `translate`, on a GPU if there is one. The result has the lines, stats and inputs."""
    import torch
    from hf_system import translate as command
    from hf_system.search import Search

    given, generate = [], Search._generate

    def recording(self, batch):
        given.extend(list(one.ids) for one in batch)
        return generate(self, batch)

    def run(folder, lines, pair=("fr", "en"), material=None, **changes):
        paths = {name: tmp_path / name for name in ("input", "output", "params")} | {"weights": folder}
        files.write_lines(paths["input"], lines)
        paths["params"].write_text(json.dumps(params | {"max_tokens": 8} | changes))
        (material or Material()).save(tmp_path)
        device, stats = "cuda" if torch.cuda.is_available() else "cpu", JobStats()
        given.clear()
        with collecting(stats), monkeypatch.context() as patch:
            patch.setattr(Search, "_generate", recording)
            command.translate(JobArguments(tmp_path, paths, *pair, 1, 1, device, "", "", stats))
        output = paths["output"].read_bytes().decode().split("\n")[:-1]
        return SimpleNamespace(
            lines=output, given=list(given), notes=stats.notes, **stats.figures, **stats.choices
        )

    return run
