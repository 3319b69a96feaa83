"""Linear layers that choose the fastest matrix product for search on a CPU."""

import torch
from torch import Tensor, nn
from torch.nn import functional

_ROWS = 16
_SMALL_PRODUCT = 2_000_000  # multiplications; below this, a call of oneDNN costs more than it saves


def _prefers_onednn() -> bool:
    """torch multiplies float32 with MKL, which leaves AVX-512 unused on AMD's processors."""
    processor = torch.cpu.get_capabilities()
    is_amd = "AMD" in processor.get("cpu_name", "")
    return bool(is_amd and processor.get("avx512_f") and hasattr(torch.ops.mkldnn, "_linear_pointwise"))


_FLOAT32_BY_ONEDNN = _prefers_onednn()


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`functional.linear`. Only search runs in inference mode, so training keeps torch's own rounding."""
    if not (x.is_cpu and torch.is_inference_mode_enabled()):
        return functional.linear(x, weight, bias)
    is_float32 = x.dtype == torch.float32  # torch itself gives bfloat16 to oneDNN.
    if is_float32 and not (_FLOAT32_BY_ONEDNN and x.numel() * weight.shape[0] >= _SMALL_PRODUCT):
        return functional.linear(x, weight, bias)
    rows = padded_rows(x)
    if is_float32:
        product: Tensor = torch.ops.mkldnn._linear_pointwise.default(rows, weight, bias, "none", [], "")
    else:
        product = functional.linear(rows, weight, bias)
    return product if rows is x else product[: x.shape[:-1].numel()].view(*x.shape[:-1], -1)


def padded_rows(x: Tensor) -> Tensor:
    """`x` as a matrix, with added rows of zeros. oneDNN compiles a kernel for each number of rows."""
    rows = x if x.ndim == 2 else x.flatten(0, -2)
    missing = -rows.shape[0] % _ROWS
    return torch.cat([rows, rows.new_zeros(missing, rows.shape[1])]) if missing else rows


class Linear(nn.Linear):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs)
        nn.init.xavier_uniform_(self.weight)
        nn.init.zeros_(self.bias)

    def forward(self, x: Tensor) -> Tensor:
        return linear(x, self.weight, self.bias)
