"""`cv_results_`, laid out as `GridSearchCV` does."""

from typing import Any

import numpy as np

from nearkin.arrays import Array, FloatArray
from nearkin.estimators.tuning.plan import Params


def cv_results(candidates: list[Params], table: dict[str, FloatArray]) -> dict[str, Any]:
    """Summarise a table of candidates by folds. A pooled score has no folds, and no spread."""
    results: dict[str, Any] = {}
    for name in "fit_time", "score_time":
        results[f"mean_{name}"], results[f"std_{name}"] = table[name].mean(1), table[name].std(1)
    for name in dict.fromkeys(name for candidate in candidates for name in candidate):
        results[f"param_{name}"] = _column(candidates, name)
    results["params"] = candidates
    for name, scores in table.items():
        if not name.startswith(("test_", "train_")):
            continue
        means, spreads = scores, np.full(len(scores), np.nan)
        if scores.ndim == 2:
            results |= {f"split{fold}_{name}": column for fold, column in enumerate(scores.T)}
            with np.errstate(invalid="ignore"):
                means, spreads = scores.mean(axis=1), scores.std(axis=1)
        results[f"mean_{name}"], results[f"std_{name}"] = means, spreads
        if name.startswith("test_"):
            # Sorting puts NaN last, and equal scores share the best of their ranks.
            results[f"rank_{name}"] = np.searchsorted(np.sort(-means), -means).astype(np.int32) + 1
    return results


def _column(candidates: list[Params], name: str) -> Array:
    """A parameter's value in each candidate, masked where it is not set."""
    values = {slot: each[name] for slot, each in enumerate(candidates) if name in each}
    is_numeric = all(isinstance(value, int | float | np.number) for value in values.values())
    dtype = np.array([*values.values()]).dtype if is_numeric else object
    column, mask = np.zeros(len(candidates), dtype), np.ones(len(candidates), bool)
    for slot, value in values.items():
        column[slot], mask[slot] = value, False
    return np.ma.MaskedArray(column, mask)
