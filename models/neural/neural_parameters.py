"""The values that each parameter may take."""

import math
from collections.abc import Callable
from typing import Any

from netts_protocol import ParameterError

MAX_LOOKBACK = 4096
_WHOLE = {
    "lookback": (0, MAX_LOOKBACK),
    "kernel": (2, 64),
    "threads": (1, 256),
    **dict.fromkeys(("epochs", "patience", "batch_size"), (1, 100_000)),
    **dict.fromkeys(("width", "feed_forward", "filters", "skip_width"), (1, 4096)),
    **dict.fromkeys(("autoregression", "period", "patch", "stride"), (1, MAX_LOOKBACK)),
    **dict.fromkeys(("pools", "spacings", "scales", "order", "basis"), (1, 512)),
    **dict.fromkeys(("blocks", "heads", "modes", "factor", "routers", "memory"), (1, 128)),
    **dict.fromkeys(("layers", "decoder_layers", "periods", "kernels"), (1, 16)),
}
_MAX_LIST = 16
_CHOICES = {"loss": ("mse", "mae"), "scaling": ("standard", "max")}
_REAL: dict[str, tuple[Callable[[float], bool], str]] = {
    "learning_rate": (lambda value: 0 < value <= 1, "above 0 and at most 1"),
    "decay": (lambda value: 0 < value <= 1, "above 0 and at most 1"),
    "dropout": (lambda value: 0 <= value < 1, "from 0 to below 1"),
    "clip": (lambda value: value >= 0, "above 0, or 0 for no clipping"),
}


def check(params: dict[str, Any]) -> None:
    for name, value in params.items():
        if advice := _advice(name, value):
            raise ParameterError(f"{name} is {value!r}; give {advice}")
    if "heads" in params and params["width"] % (multiple := math.lcm(2, params["heads"])):
        raise ParameterError(
            f"width is {params['width']} with {params['heads']} heads; "
            f"give a multiple of {multiple}"
        )
    if params.get("sigmoid") and params["scaling"] != "max":
        raise ParameterError("a sigmoid gives values from 0 to 1; add scaling=max")


def _advice(name: str, value: Any) -> str | None:
    if name in _WHOLE:
        low, high = _WHOLE[name]
        items = value if isinstance(value, list) else [value]
        if not 1 <= len(items) <= _MAX_LIST:
            return f"1 to {_MAX_LIST} numbers"
        if not all(type(item) is int and low <= item <= high for item in items):
            return f"{'whole numbers' if items is value else 'a whole number'} from {low} to {high}"
    if name in _REAL and not _REAL[name][0](value):
        return f"a number {_REAL[name][1]}"
    if name in _CHOICES and value not in _CHOICES[name]:
        return " or ".join(_CHOICES[name])
    return None
