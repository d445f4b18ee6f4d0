"""What a user can fix instead of having it chosen."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from nearkin.errors import InputError
from nearkin.search import resolve_metric
from nearkin.voting import make_rule

SCALES = (None, "standard", "minmax", "robust", "quantile", "blended")


@dataclass(frozen=True)
class Options:
    """The parameters of `AutoKNNClassifier`, and two more.

    `best` uses only that many columns, those that tell most about the target. Columns in `keep`
    are used even if they look like identifiers or free text.
    """

    n_neighbors: Any = "auto"
    p: Any = "auto"
    weights: Any = "auto"
    scale: str | None = "auto"
    feature_weights: Any = "auto"
    cv: Any = None
    scoring: Any = None
    class_weight: Any = None
    random_state: int = 0
    best: int | None = None
    keep: Collection[str] = ()

    def __post_init__(self) -> None:
        make_rule(
            1 if is_auto(self.n_neighbors) else self.n_neighbors,
            None if is_auto(self.weights) else self.weights,
        )
        if not is_auto(self.p):
            resolve_metric("minkowski", p=self.p)
        check_scale(self.scale, ("auto", *SCALES))
        _check_weights("feature_weights", self.feature_weights, ("auto", "learned"), "columns")
        _check_weights("class_weight", self.class_weight, ("balanced",), "labels")
        if self.best is not None and (not isinstance(self.best, Integral) or self.best < 1):
            raise InputError(f"best must be a number of columns, 1 or more, not {self.best!r}.")

    @property
    def learns(self) -> bool:
        """Whether column weights are learned."""
        return isinstance(self.feature_weights, str)


def is_auto(value: object) -> bool:
    return isinstance(value, str) and value == "auto"


def check_scale(scale: object, choices: Sequence[str | None] = SCALES) -> None:
    if scale not in choices:
        raise InputError(f"scale must be one of {', '.join(map(repr, choices))}; not {scale!r}.")


def _check_weights(name: str, given: Any, words: tuple[str, ...], keys: str) -> None:
    if isinstance(given, Mapping):
        if all(
            isinstance(weight, Real) and 0 <= float(weight) < math.inf for weight in given.values()
        ):
            return
    elif given is None or (isinstance(given, str) and given in words):
        return
    raise InputError(
        f"{name} must be None, {', '.join(map(repr, words))} or a mapping from {keys} to numbers "
        f"of 0 or more; not {given!r}."
    )
