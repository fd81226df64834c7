"""An adapter, called on protocol payloads."""

import importlib
import platform
import sys
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from netts_protocol.adapter import Batch, Forecast, History, ParameterError
from netts_protocol.contexts import decode_contexts
from netts_protocol.forecasts import encode_forecasts
from netts_protocol.manifest import read_manifest
from netts_protocol.messages import VERSION, Capabilities, Setup
from netts_protocol.padding import join_similar


def is_out_of_memory(error: Exception) -> bool:
    return isinstance(error, MemoryError) or "out of memory" in str(error)


class Served:
    """An adapter that is ready to answer."""

    def __init__(self, adapter: Any, capabilities: Capabilities, setup: Setup) -> None:
        self._adapter, self._capabilities, self._setup = adapter, capabilities, setup
        self._most_windows = 1 << 31

    def hello(self) -> dict[str, Any]:
        loaded = (name for name in ("numpy", "pyarrow", "torch") if name in sys.modules)
        versions = {name: str(sys.modules[name].__version__) for name in loaded}
        usual = self._setup.params.get("lookback") or self._setup.task.usual_lookback
        return {
            "type": "hello",
            "protocol": VERSION,
            "versions": {"python": platform.python_version(), **versions},
            "capabilities": asdict(self._capabilities),
            "params": self._setup.params | getattr(self._adapter, "resolved_params", {}),
            "parameter_count": int(getattr(self._adapter, "parameter_count", 0)),
            "lookback": getattr(self._adapter, "lookback", usual),
            "device": self._setup.device,
            "dtype": getattr(self._adapter, "dtype", "float64"),
        }

    def fit(self, payload: bytes, validation_steps: int) -> None:
        batches = decode_contexts(payload, self._capabilities.multivariate)
        # A series that begins late may be shorter than the validation part.
        ends = [max(0, batch.values.shape[-1] - validation_steps) for batch in batches]
        self._adapter.fit(list(map(History, batches, ends)))

    def forecast(self, payload: bytes) -> bytes:
        batches = decode_contexts(payload, self._capabilities.multivariate)
        if length_block := getattr(self._adapter, "length_block", None):
            batches = join_similar(batches, length_block)
        answers = [answer for batch in batches for answer in self._predict(batch)]
        return encode_forecasts(answers, self._setup.task.quantile_levels)

    def _predict(self, batch: Batch) -> Iterator[tuple[Batch, Forecast]]:
        """A device that runs out of memory gets half as many windows at a time from then on."""
        done = 0
        while done < len(batch.windows):
            part = batch.part(slice(done, done + self._most_windows))
            try:
                result = self._adapter.predict(part)
            except RuntimeError as error:
                if not is_out_of_memory(error) or len(part.windows) == 1:
                    raise
                self._most_windows = len(part.windows) // 2
                print(f"Out of memory: trying {self._most_windows} windows.", file=sys.stderr)
                continue
            done += len(part.windows)
            yield part, result if isinstance(result, Forecast) else Forecast(result)


class Entry(Served):
    """The model that a hello names, loaded from its family's folder."""

    def __init__(self, folder: Path, setup: Setup) -> None:
        models = read_manifest(folder).models
        name = setup.model or next(iter(models))
        if name not in models:
            raise ParameterError(f"there is no model {name!r} here, only {', '.join(models)}")
        model = models[name]
        if unknown := sorted(setup.params.keys() - model.params.keys()):
            known = ", ".join(model.params) or "none"
            raise ParameterError(f"{name} has no parameter {unknown[0]!r} (it has: {known})")
        setup = replace(setup, model=name, params=model.params | setup.params)

        sys.path.insert(0, str(folder))
        module, _, class_name = model.adapter.partition(":")
        adapter = getattr(importlib.import_module(module), class_name)(setup)
        if hasattr(adapter, "fit") and not model.capabilities.fit:
            raise TypeError(f"{class_name}.fit would never be called: add `fit = true` to {name}")
        changed = setup.params.get("lookback") != model.params.get("lookback")
        if changed and setup.task.context and not hasattr(adapter, "lookback"):
            raise ParameterError("this task fixes the context, so use --context, not lookback")
        super().__init__(adapter, model.capabilities, setup)
