"""Tensors on disk as NumPy's `.npz`, which is read without unpickling."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import torch

from umtkit import files
from umtkit.neural.bilingual import BilingualTransformer
from umtkit.neural.settings import NetworkSettings
from umtkit.neural.transformer import Transformer


def write_tensors(path: Path, tensors: Mapping[str, torch.Tensor]) -> None:
    files.write_named_arrays(path, {name: tensor.numpy(force=True) for name, tensor in tensors.items()})


def read_tensors(path: Path) -> dict[str, torch.Tensor]:
    with np.load(path, allow_pickle=False) as arrays:
        return {name: torch.from_numpy(array) for name, array in arrays.items()}


def read_model(path: Path, settings: NetworkSettings, device: torch.device) -> Transformer:
    weights = read_tensors(path)
    kind = BilingualTransformer if "languages" in weights else Transformer
    model = kind(len(weights["table"]), settings)
    model.load_state_dict(weights)
    return model.to(device)
