"""Checking and encoding labels, targets and weights.

Dask's workers use this module, so it loads scikit-learn only when it has to.
"""

import warnings
from typing import Any

import numpy as np

from nearkin.arrays import Array, FloatArray, IntArray, is_sparse
from nearkin.errors import InputError
from nearkin.estimators.inputs import refuse_dates, unmasked
from nearkin.search.copies import distinct_rows

_FEW_LABELS = 1000


def as_column(y: Any) -> Array:
    """`y` as an array in which gaps are still gaps."""
    refuse_dates(y)
    values = np.asarray(y.toarray() if is_sparse(y) else unmasked(y))
    if values.dtype.kind == "U" and isinstance(y, list | tuple) and (values == "nan").any():
        return np.array(y, object)  # NumPy has spelled out a gap among the words
    return values


def as_targets(y: Any, n_rows: int) -> Array:
    """`y` as an array with a value, or a line of values, for each row."""
    if y is None:
        raise InputError("This estimator requires y to be passed, but the target y is None.")
    targets = as_column(y)
    if targets.ndim not in (1, 2) or len(targets) != n_rows or not targets.size:
        raise InputError(
            f"X and y have inconsistent numbers of samples: X has {n_rows} rows, "
            f"but y has shape {targets.shape}. Give one target for each row."
        )
    if targets.dtype.kind == "c":
        raise InputError("Complex data not supported in y. Give real numbers or labels.")
    return targets


def as_labels(y: Any, n_rows: int) -> Array:
    """As `as_targets`, but a single column is flattened."""
    labels = as_targets(y, n_rows)
    if labels.shape[1:] != (1,):
        return labels
    from sklearn.exceptions import DataConversionWarning

    warnings.warn(
        "A column-vector y was passed when a 1d array was expected. Flatten it with ravel().",
        DataConversionWarning,
        stacklevel=3,
    )
    return labels[:, 0]


def as_numbers(values: Array, name: str) -> FloatArray:
    """Finite float64 values, or an error that names the row."""
    if values.dtype.kind in "mM":
        raise InputError(f"{name} holds {values.dtype}, not numbers. Convert it, say to days.")
    if values.dtype.kind not in "fiub":
        from sklearn.utils import check_array

        try:
            values = check_array(values, dtype=np.float64, ensure_2d=False, ensure_all_finite=False)
        except (TypeError, ValueError) as error:
            raise InputError(f"{name} must hold numbers: {error}") from error
    numbers = np.asarray(values, np.float64)
    if not np.isfinite(numbers).all():
        row = np.argwhere(~np.isfinite(numbers))[0, 0]
        raise InputError(f"{name} contains NaN or infinity in row {row}. Fill or drop that row.")
    return numbers


def as_weights(sample_weight: Any, n_rows: int) -> FloatArray | None:
    """A weight of 0 or more for each row."""
    if sample_weight is None:
        return None
    given = as_column(sample_weight)
    weights = as_numbers(np.full(n_rows, given) if given.ndim == 0 else given, "sample_weight")
    if weights.shape != (n_rows,):
        raise InputError(
            f"sample_weight has shape {weights.shape}, but X has {n_rows} rows. "
            "Give one weight for each row."
        )
    if weights.min() < 0:
        raise InputError(f"sample_weight is negative in row {weights.argmin()}. Use 0 or more.")
    return weights


def encode(labels: Array) -> tuple[Array, IntArray]:
    """The sorted classes, and each row's position among them."""
    if labels.dtype.kind == "O":
        return _encode_objects(labels)
    if labels.dtype.kind in "mM" and np.isnat(labels).any():
        raise _no_label(int(np.isnat(labels).argmax()))
    if labels.dtype.kind == "f":
        fractional = np.flatnonzero(as_numbers(labels, "y") != np.floor(labels))
        if len(fractional):
            raise InputError(
                f"Unknown label type: continuous. y is {labels[fractional[0]]} in row "
                f"{fractional[0]}. Use a regressor, or whole numbers or text as labels."
            )
    if labels.dtype.kind in "fiub" and labels.min() >= 0 and labels.max() < len(labels):
        # Small whole numbers, the usual labels, need no sorting.
        numbers = labels.astype(np.int64)
        present = np.bincount(numbers) > 0
        return np.flatnonzero(present).astype(labels.dtype), (np.cumsum(present) - 1)[numbers]
    if labels.dtype.kind in "US" and len(labels) > _FEW_LABELS:  # Hashing beats sorting text.
        letters = np.ascontiguousarray(labels)[:, None].view(np.uint8)
        distinct, places = distinct_rows(letters)
        classes, codes = np.unique(distinct.view(labels.dtype)[:, 0], return_inverse=True)
        return classes, codes.take(places)
    classes = np.unique(labels)
    return classes, np.searchsorted(classes, labels)


def _encode_objects(labels: Array) -> tuple[Array, IntArray]:
    values = labels.tolist()
    distinct = dict.fromkeys(values)
    for label in distinct:
        if _is_missing(label):
            raise _no_label(next(row for row, value in enumerate(values) if value is label))
        if isinstance(label, float) and not label.is_integer():
            encode(np.array([value if isinstance(value, float) else 0 for value in values]))
    try:
        codes = {label: code for code, label in enumerate(sorted(distinct))}
    except TypeError as error:
        raise InputError("y mixes labels of different types. Make them all text.") from error
    classes = np.fromiter(codes, object, len(codes))
    return classes, np.fromiter(map(codes.__getitem__, values), np.int64, len(values))


def _no_label(row: int) -> InputError:
    return InputError(f"y has no label (NaN or None) in row {row}. Fill or drop that row.")


def _is_missing(label: Any) -> bool:
    # NaN is unequal to itself, and pandas's NA compares as NA.
    return label is None or not isinstance(same := label == label, bool | np.bool_) or not same
