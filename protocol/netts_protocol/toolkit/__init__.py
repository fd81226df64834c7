"""Parts that several models need. Any adapter may import them: they come with the SDK.

Import the module that you want. One that needs a package beyond numpy names it here, and your
model's `requirements.in` must then list that package.

- `naive`: `seasonal_naive`, the baseline, and the fallback where a model cannot forecast.
- `parameters`: `within` checks a range; `chosen_lookback` and `fixed_lookback` read a look-back.
- `scaling`: `centre_and_scale` gives a series' mean and deviation, safe on a constant.
- `levels`: `predict_without_levels` lets a float32 model resolve a small swing on a high level.
- `least_squares`: `LeastSquares` solves for many ridge penalties at the price of one.
- `worker_pool` (threadpoolctl): `map_on_cores` and `start_workers` spread work over processes.
- `pretrained` (torch): `Pretrained` and its helpers load a checkpoint and choose its look-back.
- `torch_passes` (torch): `in_passes` sends windows through a network in bounded memory.
- `torch_linear` (torch): `replace_linears` speeds up a network's inference on a CPU.
"""
