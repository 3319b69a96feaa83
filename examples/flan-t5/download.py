"""Download the model into `weights`, which git ignores."""

import shutil
from pathlib import Path

from huggingface_hub import hf_hub_download

MODEL = "google/flan-t5-small"
FILES = [
    "config.json",
    "generation_config.json",
    "model.safetensors",
    "special_tokens_map.json",
    "tokenizer.json",
    "tokenizer_config.json",
]
WEIGHTS = Path(__file__).with_name("weights")

for name in FILES:
    hf_hub_download(MODEL, name, local_dir=WEIGHTS)
# The client's records hold the time of the download, which would enter the identity of every result.
shutil.rmtree(WEIGHTS / ".cache")
