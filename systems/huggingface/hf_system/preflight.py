"""`python -m hf_system.preflight PARAMS WEIGHTS DEVICE GPUS`: refuse what would fail after the mining."""

import importlib.util
import sys
from collections.abc import Mapping
from pathlib import Path

from hf_system.settings import ModelSettings
from umtkit import files
from umtkit.errors import ToolkitError
from umtkit.prompting.prompts import Prompt, PromptSettings


def check(params: Mapping[str, object], weights: Path, device: str, gpus: int) -> None:
    prompt = PromptSettings.read(params)
    if gpus > 1:
        raise ToolkitError("a job runs its model on one GPU; pass gpus=1, or serve it and use system=chat")
    if not all(map(importlib.util.find_spec, ("torch", "transformers", "sentencepiece"))):
        raise ToolkitError(
            "it needs umtbench's extra `huggingface`; in a clone, run `make neural` or "
            f"`{sys.executable} -m pip install '.[huggingface]'`, or else pass runtime=docker"
        )
    from hf_system.checkpoint import Checkpoint
    from hf_system.encoding import Encoder
    from umtkit.cards.diagnosis import require_cards
    from umtkit.preflight import cards_to_try

    if gpus:
        require_cards(cards_to_try(device, gpus))
    checkpoint = Checkpoint.open(weights, ModelSettings.read(params))
    checkpoint.check_takes(prompt)
    Encoder(checkpoint).prompt(Prompt(prompt.system_message, [("a", "b")] * prompt.examples, "a", words=0))
    if device != "cpu" or not gpus:  # A cluster's login node may lack the memory for a GPU's model.
        checkpoint.load_as("auto")


if __name__ == "__main__":
    try:
        check(files.read_json(Path(sys.argv[1])), Path(sys.argv[2]), sys.argv[3], int(sys.argv[4]))
    except ToolkitError as error:
        sys.exit(str(error))
