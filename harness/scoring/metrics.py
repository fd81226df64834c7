"""The metrics by name, and the user's own."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np

from harness.choices import choose, same_name
from harness.errors import HarnessError
from harness.results.table import KEYS, Results
from harness.scoring import channels, formulas
from harness.scoring.comparison import Comparison, Values

COST_RATIO = 4.0
USUAL = (
    *("mase", "rmsse", "mae", "rmse", "smape", "r2"),
    *("wape", "bias", "sql", "wql", "interval_coverage", "crossings"),
    *("peak_error", "p95_error", "provisioning_cost", "headroom", "relative_headroom"),
)
_ACRONYMS = {"mase", "rmsse", "mae", "mse", "rmse", "mape", "smape", "wape", "r2", "sql", "wql"}
_COLUMNS = (
    *(*KEYS, "status", "source", "reference", "source_id", "position", "idle"),
    *("not_isolated", "behaviours", "partial", "synthetic"),
)


@dataclass(frozen=True)
class Metric:
    """`score` returns a number for each series, or with `spans_channels` one for them all.

    `best` is the direction that wins, or the ideal value. `quantiles` are read only for a metric
    that asks. Scores are cached under `cache_key`: only the built-in metrics have one.
    """

    name: str
    score: Callable[[Comparison], Values]
    description: str = ""
    best: Literal["low", "high"] | float = "low"
    quantiles: bool = False
    spans_channels: bool = False
    cache_key: str | None = None

    @property
    def title(self) -> str:
        """The name, with the option that changes its meaning."""
        return self.cache_key or self.name

    @property
    def label(self) -> str:
        """The title, as a sentence has it."""
        return self.name.upper() if self.name in _ACRONYMS else self.title

    def loss(self, scores: Values) -> Values:
        """The scores turned so that lower is better."""
        if isinstance(self.best, str):
            return -scores if self.best == "high" else scores
        return np.abs(scores - self.best)


# No score of an entry: 1 for a series that hardly moves in the test part, and else 0.
IDLE = Metric("idle", formulas.is_idle, cache_key="idle")
SeriesFunction = Callable[[Values, Values], float]
MetricChoice = str | Metric | SeriesFunction


def built_in(cost_ratio: float = COST_RATIO) -> dict[str, Metric]:
    if not 0 < cost_ratio < math.inf:
        raise HarnessError(f"--cost-ratio {cost_ratio}: give a number above 0, such as 4.")
    metrics = {m.name: replace(m, cache_key=m.name) for m in (*_by_series(), *_by_dataset())}
    metrics["provisioning_cost"] = Metric(
        "provisioning_cost",
        partial(formulas.provisioning_cost, cost_ratio=cost_ratio),
        f"Surplus plus {cost_ratio:g} times the shortfall, as a share of the traffic",
        quantiles=True,
        cache_key=f"provisioning_cost@{float(cost_ratio)!r}".removesuffix(".0"),
    )
    return {name: metrics[name] for name in (*USUAL, *metrics)}


def from_cache_key(key: str) -> Metric | None:
    name, _, cost_ratio = key.partition("@")
    try:
        return (built_in(float(cost_ratio or COST_RATIO)) | {IDLE.name: IDLE}).get(name)
    except (ValueError, HarnessError):
        return None


def choose_metrics(
    choices: MetricChoice | Iterable[MetricChoice],
    cost_ratio: float = COST_RATIO,
    joint: bool = False,
) -> list[Metric]:
    """The metrics that names, functions and Metric objects stand for.

    Where the series are `joint` channels, a name that TFB also uses means its metric.
    """
    known = built_in(cost_ratio)
    known |= {name: replace(known[f"tfb_{name}"], name=name) for name in TFB_FORMULAS if joint}
    chosen: dict[str, Metric] = {}
    if isinstance(choices, str) or not isinstance(choices, Iterable):
        choices = [choices]
    for choice in choices:
        if isinstance(choice, str):
            chosen |= {name: known[name] for name in choose("metric", choice, known)}
            continue
        metric = _own(choice)
        if any(same_name(metric.name, name) for name in (*known, *chosen, *_COLUMNS)):
            raise HarnessError(f"The name {metric.name!r} is taken. Give your metric another.")
        chosen[metric.name] = metric
    return list(chosen.values())


def suite_metrics(
    choices: MetricChoice | Iterable[MetricChoice] | None, results: Results, cost_ratio: float
) -> list[Metric]:
    """The chosen metrics, else those that are usual for these results."""
    return choose_metrics(choices or results.suite_metrics or USUAL, cost_ratio, results.joint)


def _own(choice: object) -> Metric:
    if isinstance(choice, Metric):
        if isinstance(choice.best, str) and choice.best not in ("low", "high"):
            raise HarnessError(f"{choice.name}: best must be 'low', 'high' or a number.")
        return replace(choice, cache_key=None)
    if not callable(choice):
        raise HarnessError(f"{choice!r} is no metric. Give a name, a function or a Metric.")
    name = getattr(choice, "__name__", "custom").strip("<>")
    return Metric(name, partial(_each_series, choice), (choice.__doc__ or "").partition("\n")[0])


def _each_series(function: SeriesFunction, pair: Comparison) -> Values:
    """Call a plain function on each series' scored steps."""
    scores = np.full(len(pair.point), np.nan)
    for row, scored in enumerate(pair.truth.scored):
        forecast = pair.point[row][scored]
        if forecast.size and not np.isnan(forecast).any():
            scores[row] = function(pair.truth.actual[row][scored], forecast)
    return scores


