"""The output layer and its label-smoothed cross-entropy, a block of rows at a time.

The matrix of positions by subwords is the largest in training. It is never in memory as a whole: each
block's gradients are computed at once, while the block is still in the processor's cache.
"""

from typing import Any

import torch
from torch import Tensor

_CPU_ROWS, _GPU_ROWS = 256, 4096


def smoothed_loss(states: Tensor, table: Tensor, target: Tensor, smoothing: float) -> Tensor:
    """Equals `cross_entropy(states @ table.T, target, reduction="sum", label_smoothing=smoothing)`."""
    loss: Tensor = _SmoothedLoss.apply(states, table, target, smoothing, torch.is_grad_enabled())  # type: ignore[no-untyped-call]
    return loss


class _SmoothedLoss(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, states: Tensor, table: Tensor, target: Tensor, smoothing: float, needs_gradients: bool
    ) -> Tensor:
        device_type = states.device.type
        dtype = (
            torch.get_autocast_dtype(device_type) if torch.is_autocast_enabled(device_type) else states.dtype
        )
        rows, weights = _CPU_ROWS if device_type == "cpu" else _GPU_ROWS, table.to(dtype)
        loss, state_gradients, table_gradient = table.new_zeros(()), [], torch.zeros_like(table)
        for block, correct in zip(
            torch.split(states.to(dtype), rows), torch.split(target[:, None], rows), strict=True
        ):
            logs = (block @ weights.T).to(table.dtype).log_softmax(1)
            loss -= (1 - smoothing) * logs.gather(1, correct).sum() + smoothing * logs.sum() / len(table)
            if needs_gradients:
                error = logs.exp_().sub_(smoothing / len(table))
                error = error.scatter_(1, correct, error.gather(1, correct) - (1 - smoothing)).to(dtype)
                state_gradients.append(error @ weights)
                table_gradient += error.T @ block
        if needs_gradients:
            ctx.save_for_backward(torch.cat(state_gradients).to(states.dtype), table_gradient)
        return loss

    @staticmethod
    def backward(ctx: Any, scale: Tensor) -> tuple[Tensor | None, ...]:
        state_gradients, table_gradient = ctx.saved_tensors
        return state_gradients * scale, table_gradient * scale, None, None, None
