"""Every metric again, as slow and obvious loops over plain numbers."""

from collections import namedtuple
from math import ceil, isnan, nan, sqrt
from statistics import correlation, fmean, pstdev, stdev

LEVELS = [decile / 10 for decile in range(1, 10)]
Step = namedtuple("Step", "y f q")


def mean(values):
    values = list(values)
    return fmean(values) if values else nan


def over(top, bottom):
    return top / bottom if bottom > 0 else nan


def windows_of(series, point, quantiles, windows):
    """The scored steps of each window."""
    for number, origin in enumerate(windows.origins):
        asked = any(not isnan(value) for value in series[origin - windows.context : origin])
        yield [
            Step(float(series[t]), float(point[number, k]), quantiles[number, :, k].tolist())
            for k, t in enumerate(range(origin, min(origin + windows.horizon, windows.end)))
            if asked and not isnan(series[t])
        ]


def scale(series, origin, season, power):
    differences = (abs(series[t] - series[t - season]) for t in range(season, origin))
    return mean(difference**power for difference in differences if not isnan(difference))


def pinball(step):
    losses = (
        level * (step.y - q) if step.y >= q else (1 - level) * (q - step.y)
        for level, q in zip(LEVELS, step.q, strict=True)
    )
    return 2 * mean(losses)


def percentile(values, percent):
    return sorted(values)[ceil(percent * len(values) / 100) - 1] if values else nan


def pooled(steps):
    mae, mse = mean(abs(y - f) for y, f, _ in steps), mean((y - f) ** 2 for y, f, _ in steps)
    return {
        "mae": mae,
        "mse": mse,
        "rmse": sqrt(mse),
        "mape": 100 * mean(over(abs(y - f), abs(y)) for y, f, _ in steps),
        "wape": 100 * over(mae, mean(abs(step.y) for step in steps)),
        "smape": 200 * mean(abs(y - f) / (abs(y) + abs(f)) if y or f else 0 for y, f, _ in steps),
        "msmape": 200 * mean(abs(y - f) / max(abs(y) + abs(f) + 0.1, 0.6) for y, f, _ in steps),
    }


def at_level(deciles, level):
    """For a level from 0.1 to below 0.9."""
    whole, part = divmod(10 * level - 1, 1)
    return (1 - part) * deciles[int(whole)] + part * deciles[int(whole) + 1]


def series_scores(series, point, quantiles, windows, season, cost_ratio):
    parts = list(windows_of(series, point, quantiles, windows))
    steps, filled = [step for part in parts for step in part], [part for part in parts if part]
    truth, scores = [step.y for step in steps], pooled(steps)
    load, p95 = mean(map(abs, truth)), percentile(truth, 95)

    def scaled(loss, power=1):
        scales = (scale(series, origin, season, power) for origin in windows.origins)
        kept = [(part, s) for part, s in zip(parts, scales, strict=True) if part and s > 0]
        return mean((mean(map(loss, part)) / s) ** (1 / power) for part, s in kept)

    peaks = [(max(s.y for s in part), max(s.f for s in part)) for part in filled]
    headroom = percentile([max(y - f, 0) for y, f, _ in steps], 99)
    provided = [(y, at_level(q, cost_ratio / (1 + cost_ratio))) for y, _, q in steps]
    cost = mean(cost_ratio * (y - f) if y > f else f - y for y, f in provided)
    return scores | {
        "mase": scaled(lambda step: abs(step.y - step.f)),
        "rmsse": scaled(lambda step: (step.y - step.f) ** 2, 2),
        "r2": 1 - over(scores["mse"], pstdev(truth) ** 2 if truth else 0),
        "bias": mean(f - y for y, f, _ in steps),
        "sql": scaled(pinball),
        "wql": over(mean(map(pinball, steps)), load),
        "interval_coverage": mean(q[0] <= y <= q[-1] for y, _, q in steps),
        "crossings": sum(step.q != sorted(step.q) for step in steps) if steps else nan,
        "peak_error": over(mean(abs(y - f) for y, f in peaks), mean(abs(y) for y, _ in peaks)),
        "p95_error": over(abs(percentile([step.f for step in steps], 95) - p95), abs(p95)),
        "provisioning_cost": over(cost, load),
        "headroom": headroom,
        "relative_headroom": over(headroom, load),
    }


def tfb_scores(values, point, quantiles, windows, season):
    channels = [
        windows_of(*channel, windows) for channel in zip(values, point, quantiles, strict=True)
    ]
    scales = [scale(series, windows.test_start, season, 1) for series in values]
    by_window = []
    for parts in zip(*channels, strict=True):
        scores = pooled([step for part in parts for step in part])
        scores["mase"] = over(scores["mae"], mean(s for s in scales if not isnan(s)))
        by_window.append(scores)
    return {n: mean(w[n] for w in by_window if not isnan(w[n])) for n in by_window[0]}


def dataset_scores(values, point, quantiles, windows, season):
    standard_values, standard_point = values.copy(), point.copy()
    for channel, series in enumerate(values):
        training = [float(v) for v in series[: windows.train_end] if not isnan(v)] or [0.0]
        for array in (standard_values, standard_point):
            array[channel] = (array[channel] - fmean(training)) / (pstdev(training) or 1)
    raw = tfb_scores(values, point, quantiles, windows, season)
    standard = tfb_scores(standard_values, standard_point, quantiles, windows, season)
    return {f"tfb_{n}": s for n, s in raw.items()} | {f"{n}_norm": s for n, s in standard.items()}


def lstnet_scores(actual, forecast):
    """Both are (channel, sample), with no gaps."""
    cells = list(zip(actual.ravel().tolist(), forecast.ravel().tolist(), strict=True))
    truth, samples = [y for y, _ in cells], actual.shape[1]
    centre, rmse = fmean(truth), sqrt(mean((y - f) ** 2 for y, f in cells))
    columns = [(y, f) for y, f in zip(actual.tolist(), forecast.tolist(), strict=True) if pstdev(y)]
    return {
        "rse_code": over(rmse, stdev(truth) * sqrt((samples - 1) / samples)),
        "rse": over(rmse, pstdev(truth)),
        "rae": over(mean(abs(y - f) for y, f in cells), mean(abs(y - centre) for y in truth)),
        "corr": mean(correlation(y, f) if pstdev(f) else 0 for y, f in columns),
    }