_SHARED: dict[str, tuple[channels.Formula, str]] = {
    "mae": (formulas.mae, "Mean absolute error"),
    "mse": (formulas.mse, "Mean squared error"),
    "rmse": (formulas.rmse, "Root mean squared error"),
    "mape": (formulas.mape, "Mean absolute percentage error"),
    "smape": (formulas.smape, "Symmetric mean absolute percentage error"),
    "msmape": (formulas.msmape, "sMAPE with a floor under the denominator"),
    "wape": (formulas.wape, "Absolute error as a percentage of the traffic"),
}
TFB_FORMULAS = _SHARED | {
    "mase": (channels.fixed_scale_mase, "MASE with one scale for all windows")
}


def _pooled(formula: channels.Formula, pair: Comparison) -> Values:
    return formula(pair, pair.truth.series_mean)


def _by_series() -> Iterable[Metric]:
    for name, (formula, description) in _SHARED.items():
        yield Metric(name, partial(_pooled, formula), description)
    yield Metric("mase", formulas.mase, "Mean absolute error over the seasonal naive's past error")
    yield Metric("rmsse", formulas.rmsse, "Like MASE, with squared errors: bursts weigh more")
    yield Metric("r2", formulas.r2, "The share of the variance that is explained", best=1)
    yield Metric("bias", formulas.bias, "Mean of the forecast less the truth", best=0)
    quantile = partial(Metric, quantiles=True)
    yield quantile("sql", formulas.scaled_quantile_loss, "Quantile loss, scaled like MASE")
    yield quantile("wql", formulas.weighted_quantile_loss, "Quantile loss over the traffic")
    inside = "The share of steps between the 0.1 and 0.9 quantiles"
    yield quantile("interval_coverage", formulas.interval_coverage, inside, best=0.8)
    yield quantile("crossings", formulas.crossings, "Steps whose quantiles are out of order")
    yield Metric("peak_error", formulas.peak_error, "Error of each window's peak, over the peak")
    yield Metric("p95_error", formulas.p95_error, "Relative error of the 95th percentile")
    margin = "The margin over the forecast that covers 99% of steps"
    yield Metric("headroom", formulas.headroom, margin)
    yield Metric("relative_headroom", formulas.relative_headroom, f"{margin}, over the mean load")


def _by_dataset() -> Iterable[Metric]:
    spanning = partial(Metric, spans_channels=True)
    for name, (formula, description) in TFB_FORMULAS.items():
        average = partial(channels.window_average, formula=formula)
        yield spanning(f"tfb_{name}", partial(average, normalised=False), f"TFB: {description}")
        yield spanning(
            f"{name}_norm", partial(average, normalised=True), f"TFB, on z-scores: {description}"
        )
    yield spanning(
        "rse_code", channels.rse_code, "LSTNet: root relative squared error, as in its code"
    )
    yield spanning("rse", channels.rse, "LSTNet: RSE, as in its paper")
    yield spanning("rae", channels.rae, "LSTNet: relative absolute error")
    yield spanning("corr", channels.corr, "LSTNet: mean correlation along time", best=1)
