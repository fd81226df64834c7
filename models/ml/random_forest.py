"""scikit-learn's random forest, for the next step."""

from functools import partial
from typing import Any

from lagged import Lagged, Predictor
from sklearn.ensemble import RandomForestRegressor
from tree_sum import Tree, TreeSum

from netts_protocol import Setup, Values
from netts_protocol.toolkit.parameters import within


class RandomForest(Lagged):
    trains_on_validation = True

    def __init__(self, setup: Setup) -> None:
        self.max_samples = within(setup, "max_samples", 2, 1_000_000)
        regression = partial(
            _grow,
            n_estimators=within(setup, "trees", 1, 10_000),
            min_samples_leaf=within(setup, "min_samples_leaf", 1, 10_000),
            max_features=float(within(setup, "max_features", 0.001, 1)),
            random_state=setup.seed,
        )
        super().__init__(setup, [regression])


def _grow(features: Values, outputs: Values, **options: Any) -> Predictor:
    forest = RandomForestRegressor(**options).fit(features, outputs.ravel())
    trees = [member.tree_ for member in forest]
    return TreeSum(
        [
            Tree(
                t.children_left,
                t.children_right,
                t.feature,
                t.threshold,
                t.value.ravel() / len(trees),
            )
            for t in trees
        ]
    )
