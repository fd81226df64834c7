"""fev's MASE of seasonal naive, on windows that fev cuts itself.

Run in fev's environment: `python fev_naive.py FILE.parquet HORIZON WINDOWS SEASON`.
"""

import os
import sys
from pathlib import Path

os.environ.update(HF_HOME=str(Path.cwd()), HF_HUB_OFFLINE="1")

import fev
import numpy as np

path, (horizon, windows, season) = sys.argv[1], map(int, sys.argv[2:])
task = fev.Task(
    dataset_path=str(Path(path).resolve()),
    horizon=horizon,
    num_windows=windows,
    seasonality=season,
    eval_metric="MASE",
)
predictions = []
for window in task.iter_windows(num_proc=1):
    past, _ = window.get_input_data()
    past = past.with_format(None)  # The numpy format would round the values to float32.
    predictions.append(
        [{"predictions": np.resize(series["target"][-season:], horizon)} for series in past]
    )
print(repr(float(task.evaluation_summary(predictions, model_name="naive")["test_error"])))
