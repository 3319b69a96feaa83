"""Opening a pretrained model's folder. No code from the folder is run, and no pickle is executed."""

import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer
from transformers.models.auto import modeling_auto

from hf_system.codes import is_translation_model
from hf_system.settings import ModelSettings
from umtkit.errors import ToolkitError
from umtkit.prompting.prompts import PromptSettings
from umtkit.prompting.template import AUTO

Kind = Literal["translation", "sequence-to-sequence", "chat", "completion"]

_WEIGHT_FILES = ("model*.safetensors", "pytorch_model*.bin")


@dataclass(frozen=True)
class Checkpoint:
    folder: Path
    config: Any
    tokenizer: Any
    kind: Kind
    context: int  # tokens; a causal model shares them between the prompt and the reply

    @staticmethod
    def open(folder: Path, settings: ModelSettings) -> "Checkpoint":
        if not any(any(folder.glob(pattern)) for pattern in _WEIGHT_FILES):
            raise ToolkitError(
                f"the model has no {' or '.join(_WEIGHT_FILES)}; name a whole model in the format of "
                "Transformers, and not an adapter or a GGUF or ONNX file"
            )
        with _reading("config.json"):
            config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
        _check_generates_text(config)
        with _reading("tokenizer"):
            tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        # Without its files, a tokenizer is made with no vocabulary.
        if not any(
            (folder / name).exists() for name in ("tokenizer.json", *tokenizer.vocab_files_names.values())
        ):
            raise ToolkitError(
                "the model has no tokenizer; save it beside the weights with `save_pretrained`"
            )
        if "<|channel|>" in tokenizer.get_added_vocab():
            raise ToolkitError(
                "the model writes its reasoning and its answer in channels, which this system cannot tell "
                "apart; serve it, and use system=chat"
            )
        kind: Kind = "chat" if tokenizer.chat_template and settings.chat_template else "completion"
        if config.is_encoder_decoder:
            kind = "translation" if is_translation_model(config, tokenizer) else "sequence-to-sequence"
        context = (
            getattr(config.get_text_config(), "max_position_embeddings", 0) or tokenizer.model_max_length
        )
        return Checkpoint(folder, config, tokenizer, kind, min(context, settings.context or context))

    @property
    def is_causal(self) -> bool:
        return self.kind in ("chat", "completion")

    def check_takes(self, prompt: PromptSettings) -> None:
        """Refuse the parameters that would have no effect."""
        given = {
            "examples": prompt.examples,
            "words": prompt.words,
            "system_message": prompt.system_message,
            "prompt": prompt.prompt != AUTO,
        }
        if self.kind == "translation" and any(given.values()):
            names = " and ".join(f"system.{name}" for name, value in given.items() if value)
            raise ToolkitError(f"a translation model takes no prompt and cannot be taught; leave out {names}")

    def load(self, precision: str, device: str) -> Any:
        """With `auto`, a CPU uses float32, and a GPU uses the precision of the files if it has that."""
        if precision == AUTO and device == "cpu":
            precision = "float32"
        network = self.load_as(precision)
        if precision == AUTO and network.dtype == torch.bfloat16 and not torch.cuda.is_bf16_supported(False):
            network = network.float()
        try:
            return network.to(device)
        except torch.OutOfMemoryError:
            raise ToolkitError(
                "the model does not fit in the GPU's free memory; pass system.precision=bfloat16 if its "
                "files have 32 bits, or serve it on several GPUs and use system=chat"
            ) from None

    def load_as(self, precision: str) -> Any:
        loader = AutoModelForCausalLM if self.is_causal else AutoModelForSeq2SeqLM
        with _reading("weights"):
            loaded: Any = loader.from_pretrained(
                self.folder,
                dtype=precision,
                trust_remote_code=False,
                weights_only=True,
                output_loading_info=True,
            )
        network, report = loaded
        if missing := sorted(report["missing_keys"]):  # Transformers would fill these with random numbers.
            raise ToolkitError(
                f"the model's files lack {len(missing)} of the weights of {type(network).__name__}, such as "
                f"{missing[0]}; name a model that was trained to generate text"
            )
        return network


def _check_generates_text(config: Any) -> None:
    name = config.model_type
    if config.is_encoder_decoder:
        generates = name in modeling_auto.MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING_NAMES
    else:
        # Transformers can also run an encoder such as BERT from left to right, for which it was not trained.
        is_masked = name in modeling_auto.MODEL_FOR_MASKED_LM_MAPPING_NAMES
        is_encoder = is_masked and not getattr(config, "is_decoder", False)
        generates = name in modeling_auto.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES and not is_encoder
    if not generates:
        raise ToolkitError(
            f"a model of the type '{name}' does not generate text from text; "
            "name a sequence-to-sequence or a causal language model"
        )


@contextmanager
def _reading(part: str) -> Iterator[None]:
    try:
        yield
    except pickle.UnpicklingError:
        raise ToolkitError(
            "the model's pytorch_model.bin is damaged or holds more than tensors; use a copy in safetensors"
        ) from None
    except Exception as error:  # Transformers and the libraries under it have no common class of errors.
        if "trust_remote_code" in str(error):
            raise ToolkitError(
                "the model needs its own Python code, which is never run; serve it, and use system=chat"
            ) from None
        raise ToolkitError(f"cannot read the model's {part}: {' '.join(str(error).split())}") from None
