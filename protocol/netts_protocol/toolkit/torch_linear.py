"""Linear maps on a CPU through oneDNN. Torch's default, MKL, is up to twice as slow on AMD's."""

import torch
from torch import Tensor, nn
from torch.nn import functional

_ROWS = 512  # about as many as a call has


class Linear(nn.Module):
    """For inference only."""

    def __init__(self, weight: Tensor, bias: Tensor | None = None) -> None:
        super().__init__()
        self.packed = weight.is_cpu and torch.backends.mkldnn.is_available()
        # In oneDNN's own layout, into which it would otherwise copy the weight for every call.
        self.weight = (
            torch.ops.mkldnn._reorder_linear_weight(weight, _ROWS) if self.packed else weight
        )
        self.bias = bias

    def forward(self, x: Tensor) -> Tensor:
        if self.packed:
            return torch.ops.mkldnn._linear_pointwise(x, self.weight, self.bias, "none", [], "")
        return functional.linear(x, self.weight, self.bias)


def replace_linears(network: nn.Module) -> None:
    for module in list(network.modules()):
        for name, child in module.named_children():
            if type(child) is nn.Linear:
                setattr(module, name, Linear(child.weight.detach(), child.bias))
