"""The methods that a fitted Auto estimator and a loaded model have in common."""

import os
from itertools import compress
from typing import Any

import numpy as np
import polars as pl

from nearkin.arrays import Array, BoolArray, FloatArray
from nearkin.errors import InputError
from nearkin.model.confidence import assess, plausible_classes
from nearkin.model.explaining import explain
from nearkin.model.explanation import Explanations, labels_of
from nearkin.model.saving import load_model, save_model
from nearkin.model.table_model import TableModel
from nearkin.selection.scores import SCORERS
from nearkin.tables.encoding import Column, as_series
from nearkin.tables.gaps import without_numbers
from nearkin.tables.wording import counted
from nearkin.voting import Outcome


class Fitted:
    """What can be asked of a table model, under the names that users call."""

    model_: TableModel

    def predict(self, X: Any) -> Array:
        """The prediction for each row. Named columns may come in any order, among others."""
        return self._fitted.predict(self._named(X))

    def explain(self, X: Any) -> Explanations:
        """For each row, the training rows behind its prediction, and what makes them near."""
        return explain(self._fitted, self._named(X))

    def unfamiliar(self, X: Any) -> BoolArray:
        """Whether each row is unlike all training rows, so that its prediction is a guess."""
        return assess(self._fitted, self._named(X)).unfamiliar

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model for `nearkin.load`. The file holds the training rows' used columns."""
        save_model(self._fitted, path)

    @property
    def feature_importances_(self) -> FloatArray:
        """Each column's share of the distance between unrelated rows."""
        shares = self._fitted.importances
        return np.array([shares.get(name, 0.0) for name in self._fitted.features])

    @property
    def _fitted(self) -> TableModel:
        return self.model_

    def _named(self, X: Any) -> pl.DataFrame:
        frame = self._fitted.named(X, type(self).__name__)
        if marks := self._fitted.missing:
            numeric = (cells for cells in frame if cells.dtype.is_numeric())
            frame = frame.with_columns(without_numbers(cells, marks) for cells in numeric)
        self._fitted.check_units(frame)
        return frame


class FittedClassifier(Fitted):
    """What can be asked of a model of classes."""

    @property
    def classes_(self) -> Array:
        """The labels, sorted."""
        assert self._fitted.classes is not None
        return self._fitted.classes

    def predict_proba(self, X: Any) -> FloatArray:
        """The probability of each of `classes_`, for each row."""
        return self._fitted.predict_proba(self._named(X))

    def predict_set(self, X: Any, coverage: float = 0.9) -> list[set[Any]]:
        """For each row, labels that include the true one at least `coverage` of the time.

        A set always holds the predicted label. It holds every label if the model has too few rows
        to promise that coverage.
        """
        plausible = plausible_classes(self._fitted, self._named(X), coverage)
        labels = labels_of(self.classes_)
        return [set(compress(labels, line)) for line in plausible.tolist()]


class FittedRegressor(Fitted):
    """What can be asked of a model of numbers."""

    def predict_interval(self, X: Any, coverage: float = 0.9) -> FloatArray:
        """Rows x (low, high): bounds that hold the true value `coverage` of the time.

        They are infinite if the model has too few rows to promise that coverage.
        """
        intervals = assess(self._fitted, self._named(X), coverage).intervals
        assert intervals is not None
        return intervals


class _Loaded(Fitted):
    def __init__(self, model: TableModel) -> None:
        self.model_ = model
        self.n_features_in_ = len(model.features)
        self.feature_names_in_ = np.array(model.features, dtype=object)

    def __repr__(self) -> str:
        rows, columns = self.model_.values.shape
        size = f"{counted(rows, 'row')} of {counted(columns, 'column')}"
        return f"<{type(self).__name__} of {self.model_.target!r} from {size}>"

    def _scored(self, X: Any, y: Any, sample_weight: Any) -> tuple[Array, Array, FloatArray]:
        """The predictions, truths and weights, which are as many."""
        predictions = self.predict(X)
        weights = np.ones(len(predictions)) if sample_weight is None else np.ravel(sample_weight)
        if not 0 < len(predictions) == np.size(y) == len(weights):
            raise InputError(f"Give one target and weight for each of {len(predictions)} rows.")
        return predictions, np.ravel(y), weights


class LoadedClassifier(_Loaded, FittedClassifier):
    """A saved `AutoKNNClassifier`: it does all that the estimator did, except fit."""

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of the rows that are predicted right."""
        predictions, truth, weights = self._scored(X, y, sample_weight)
        return float(np.average(predictions == truth, weights=weights))


class LoadedRegressor(_Loaded, FittedRegressor):
    """A saved `AutoKNNRegressor`: it does all that the estimator did, except fit."""

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The R² of the predictions."""
        predictions, truth, weights = self._scored(X, y, sample_weight)
        numbers = Column("y", "number").read(as_series(truth, "y"))
        outcome = Outcome(np.empty((0, len(truth)), np.int64), predictions[None, :, None])
        return float(SCORERS["r2"].score(numbers[:, None], outcome, weights)[0])


def load(path: str | os.PathLike[str]) -> LoadedClassifier | LoadedRegressor:
    """Open a model that `save` or `nearkin fit` wrote. Loading runs no code from the file."""
    model = load_model(path)
    return LoadedRegressor(model) if model.classes is None else LoadedClassifier(model)
