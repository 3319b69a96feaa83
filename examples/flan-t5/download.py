"""Download the model into `weights`, which git ignores."""

import shutil
from pathlib import Path

from huggingface_hub import snapshot_download

WEIGHTS = Path(__file__).with_name("weights")

snapshot_download("google/flan-t5-small", local_dir=WEIGHTS, allow_patterns=["*.json", "*.safetensors"])
# The client's records hold the time of the download, which would enter the identity of every result.
shutil.rmtree(WEIGHTS / ".cache")
