"""From a series' values and times to the windows that a network sees, and back."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from netts_protocol import Values
from netts_protocol.toolkit.scaling import centre_and_scale

Times = NDArray[np.datetime64]
# A channel that was flat in training could otherwise scale past what float32 can square.
_LARGEST = 1e4
# As a share of the level. Divided by the level, a smaller one would drown in training's noise.
_SMALLEST_SWING = 0.1


@dataclass(frozen=True)
class Scaler:
    """Per channel, and in float64, so that a small swing on a high level survives."""

    centre: Values
    unit: Values

    @classmethod
    def fit(cls, training: Values, kind: str) -> "Scaler":
        if kind == "max":
            low, high = training.min(axis=1, keepdims=True), training.max(axis=1, keepdims=True)
            centre = np.where(high - low < _SMALLEST_SWING * np.abs(high), low, 0)
            unit = np.maximum(high - centre, centre - low)
            return cls(centre, np.where(unit > 0, unit, 1))
        return cls(*centre_and_scale(training))

    def scale(self, values: Values) -> Tensor:
        scaled = ((values - self.centre) / self.unit).clip(-_LARGEST, _LARGEST)
        return torch.from_numpy(scaled).float()

    def restore(self, scaled: Tensor) -> Values:
        return scaled.cpu().numpy() * self.unit + self.centre


def calendar(times: Times) -> Tensor:
    """(steps, 5): the minute, hour, weekday, day of the month and of the year, from -0.5 to 0.5."""
    minutes, days = times.astype("datetime64[m]").astype(int), times.astype("datetime64[D]")
    features = [
        minutes % 60 / 59,
        minutes // 60 % 24 / 23,
        (days.astype(int) + 3) % 7 / 6,  # 1970 began on a Thursday.
        (days - days.astype("datetime64[M]")).astype(int) / 30,
        (days - days.astype("datetime64[Y]")).astype(int) / 365,
    ]
    return torch.from_numpy(np.stack(features, axis=1) - 0.5).float()


class Windows:
    """Every window of a history. The `lead` steps between past and target are not forecast."""

    def __init__(
        self, values: Tensor, dates: Tensor, lookback: int, lead: int, horizon: int
    ) -> None:
        self._span, self._horizon = lookback + lead + horizon, horizon
        views = values.unfold(1, self._span, 1).transpose(0, 1)
        self._pasts, self._targets = views[..., :lookback], views[..., -horizon:]
        self._dates = dates
        steps = torch.arange(self._span, device=values.device)
        self._dated_steps = torch.cat([steps[:lookback], steps[-horizon:]])

    def split(self, train_end: int) -> tuple[Tensor, Tensor]:
        """The windows whose targets lie wholly before `train_end`, and those wholly after."""
        starts = torch.arange(len(self._pasts), device=self._pasts.device)
        ends = starts + self._span
        return starts[ends <= train_end], starts[ends - self._horizon >= train_end]

    def take(self, starts: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Their pasts, calendars and targets."""
        dates = self._dates[starts[:, None] + self._dated_steps]
        return self._pasts[starts], dates, self._targets[starts]
