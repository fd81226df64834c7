"""The processor time of each SARIMA solver on one core, over a sample of NetTS's real windows.

python scripts/in_family.py stats -- benchmarks/sarima_solvers.py
"""

import os
import time
from pathlib import Path

import numpy as np
import sarima
import sarima_library
from banded_arima import Arima
from periods import default_period
from pyarrow import csv
from threadpoolctl import threadpool_limits

from netts_protocol import Task, Values

WINDOWS = 20
SERIES = Path(os.environ["NETTS_DATA"], "cesnet/ip_addresses_sample")
SOLVERS = {"damped": sarima.damped, "banded": sarima.banded, "statsmodels": sarima_library.forecast}
# Each config's task, its folder, and the step at which its validation part ends.
CONFIGS = {
    "h_168_24": (Task(168, 24, 24, 3600), "agg_1_hour", 5374),
    "h_744_168": (Task(744, 168, 24, 3600), "agg_1_hour", 5374),
    "m_288_144": (Task(288, 144, 144, 600), "agg_10_minutes", 32238),
    "m_1008_144": (Task(1008, 144, 144, 600), "agg_10_minutes", 32238),
}


def sample(folder: str, end: int, context: int) -> list[Values]:
    """The context that ends at `end`, from each of some evenly spaced series."""
    files = sorted((SERIES / folder).glob("*.csv"))
    windows = []
    for index in np.linspace(0, len(files) - 1, WINDOWS, dtype=int):
        table = csv.read_csv(files[index])
        steps, byte_counts = table["id_time"].to_numpy(), table["n_bytes"].to_numpy()
        windows.append(np.bincount(steps, byte_counts, minlength=end)[end - context : end])
    return windows


if __name__ == "__main__":
    threadpool_limits(1)
    for config, (task, folder, end) in CONFIGS.items():
        arima = Arima((1, 1, 1), (1, 1, 1), default_period(task))
        windows, milliseconds = sample(folder, end, task.context or 0), {}
        for name, solver in SOLVERS.items():
            started = time.process_time()
            for values in windows:
                solver(arima, task, values)
            milliseconds[name] = 1000 * (time.process_time() - started) / len(windows)
        times = ", ".join(f"{name} {each:.1f} ms" for name, each in milliseconds.items())
        ratio = milliseconds["statsmodels"] / milliseconds["damped"]
        print(f"{config}: {times} a window: {ratio:.0f}x", flush=True)
