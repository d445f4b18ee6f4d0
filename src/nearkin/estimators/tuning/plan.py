"""Sorting a grid's candidates by the work that they can share."""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Number
from typing import Any, TypeAlias

from sklearn.base import clone
from sklearn.pipeline import Pipeline

from nearkin.errors import InputError
from nearkin.estimators.kneighbors import VOTE_PARAMETERS, KNeighborsClassifier, KNeighborsRegressor
from nearkin.voting import Rule

Params: TypeAlias = dict[str, Any]
Model: TypeAlias = KNeighborsClassifier | KNeighborsRegressor


@dataclass
class Search:
    """Candidates that differ only in the vote, and so share one search a fold."""

    model: Model
    slots: list[int]  # positions among the candidates
    changes: list[Params]
    rules: list[Rule]


@dataclass
class Stage:
    """Searches that share their transformers."""

    head: Pipeline | None
    searches: list[Search]


def final_step(estimator: Any) -> tuple[str, Model]:
    """The prefix of the voting estimator's parameters, and the estimator."""
    name, model = estimator.steps[-1] if isinstance(estimator, Pipeline) else ("", estimator)
    if not isinstance(model, KNeighborsClassifier | KNeighborsRegressor):
        raise InputError(
            "KNeighborsSearchCV tunes nearkin's KNeighborsClassifier or KNeighborsRegressor, bare "
            f"or last in a Pipeline, not {type(model).__module__}.{type(model).__name__}. "
            "Use one of those, or GridSearchCV."
        )
    if hasattr(model, "score_by_k"):
        raise InputError("KNeighborsSearchCV tunes on one machine. On Dask, use score_by_k.")
    return name and f"{name}__", model


def plan(estimator: Any, candidates: list[Params], n_jobs: int | None) -> list[Stage]:
    """Group the candidates, cloning once a group."""
    prefix, model = final_step(estimator)
    voting = {prefix + name: name for name in VOTE_PARAMETERS if hasattr(model, name)}
    names = {name for candidate in candidates for name in candidate}
    for_head = {name for name in names if not f"{name}__".startswith(prefix)}
    stages = []
    for _, stage_slots in _group(candidates, range(len(candidates)), for_head):
        searches = []
        for shared, slots in _group(candidates, stage_slots, names - voting.keys()):
            configured = clone(estimator).set_params(**clone(shared, safe=False))
            model = final_step(configured)[1]
            if n_jobs is not None:
                model.n_jobs = n_jobs
            changes = [
                {voting[name]: value for name, value in candidates[slot].items() if name in voting}
                for slot in slots
            ]
            rules = [model._rule(**change) for change in changes]
            # Fitting checks the model's own vote, which the grid may be there to replace.
            for name, value in changes[0].items():
                setattr(model, name, value)
            searches.append(Search(model, slots, changes, rules))
        stages.append(Stage(configured[:-1] if prefix and len(configured) > 1 else None, searches))
    return stages


def _group(
    candidates: list[Params], slots: Iterable[int], names: set[str]
) -> Iterable[tuple[Params, list[int]]]:
    """Gather the slots whose candidates agree on the named parameters."""
    groups: dict[object, tuple[Params, list[int]]] = {}
    for slot in slots:
        shared = {name: value for name, value in candidates[slot].items() if name in names}
        key = tuple((name, _identity(value)) for name, value in shared.items())
        groups.setdefault(key, (shared, []))[1].append(slot)
    return groups.values()


def _identity(value: object) -> object:
    # Scalars by value, as an array in the grid yields a new object each time; 1 is not 1.0.
    is_scalar = isinstance(value, str | Number)
    return (type(value), value) if is_scalar else id(value)
