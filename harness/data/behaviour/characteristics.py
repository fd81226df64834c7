"""TFB's six characteristics. Each is computed on a channel's whole series, then averaged."""

import importlib.util
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from harness.data.behaviour.stl import decompose

Values = NDArray[np.float64]
NAMES = ("trend", "seasonality", "stationarity_p", "shifting", "transition", "correlation")
# A period within this distance of a usual one is taken for it. The first that fits counts.
_USUAL_PERIODS = (
    *((4, 3, 5), (7, 6, 8), (12, 10, 14), (24, 21, 27), (48, 44, 49), (52, 50, 54)),
    *((p, p - 10, p + 10) for p in (96, 144, 168)),
    *((336, 286, 386), (672, 652, 692), (720, 700, 740), (1008, 908, 1108), (1440, 1240, 1640)),
    *((p, p - 500, p + 500) for p in (8766, 10080)),
    *((p, p - 2000, p + 2000) for p in (21600, 43200)),
)
_ALWAYS_TRIED = (4, 7, 12, 24, 48, 52, 96, 144, 168, 336, 672, 1008, 1440)
_LEAST_STEPS = 12


def characteristics(
    channels: Iterable[Values], alone: Sequence[dict[str, float]] = ()
) -> dict[str, float]:
    """Gaps are closed up, and a channel that is constant or very short counts for nothing.

    `alone` has the result for each channel by itself, if those are at hand.
    """
    closed = enumerate(values[~np.isnan(values)] for values in channels)
    series = {n: values for n, values in closed if len(values) >= _LEAST_STEPS and np.ptp(values)}
    if not series:
        return dict.fromkeys(NAMES, np.nan)
    each = [
        tuple(alone[n][name] for name in NAMES[:-1]) if alone else _of_channel(values)
        for n, values in series.items()
    ]
    means = np.mean(each, axis=0).tolist()
    return dict(zip(NAMES, [*means, _correlation(list(series.values()))], strict=True))


def has_correlation() -> bool:
    return importlib.util.find_spec("pycatch22") is not None


def _of_channel(values: Values) -> tuple[float, ...]:
    from statsmodels.tsa.stattools import adfuller

    z = (values - values.mean()) / values.std(ddof=1)
    p_value = adfuller(values, result_object=True).pvalue
    return *_trend_and_seasonality(values), p_value, _shifting(z), _transition(z)


def _periods(values: Values) -> list[int]:
    sizes = np.abs(np.fft.rfft(values))[: len(values) // 2]
    peaks = 1 + np.flatnonzero((sizes[1:-1] > sizes[:-2]) & (sizes[1:-1] > sizes[2:]))
    found: dict[int, None] = {}
    for peak in peaks[np.argsort(-sizes[peaks], kind="stable")]:
        period = round(len(values) / int(peak))
        period = next((p for p, low, high in _USUAL_PERIODS if low <= period <= high), period)
        if period >= 4:
            found[period] = None
        if len(found) == 3:
            break
    longest = min(max(len(values) // 3, 12), len(values) // 2 + 1)
    return [period for period in dict.fromkeys([*found, *_ALWAYS_TRIED]) if period < longest]


def _trend_and_seasonality(values: Values) -> tuple[float, float]:
    """Both at the period with the most seasonality."""
    strengths = []
    for period in _periods(values):
        (seasonal,), (trend,) = decompose(values[None], period)
        rest = np.var(values - seasonal - trend)
        trend_of, season_of = np.var(values - seasonal), np.var(values - trend)
        strengths.append(tuple(max(0, 1 - rest / v) if v else 0 for v in (trend_of, season_of)))
    return max(strengths, key=lambda both: both[1])  # type: ignore[return-value]


def _shifting(z: Values) -> float:
    """Where the values above a rising threshold lie: -1 is the start, and 1 the end."""
    above_mean, places = (z >= 0).sum(), []
    for step in range(int(z.max() / 0.01) + 1):
        positions = 1 + np.flatnonzero(z >= step * 0.01)
        if (len(positions) - 1) / above_mean <= 0.02:
            break
        places.append(np.median(positions) / (len(z) / 2) - 1)
    return float(np.median(places)) if places else 0.0


def _transition(z: Values) -> float:
    """How unevenly the terciles follow each other, at the lag where the memory ends."""
    memory = np.fft.irfft(np.abs(np.fft.rfft(z, 2 * len(z))) ** 2)[: len(z)]
    sample = z[:: int(np.argmax(memory <= 0))]
    terciles = np.searchsorted(np.quantile(sample, [1 / 3, 2 / 3], method="hazen"), sample)
    counts = np.bincount(3 * terciles[:-1] + terciles[1:], minlength=9).reshape(3, 3)
    return float((counts / (len(sample) - 1)).var(axis=0, ddof=1).sum())


def _correlation(series: list[Values]) -> float:
    """How alike the channels' catch22 features are. pycatch22 is GPL, and so optional."""
    if len(series) < 2 or not has_correlation():
        return np.nan
    import pycatch22

    features = np.array([pycatch22.catch22_all(values.tolist())["values"] for values in series])
    ranges = np.ptp(features, axis=0)
    scaled = (features - features.min(axis=0)) / np.where(ranges > 0, ranges, 1)
    alike = np.abs(np.corrcoef(scaled)[np.triu_indices(len(series), 1)])
    return float(2 / 3 * (alike.mean() + 1 / (2 + alike.var())))
