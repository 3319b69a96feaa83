"""Make a COMET model with random weights, and score lines with the library itself.

Usage, with the Python of the metric's environment: tiny_comet.py FOLDER SAMPLES.json
It writes checkpoints/model.ckpt, checkpoints/incomplete.ckpt and scores.json in FOLDER.
"""

import json
import string
import sys
from pathlib import Path

import torch
from comet.models import RegressionMetric
from tokenizers import Tokenizer, models, pre_tokenizers, processors
from transformers import XLMRobertaConfig, XLMRobertaTokenizerFast


def save_encoder(folder):
    pieces = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", "▁", *string.ascii_letters]
    tokenizer = Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces], unk_id=3))
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    tokenizer.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0))
    XLMRobertaTokenizerFast(tokenizer_object=tokenizer).save_pretrained(folder)
    XLMRobertaConfig(
        vocab_size=len(pieces),
        hidden_size=16,
        intermediate_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        max_position_embeddings=514,
    ).save_pretrained(folder)


def main(folder, samples):
    torch.manual_seed(0)
    save_encoder(folder / "encoder")
    model = RegressionMetric(
        pretrained_model=str(folder / "encoder"), hidden_sizes=[8], load_pretrained_weights=False
    )
    (folder / "hparams.yaml").write_text(json.dumps(model.hparams))
    (folder / "checkpoints").mkdir()
    # The published checkpoints come from Lightning 1, and hold a tensor that transformers no longer uses.
    weights = model.state_dict() | {"encoder.model.embeddings.position_ids": torch.arange(514)[None]}
    encoder_only = {key: value for key, value in weights.items() if key.startswith("encoder.")}
    common = {"hyper_parameters": dict(model.hparams), "pytorch-lightning_version": "1.8.3.post1"}
    torch.save(common | {"state_dict": weights}, folder / "checkpoints/model.ckpt")
    torch.save(common | {"state_dict": encoder_only}, folder / "checkpoints/incomplete.ckpt")

    found = model.predict(samples, batch_size=1, gpus=0, length_batching=False, progress_bar=False)
    (folder / "scores.json").write_text(json.dumps(found.scores))


if __name__ == "__main__":
    main(Path(sys.argv[1]), json.loads(Path(sys.argv[2]).read_bytes()))
