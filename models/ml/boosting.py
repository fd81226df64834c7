"""XGBoost's boosted trees, for the next step."""

import json
from functools import partial
from typing import Any

import numpy as np
import xgboost
from lagged import Lagged, Predictor
from tree_sum import Tree, TreeSum

from netts_protocol import Setup, Values
from netts_protocol.toolkit.parameters import within


class XGBoost(Lagged):
    trains_on_validation = True

    def __init__(self, setup: Setup) -> None:
        self.max_samples = within(setup, "max_samples", 2, 1_000_000)
        regression = partial(
            _boost,
            trees=within(setup, "trees", 1, 10_000),
            max_depth=within(setup, "max_depth", 1, 30),
            max_bin=within(setup, "max_bin", 2, 1024),
            learning_rate=within(setup, "learning_rate", 0.0001, 1),
        )
        super().__init__(setup, [regression])


def _boost(features: Values, outputs: Values, trees: int, **options: float) -> Predictor:
    mean = float(outputs.mean())
    samples = xgboost.DMatrix(features, outputs, nthread=1)
    booster = xgboost.train({"base_score": mean, "nthread": 1, **options}, samples, trees)
    model = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]
    return TreeSum([_tree(saved) for saved in model["trees"]], mean)


def _tree(saved: dict[str, Any]) -> Tree:
    """XGBoost keeps a leaf's value as its condition, and sends a value at the condition right."""
    conditions = np.array(saved["split_conditions"], np.float32)
    left, right = np.array(saved["left_children"]), np.array(saved["right_children"])
    feature = np.array(saved["split_indices"])
    return Tree(left, right, feature, np.nextafter(conditions, -np.inf), conditions)
