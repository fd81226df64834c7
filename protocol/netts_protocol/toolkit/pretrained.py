"""What the adapters of pretrained networks have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import torch

from netts_protocol import Batch, Forecast, ParameterError, Setup, Task, Unsupported
from netts_protocol.entry import is_out_of_memory
from netts_protocol.toolkit.levels import predict_without_levels
from netts_protocol.toolkit.parameters import chosen_lookback

# The usual look-backs of the papers' suites are those of small networks that train.
_LEAST_LOOKBACK = 512


class Pretrained(ABC):
    """An adapter for a float32 network, which reads the latest `lookback` steps."""

    dtype = "float32"
    lookback: int

    @abstractmethod
    def forecast(self, batch: Batch) -> Forecast:
        """Forecast windows that are cropped to the look-back, and that float32 resolves."""

    def predict(self, batch: Batch) -> Forecast:
        return predict_without_levels(self.forecast, batch.latest(self.lookback))


def usable_lookback(setup: Setup, longest: int) -> int:
    """How many steps a network that takes at most `longest` reads in this task."""
    usual = setup.task.usual_lookback
    default = max(usual, _LEAST_LOOKBACK) if usual else longest
    return min(chosen_lookback(setup) or default, longest)


def wants_library(setup: Setup) -> bool:
    """Whether the parameter `implementation` asks for the library's own call."""
    implementation = setup.params["implementation"]
    if implementation not in ("fast", "library"):
        raise ParameterError(f"implementation is {implementation!r}. Use fast or library.")
    return implementation == "library"


def median_and_quantiles(levels: Sequence[float], task: Task) -> list[int]:
    """Where the median, and then the task's quantiles, are among a checkpoint's levels."""
    wanted = (0.5, *task.quantile_levels)
    if lacking := sorted(set(wanted) - set(levels)):
        raise Unsupported(f"the checkpoint has the quantiles {list(levels)}, and not {lacking}")
    return [levels.index(level) for level in wanted]


@contextmanager
def loading_checkpoint(setup: Setup, kind: str) -> Iterator[Path]:
    """Yield the checkpoint's folder, and turn a failure to load it into a `ParameterError`."""
    torch.empty(1, device=setup.device)  # A device's fault must not pass for the checkpoint's.
    try:
        yield Path(setup.weights or "")
    except (ParameterError, Unsupported, ImportError):
        raise
    except Exception as error:  # The libraries raise every kind, down to a bare Exception.
        if is_out_of_memory(error):
            raise
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        cause = " ".join(cause.split())[:200].rstrip(".") or type(error).__name__
        raise ParameterError(
            f"the checkpoint cannot be used as {kind}: {cause}. Set checkpoint to a repository or "
            "folder that holds such a model, with config.json and safetensors weights."
        ) from None
