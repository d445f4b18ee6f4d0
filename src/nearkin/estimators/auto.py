"""Estimators that take a raw table and choose their own settings."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from nearkin.arrays import Array
from nearkin.auto import Options, fit_model
from nearkin.auto.progress import progress_bar
from nearkin.errors import InputError
from nearkin.estimators.seeds import as_seed
from nearkin.estimators.targets import as_labels, as_numbers, as_weights, encode
from nearkin.estimators.voters import r_squared
from nearkin.model import TableModel
from nearkin.model.fitted import Fitted, FittedClassifier, FittedRegressor
from nearkin.tables.encoding import as_frame, as_series, has_names, type_text


class _AutoKNN(Fitted, BaseEstimator):  # type: ignore[misc]
    """scikit-learn's conventions over `fit_model` and the `TableModel` that it returns."""

    _task: str

    def __init__(
        self,
        n_neighbors: Any = "auto",
        *,
        p: Any = "auto",
        weights: Any = "auto",
        scale: str | None = "auto",
        feature_weights: Any = "auto",
        cv: Any = None,
        scoring: Any = None,
        class_weight: Any = None,
        random_state: Any = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.p = p
        self.weights = weights
        self.scale = scale
        self.feature_weights = feature_weights
        self.cv = cv
        self.scoring = scoring
        self.class_weight = class_weight
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Choose the settings and score them. `groups` go to the splitter `cv`."""
        seed = 0 if self.random_state is None else as_seed(self.random_state)
        options = Options(**self.get_params(deep=False) | {"random_state": seed})
        cells = as_frame(X)
        table = type_text(cells)
        if not table.width or not table.height:
            raise InputError(
                f"Found {table.width} feature(s) (shape={np.shape(X)}) while a minimum of 1 is "
                "required. Give a table with rows and columns."
            )
        targets = as_labels(y, table.height)
        if targets.ndim != 1:
            raise InputError(f"y has shape {targets.shape}. Fit one model for each target.")
        name = getattr(y, "name", None)
        with progress_bar("Choosing settings") as progress:
            model = fit_model(
                table,
                self._target(targets).alias(str(name or "y")),
                options,
                task=self._task,
                sample_weight=as_weights(sample_weight, table.height),
                groups=groups,
                progress=progress,
            )
        if model.classes is not None:
            classes = model.classes.astype(targets.dtype)
            classes[model.answers] = targets[model.row_numbers]  # Dates and bytes went in as text.
            model = replace(model, classes=classes)
        self.model_ = model.with_units(cells)
        self.n_features_in_ = table.width
        if has_names(X):
            self.feature_names_in_ = np.array(table.columns, dtype=object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        return self

    @property
    def _fitted(self) -> TableModel:
        check_is_fitted(self)
        return self.model_

    def _target(self, targets: Array) -> pl.Series:
        raise NotImplementedError

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


class AutoKNNClassifier(ClassifierMixin, FittedClassifier, _AutoKNN):  # type: ignore[misc]
    """A nearest-neighbours classifier for a raw table: numbers, categories, dates and gaps.

    Parameters
    ----------
    n_neighbors, p, weights : as in `KNeighborsClassifier`, or "auto" to have them chosen.
    scale : "auto", None, "standard", "minmax", "robust", "quantile" or "blended".
    feature_weights : "learned" for a weight a column; "auto" to bend and mix columns as well;
        None for equal weights; or a mapping from columns to factors, 1 if not named.
    cv : a number of folds or any splitter, to try settings on and to score by. Give one if the
        rows come in groups or in time order.
    scoring : a scikit-learn scorer or its name, to choose by and to report.
    class_weight : None, "balanced" or a mapping from labels to weights.
    random_state : varies the samples and folds. With None, every fit is the same.

    Attributes
    ----------
    model_ : the `TableModel`, with `settings`, `score`, `columns`, `ignored` and `suspects`.
    classes_, feature_importances_, n_features_in_, feature_names_in_ : as in scikit-learn.

    Examples
    --------
    >>> table = {"size": [1.0, 1.2, None, 5.1, 4.8, 5.3], "skin": ["soft"] * 3 + ["hard"] * 3}
    >>> model = AutoKNNClassifier().fit(table, ["plum"] * 3 + ["melon"] * 3)
    >>> model.predict({"skin": ["Hard"], "size": [None]}).tolist()
    ['melon']
    """

    _task = "classification"

    def _target(self, targets: Array) -> pl.Series:
        classes, codes = encode(targets)
        return as_series(classes, "y").gather(codes)


class AutoKNNRegressor(RegressorMixin, FittedRegressor, _AutoKNN):  # type: ignore[misc]
    """A nearest-neighbours regressor for a raw table: numbers, categories, dates and gaps.

    It has the parameters and attributes of `AutoKNNClassifier`, but no classes. Where that
    predicts better, it weighs the neighbours so as to fit a line through them.

    Examples
    --------
    >>> x = np.linspace(0, 1, 50)[:, None]
    >>> AutoKNNRegressor().fit(x, 10 * x[:, 0]).predict([[0.5]]).round(1)
    array([5.])
    """

    _task = "regression"

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R², for targets of any size."""
        return r_squared(y, self.predict(X), sample_weight)

    def _target(self, targets: Array) -> pl.Series:
        return pl.Series(as_numbers(targets, "y"))
