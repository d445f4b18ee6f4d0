"""Showing stored predictions to one of scikit-learn's scorers, which asks for an estimator."""

from collections.abc import Sequence
from typing import Any

from nearkin.arrays import Array
from nearkin.voting import Outcome, winning_labels


class Replay:
    """Answers any query with the predictions of the rule at `slot`.

    `classes` and `outcomes` have an item for each output. A regression has no classes, and one
    outcome for all its outputs. `is_2d` says that the targets came as a table.
    """

    def __init__(
        self, classes: Sequence[Array], outcomes: Sequence[Outcome], slot: int, is_2d: bool = False
    ) -> None:
        self._classes, self._outcomes, self._slot, self._is_2d = classes, outcomes, slot, is_2d
        if classes:
            self.classes_ = classes if is_2d else classes[0]

    def predict(self, X: object) -> Array:
        if self._classes:
            winners = (outcome.winners[self._slot] for outcome in self._outcomes)
            return winning_labels(self._classes, winners)
        means: Array = self._outcomes[0].values[self._slot]
        return means if self._is_2d else means[:, 0]

    def predict_proba(self, X: object) -> Any:
        tables = [outcome.values[self._slot] for outcome in self._outcomes]
        return tables if self._is_2d else tables[0]

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import Tags, TargetTags

        return Tags("classifier" if self._classes else "regressor", TargetTags(required=True))
