"""Imports a PyPOTS backbone without the rest of PyPOTS.

A plain import loads every model and trainer of the library, with transformers, scikit-learn and
pandas, which triples the time to start. The backbones need only torch, so the packages above them
are registered without being run.
"""

import sys
from importlib import import_module
from importlib.util import find_spec, module_from_spec
from types import ModuleType


def pypots(model: str) -> ModuleType:
    for package in ("pypots", "pypots.nn", "pypots.nn.modules"):
        if package not in sys.modules:
            spec = find_spec(package)
            assert spec is not None, f"{package} is not installed"
            sys.modules[package] = module_from_spec(spec)
    return import_module(f"pypots.nn.modules.{model}")
