"""The output layer and its label-smoothed cross-entropy, a block of rows at a time.

The matrix of every position by every subword is the largest in training. Here it is never held whole: each
block gives its gradients at once, while it is still in the processor's cache.
"""

from typing import Any

import torch
from torch import Tensor

_CPU_ROWS, _GPU_ROWS = 256, 4096


def smoothed_loss(states: Tensor, table: Tensor, target: Tensor, smoothing: float) -> Tensor:
    """Equals `cross_entropy(states @ table.T, target, reduction="sum", label_smoothing=smoothing)`."""
    loss: Tensor = _Loss.apply(states, table, target, smoothing, torch.is_grad_enabled())  # type: ignore[no-untyped-call]
    return loss


class _Loss(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, states: Tensor, table: Tensor, target: Tensor, smoothing: float, learns: bool
    ) -> Tensor:
        kind = states.device.type
        dtype = torch.get_autocast_dtype(kind) if torch.is_autocast_enabled(kind) else states.dtype
        rows, weights = _CPU_ROWS if kind == "cpu" else _GPU_ROWS, table.to(dtype)
        loss, to_states, to_table = table.new_zeros(()), [], torch.zeros_like(table)
        for block, wanted in zip(
            torch.split(states.to(dtype), rows), torch.split(target[:, None], rows), strict=True
        ):
            logs = (block @ weights.T).to(table.dtype).log_softmax(1)
            loss -= (1 - smoothing) * logs.gather(1, wanted).sum() + smoothing * logs.sum() / len(table)
            if learns:
                error = logs.exp_().sub_(smoothing / len(table))
                error = error.scatter_(1, wanted, error.gather(1, wanted) - (1 - smoothing)).to(dtype)
                to_states.append(error @ weights)
                to_table += error.T @ block
        if learns:
            ctx.save_for_backward(torch.cat(to_states).to(states.dtype), to_table)
        return loss

    @staticmethod
    def backward(ctx: Any, scale: Tensor) -> tuple[Tensor | None, ...]:
        to_states, to_table = ctx.saved_tensors
        return to_states * scale, to_table * scale, None, None, None
