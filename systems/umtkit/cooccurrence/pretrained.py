"""Vectors of words from the input embeddings of a multilingual masked language model.

No layer of the model is run. Its languages share one table of subwords, in which translations are near to
each other once each language's mean is removed (Libovický, Rosa and Fraser 2020).
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from tokenizers import Tokenizer

from umtkit import files
from umtkit.cooccurrence.products import Matrix
from umtkit.errors import ToolkitError
from umtkit.ragged import Floats, Ragged
from umtkit.similarity import unit_length
from umtkit.text.suffixes import MARK

_ARCHITECTURES = ("ForMaskedLM", "ForPreTraining")
_TABLES = ("word_embeddings.weight", "tok_embeddings.weight")
_FIRST_SUBWORD = 1.25  # its weight, since it usually holds the stem
_COMMON_SUBWORD = 0.25  # A subword's weight falls with this power of the number of words that have it.
_MEAN_WORDS = 20_000


def check_model(folder: Path) -> None:
    """Refuse a model that was trained for another task, since that may have used parallel text."""
    try:
        config = files.read_json(folder / "config.json")
    except ValueError as error:
        raise ToolkitError(f"the model's config.json is not JSON: {error}") from None
    architectures = list(map(str, config.get("architectures") or [])) if isinstance(config, dict) else []
    if not any(name.endswith(_ARCHITECTURES) for name in architectures):
        named = ", ".join(architectures) or "no architecture"
        raise ToolkitError(
            f"the model is not a masked language model: its config.json names {named}; "
            "give one such as FacebookAI/xlm-roberta-base"
        )


def pretrained_vectors(folder: Path, languages: Sequence[Sequence[str]]) -> list[Floats]:
    """For each language's words, from the most frequent, unit vectors that are centred on their mean."""
    subwords = _subwords(folder / "tokenizer.json", languages)
    table = _input_embeddings(folder / "model.safetensors")
    if max(words.values.max(initial=0) for words in subwords) >= len(table):
        raise ToolkitError("the model's tokenizer.json has more subwords than its model.safetensors")
    return [_composed(words, table) for words in subwords]


def _subwords(path: Path, languages: Sequence[Sequence[str]]) -> list[Ragged]:
    try:
        tokenizer = Tokenizer.from_file(str(path))
    except Exception as error:  # The library raises no narrower class.
        raise ToolkitError(f"cannot read the model's tokenizer.json: {error}") from None
    tokenizer.no_padding()
    tokenizer.no_truncation()

    def encode(word: str) -> list[int]:
        return list(tokenizer.encode(word.removeprefix(MARK), add_special_tokens=False).ids)

    return [Ragged.from_rows(map(encode, words)) for words in languages]


def _input_embeddings(path: Path) -> Floats:
    try:
        with safe_open(path, "np") as tensors:
            names = [name for name in tensors.keys() if name.endswith(_TABLES)]  # noqa: SIM118
            if not names:
                raise ToolkitError(f"the model's model.safetensors has no tensor named *.{_TABLES[0]}")
            return np.asarray(tensors.get_tensor(names[0]))
    except (SafetensorError, TypeError) as error:
        raise ToolkitError(
            f"cannot read the model's model.safetensors as 16-bit or 32-bit floats: {error}"
        ) from None


def _composed(words: Ragged, table: Floats) -> Floats:
    """A word is a weighted sum of its subwords, which are standardised over those that the language uses."""
    used, columns, uses = np.unique(words.values, return_inverse=True, return_counts=True)
    subwords = table[used].astype(np.float32)
    subwords = unit_length((subwords - subwords.mean(axis=0)) / (subwords.std(axis=0) + 1e-6))
    weights = uses[columns] ** -_COMMON_SUBWORD * np.where(words.positions() == 0, _FIRST_SUBWORD, 1)
    sums = (
        Matrix((weights.astype(np.float32), columns, words.offsets), shape=(len(words), len(used))) @ subwords
    )
    vectors = unit_length(sums)
    return unit_length(vectors - vectors[:_MEAN_WORDS].mean(axis=0))
